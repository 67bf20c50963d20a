"""The scheduler, with a model whose output at a token is the whole sequence that it saw."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from misstep.prm.backends.base import Task
from misstep.prm.schedule import Scheduler
from misstep.prm.tokens import Encoding

READ = 0
SEQUENCE = st.lists(st.integers(0, 2), max_size=9).map(lambda ids: [*ids, READ])
CALL = st.lists(SEQUENCE, min_size=1, max_size=6)
SIZE = st.integers(1, 9)


class Echo:
    def __init__(self):
        self.computed, self.sizes = [], []

    def __call__(self, batch):
        ids, seen = batch.ids.tolist(), []
        for rows, _, context in batch.branches:
            whole = [t for n, part in context for t in (ids if n is None else batch.past[n])[part]]
            seen += [tuple(whole[: position + 1]) for position in batch.positions[rows]]
        self.computed += seen
        self.sizes.append(len(ids))
        return (seen[n] for n in batch.reads), (ids[rows] for rows, *_ in batch.branches)


def reads(ids):
    return [n for n, token in enumerate(ids) if token == READ]


def prefixes(ids, positions=None):
    return [tuple(ids[: n + 1]) for n in positions or range(len(ids))]


def run(scheduler, sequences, goes_on=None):
    tasks = [Task(iter([Encoding(ids, reads(ids))]), len(ids), goes_on) for ids in sequences]
    found = [[] for _ in tasks]
    for index, output in scheduler.outputs(tasks):
        found[index].append(output)
    return found


@given(st.lists(CALL, min_size=1, max_size=4), SIZE, st.integers(0, 30))
def test_outputs_do_not_depend_on_the_cache_and_it_keeps_its_bound(calls, batch, cached):
    model = Echo()
    scheduler = Scheduler(model, batch, cached)
    for sequences in calls:
        assert run(scheduler, sequences) == [prefixes(ids, reads(ids)) for ids in sequences]
        assert sum(len(s.states) for s in scheduler._tree._segments.values()) <= cached
    assert max(model.sizes) <= batch


@given(st.lists(CALL, min_size=1, max_size=4), SIZE)
def test_no_prefix_is_computed_twice_across_calls(calls, batch):
    model = Echo()
    scheduler = Scheduler(model, batch, 1_000)
    for sequences in calls:
        run(scheduler, sequences)
    distinct = {prefix for call in calls for ids in call for prefix in prefixes(ids)}
    assert sorted(model.computed) == sorted(distinct)


@given(CALL, SIZE)
def test_nor_within_a_sorted_call_without_a_cache(sequences, batch):
    model = Echo()
    run(Scheduler(model, batch, 0), sorted(sequences))
    assert len(model.computed) == len(set(model.computed))


@given(CALL, SIZE, st.sampled_from([0, 12, 1_000]))
def test_nothing_is_computed_after_a_stop(sequences, batch, cached):
    def goes_on(seen):
        return sum(seen) % 3 != 2

    model, needed = Echo(), []
    for ids in sequences:
        last = next((n for n in reads(ids) if not goes_on(ids[: n + 1])), len(ids) - 1)
        needed.append(ids[: last + 1])
    found = run(Scheduler(model, batch, cached), sequences, goes_on)
    assert found == [prefixes(ids, reads(ids)) for ids in needed]
    assert set(model.computed) == {prefix for ids in needed for prefix in prefixes(ids)}
    assert len(model.computed) <= sum(map(len, needed))


def test_an_interrupted_batch_leaves_nothing_half_made():
    model, faults = Echo(), [KeyboardInterrupt]

    def once_interrupted(batch):
        if faults:
            raise faults.pop()
        return model(batch)

    scheduler = Scheduler(once_interrupted, 4, 100)
    with pytest.raises(KeyboardInterrupt):
        run(scheduler, [[1, 2, 0]])
    assert run(scheduler, [[1, 2, 0, 1, 0]]) == [[(1, 2, 0), (1, 2, 0, 1, 0)]]


def test_threads_do_not_take_each_others_prefixes_away():
    model = Echo()
    scheduler = Scheduler(model, 2, 0)
    sequences = [[n, 0, 1] * 60 + [0] for n in range(1, 9)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda ids: run(scheduler, [ids]), sequences))
    assert found == [[prefixes(ids, reads(ids))] for ids in sequences]
    assert len(model.computed) == sum(map(len, sequences))
