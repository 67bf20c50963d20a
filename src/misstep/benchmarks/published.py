"""Published results, to stand beside a run's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean
from typing import Any

from misstep.benchmarks.tally import Key
from misstep.support.tables import Table, shown

ByVerifier = Mapping[str, Mapping[Key, float]]
"""For each verifier, its figures under the keys of a result."""

_NEAREST = 3


@dataclass(frozen=True)
class Published:
    source: str = ""
    figures: ByVerifier = field(default_factory=dict)
    beside: Callable[[Mapping[str, Any]], Mapping[str, float]] = lambda _: {}
    """From a run's result, each verifier's published headline on the same parts of the data."""


def by_subset(
    rows: Mapping[str, Sequence[float | None]], subsets: Iterable[str], figures: Iterable[str]
) -> ByVerifier:
    """Each row has a value, or None, for every figure of the first subset, then of the next."""
    keys = [("subsets", *key) for key in product(subsets, figures)]
    return {
        name: {key: value for key, value in zip(keys, row, strict=True) if value is not None}
        for name, row in rows.items()
    }


def subset_means(published: ByVerifier, figure: str, result: Mapping[str, Any]) -> dict[str, float]:
    """Each verifier's mean of a figure, over the subsets in which a run's result has it."""
    subsets = [name for name, own in result["subsets"].items() if own[figure] is not None]
    return {
        verifier: fmean(own["subsets", subset, figure] for subset in subsets)
        for verifier, own in published.items()
    }


def nearest(published: Mapping[str, float], ours: float, verifier: str) -> dict[str, float]:
    """The closest results, and the verifier's own if it has one."""
    names = sorted(published, key=lambda name: abs(published[name] - ours))[:_NEAREST]
    names += [name for name in published if name.lower() in verifier.lower()]
    return {name: published[name] for name in names}


def ranking(published: Mapping[str, float], ours: float, metric: str, source: str) -> Table:
    figures = {**published, "this run": ours}
    names = sorted(figures, key=lambda name: -figures[name])
    title = f"Nearest published results ({source})" if source else "Nearest published results"
    rows = [[name, shown(figures[name])] for name in names]
    return Table(title, ["verifier", metric], rows, emphasised=names.index("this run"))
