"""Published results, to stand beside a run's."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from misstep.benchmarks.statistics import Key
from misstep.support.tables import Table, shown

Published = Mapping[str, Mapping[Key, float]]
"""For each verifier, its figures under the keys of a result."""

_NEAREST = 3


def by_subset(
    rows: Mapping[str, Sequence[float | None]], subsets: Iterable[str], figures: Iterable[str]
) -> Published:
    """Each row has a value, or None, for every figure of the first subset, then of the next."""
    keys = [("subsets", *key) for key in product(subsets, figures)]
    return {
        name: {key: value for key, value in zip(keys, row, strict=True) if value is not None}
        for name, row in rows.items()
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
