"""The numbers behind a chart. A report's script draws them."""

from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any, Literal, TypedDict

from misstep.benchmarks.statistics import Key

Series = dict[str, Any]
"""`name`, `x` and `y`; perhaps `intervals`, `counts`, `muted`, or `links`: each point's filters."""


class Chart(TypedDict):
    kind: Literal["bars", "ranking", "lines", "curves", "points"]
    title: str
    x: str
    y: str
    """What each axis shows."""
    series: list[Series]


def figure_at(figures: Mapping[str, Any], key: Key) -> Any:
    return reduce(getitem, key, figures)


def series_of(name: str, evaluation: Mapping[str, Any], keys: Mapping[str, Key]) -> Series:
    """A point for each of the named figures, with its interval."""
    return {
        "name": name,
        "x": list(keys),
        "y": [figure_at(evaluation, key) for key in keys.values()],
        "intervals": [figure_at(evaluation["intervals"], key) for key in keys.values()],
    }
