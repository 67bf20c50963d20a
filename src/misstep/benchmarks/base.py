"""The base class of a user's own benchmark."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from misstep.benchmarks.registry import BUILT_IN, LABELLED
from misstep.benchmarks.tally import Totals
from misstep.errors import InputError
from misstep.item import Item
from misstep.runs.format import WITH_VERDICTS, WITHOUT_VERDICTS
from misstep.support.statistics import Floats
from misstep.verdict import Verdict

DEFINED: "dict[str, type[Benchmark]]" = {}
"""Each subclass that has been imported, by its name."""


class Benchmark:
    """The base of your own benchmark: labelled solutions, and how to score verdicts on them.

    A subclass sets `name` and `metric`, and implements `items`, `counts` and `figures`. It then
    has subsets, `--limit`, intervals, comparisons and a report. examples/ has a whole one.
    misstep reads no attribute but those below, so all other names are the subclass's.
    """

    name: ClassVar[str] = ""
    """In lower case. Run folders and signatures hold it."""
    title = ""
    """For tables and reports; by default the name."""
    metric: ClassVar[str] = ""
    """The figure by which verifiers are ranked and compared."""
    lower_is_better = False
    metric_title = ""
    """For tables and reports; by default the metric's key."""
    published: ClassVar[Mapping[str, float]] = MappingProxyType({})
    """Other verifiers' results on that metric."""
    published_in = ""
    """Where those come from."""
    reads_later_steps = True
    """False if nothing after a verdict's first error counts, so that scoring may stop there."""

    def items(self, data: Path | None) -> Iterable[Item]:
        """The whole benchmark, from `--data` if that was given.

        Of an item's labels, `subset` divides the figures, and `label` (the first wrong step, or -1)
        is shown in a report.
        """
        raise InputError(f"{type(self).__name__} must implement items.")

    def counts(self, item: Item, verdict: Verdict) -> Mapping[str, float]:
        """What one verdict adds to each total. Every item gives the same names."""
        raise InputError(f"{type(self).__name__} must implement counts.")

    def figures(self, totals: Totals) -> Mapping[str, Floats]:
        """A subset's figures, in percent. Overall figures are their means over the subsets.

        The totals are NumPy arrays, so that one call scores all resamples. NaN, as from 0 / 0,
        is an undefined figure.
        """
        raise InputError(f"{type(self).__name__} must implement figures.")

    def __init_subclass__(cls) -> None:
        if (name := vars(cls).get("name")) is None:
            return
        if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise InputError(f"{cls.__name__}.name must be one word in lower case, not {name!r}.")
        if name in (*BUILT_IN, LABELLED, *WITH_VERDICTS, *WITHOUT_VERDICTS):
            raise InputError(f'The name "{name}" is misstep\'s own. Give {cls.__name__} another.')
        if not cls.metric:
            raise InputError(f"{cls.__name__} must name one of its figures as its metric.")
        cls.title = vars(cls).get("title", name)
        cls.metric_title = cls.metric_title or cls.metric
        DEFINED[name] = cls
