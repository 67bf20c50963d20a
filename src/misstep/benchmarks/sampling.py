"""The seeded sample behind `--limit`."""

from collections.abc import Callable, Hashable, Sequence

from misstep.errors import InputError
from misstep.item import Item
from misstep.support import jsonl


def sample(
    items: Sequence[Item], limit: int, seed: int, stratum: Callable[[Item], Hashable]
) -> list[Item]:
    """`limit` items in their old order: one of each stratum first, then in proportion."""
    if limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")
    strata: dict[Hashable, list[tuple[str, int]]] = {}
    for position, item in enumerate(items):
        # A hash, unlike a random generator's stream, is the same in every Python.
        lot = jsonl.digest([seed, item.solution.id])
        strata.setdefault(stratum(item), []).append((lot, position))
    ranked = [
        (rank / len(members), order, position)
        for order, members in enumerate(strata.values())
        for rank, (_, position) in enumerate(sorted(members))
    ]
    chosen = [position for _, _, position in sorted(ranked)[:limit]]
    return [items[position] for position in sorted(chosen)]


def grouped(items: Sequence[Item], key: Callable[[Item], Hashable]) -> list[Item]:
    """A problem's solutions side by side, so that a PRM can share their prefixes."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return [item for group in groups.values() for item in group]
