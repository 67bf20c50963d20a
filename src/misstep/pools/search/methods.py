"""Which of a round's open paths the next round's candidates continue."""

import math
from collections.abc import Callable
from itertools import accumulate, cycle, islice
from random import Random

from misstep.pools.search.paths import SearchPath

Method = Callable[[list[SearchPath], int, Random], list[SearchPath]]
"""From paths of one standing to a parent for each of N candidates."""

_CLIP = 1e-7


def beam(
    paths: list[SearchPath], n: int, random: Random, width: int | None = None
) -> list[SearchPath]:
    """The best `width` paths share the candidates. By default √N do, and all that tie with them."""
    lots = {path: random.random() for path in paths}
    ranked = sorted(paths, key=lambda path: (path.rank, lots[path]), reverse=True)
    kept = ranked[: width or round(math.sqrt(n))]
    if width is None:
        kept = [path for path in ranked if path.rank >= kept[-1].rank]
    return list(islice(cycle(kept), n))


def particles(paths: list[SearchPath], n: int, random: Random) -> list[SearchPath]:
    """Each path gets candidates in proportion to the odds r / (1 - r) of its score.

    The draws are evenly spaced, so that paths which tie all go on, and none is lost by chance.
    """
    logs = _log_weights([path.score or 0.0 for path in paths])
    weights = [
        path.copies * math.exp(log - max(logs)) for path, log in zip(paths, logs, strict=True)
    ]
    ends = list(accumulate(weights))
    offset = random.random()
    points = [(draw + offset) / n * ends[-1] for draw in range(n)]
    return [next(p for p, end in zip(paths, ends, strict=True) if point <= end) for point in points]


def _log_weights(scores: list[float]) -> list[float]:
    """Raw rewards are log-odds already."""
    if min(scores) < 0 or max(scores) > 1 + _CLIP:
        return scores
    return [math.log(max(score, 1e-300) / max(1 - score, _CLIP)) for score in scores]
