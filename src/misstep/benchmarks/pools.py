"""Pools as the items of Best of N."""

from collections.abc import Sequence
from dataclasses import replace

from misstep.errors import InputError
from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import Fields
from misstep.inputs.pools import Problem, read_pool
from misstep.inputs.sources import Source, is_path, stem_of
from misstep.item import Item


def pool_items(pool: Sequence[Problem]) -> list[Item]:
    items = []
    for number, problem in enumerate(pool):
        # Without candidates it still counts, as wrong.
        problem.candidates = problem.candidates or [Candidate([], "")]
        labels = {"subset": problem.set, "group": number}
        items += [replace(item, labels=labels) for item in problem.items()]
    return items


def read_pools(sources: Sequence[Source], fields: Fields) -> list[Problem]:
    """Each problem with a set: its own, or its file's name."""
    if not sources:
        raise InputError("eval bon needs a pool: --data POOL. misstep sample makes one.")
    names = [stem_of(source) for source in sources]
    pools = {}
    for number, (source, name) in enumerate(zip(sources, names, strict=True), 1):
        if names.count(name) > 1:
            name = str(source) if is_path(source) else f"set {number}"
        pools[number, name] = read_pool(source, fields, needs_answer=True)
    problems = [problem for pool in pools.values() for problem in pool]
    # A search is a rival of another pool on the same problems, and no further part of it.
    stay_apart = len(pools) > 1 and not all(problem.is_even for problem in problems)
    for (_, name), pool in pools.items():
        for problem in pool:
            problem.set = (
                f"{problem.set} ({name})" if stay_apart and problem.set else problem.set or name
            )
    if not problems:
        raise InputError("No problem of the pool has a reference answer.")
    return problems
