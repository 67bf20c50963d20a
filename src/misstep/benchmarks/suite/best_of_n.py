"""Best of N: how often each way of choosing ends with a right answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from misstep.answers.votes import answer_groups
from misstep.benchmarks.data_options import DataOptions
from misstep.benchmarks.definition import Definition
from misstep.benchmarks.graded_pool import HEADLINE, by_problem, graded, question_of
from misstep.benchmarks.loading import Loaded
from misstep.benchmarks.marking import Marking, Results, subset_of
from misstep.benchmarks.metrics.choice_accuracy import ChoiceAccuracy
from misstep.benchmarks.metrics.lowest_on_last_step import LowestOnLastStep
from misstep.benchmarks.parts import Parts
from misstep.errors import InputError
from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import Fields
from misstep.inputs.pools import Problem, read_pool
from misstep.inputs.sources import Source, is_path, stem_of
from misstep.item import Item
from misstep.pools.given_scores import given_scores
from misstep.solution import Solution
from misstep.support import jsonl


class _Marking(Marking):
    """What counts is a problem, and which of its candidates is chosen."""

    item_noun = "problem"
    outcomes_note = (
        'The highest product of step scores chose a "right" answer, or a "right candidate lost", '
        'or there was "none right" to choose.'
    )

    def units(self, results: Results) -> list[Item]:
        return [own[0][0] for own in by_problem(results)]

    def items_hash(self, results: Results) -> str:
        """Pools for the same problems are paired, whatever their candidates."""
        return jsonl.digest([subset_of(own[0][0]), question_of(own)] for own in by_problem(results))

    def shared(self, first: Results, second: Results) -> tuple[Results, Results]:
        """The problems that both have with the same reference, each with its own candidates."""
        theirs = {question_of(problem): problem for problem in by_problem(second)}
        pairs = [(p, theirs[question_of(p)]) for p in by_problem(first) if question_of(p) in theirs]
        return [result for ours, _ in pairs for result in ours], [
            (
                replace(
                    item,
                    labels=item.labels | {k: ours[0][0].labels[k] for k in ("subset", "group")},
                ),
                verdict,
            )
            for ours, other in pairs
            for item, verdict in other
        ]

    def disagreements(self, first: Results, second: Results) -> dict[int, dict[str, Any]]:
        """The problems for which they choose different answers."""
        found = {}
        for place, (problem, again) in enumerate(zip(graded(first), graded(second), strict=True)):
            one, other = problem.pick(HEADLINE), again.pick(HEADLINE)
            if len(set(answer_groups([problem.answers[one], again.answers[other]]))) > 1:
                found[place] = {"id": problem.name, "first": one, "second": other}
        return found


def _load(options: DataOptions) -> Loaded:
    whole = _read_pools(options.data, options.fields)
    pool = _drawn(whole, options)
    items = pool_items(pool)
    given = given_scores(pool)
    scored = {subset_of(item) for item, own in zip(items, given, strict=True) if own}
    has_search = any("search" in problem.how_drawn for problem in pool)
    unscored = [n for n, item in enumerate(items) if has_search and subset_of(item) not in scored]
    return Loaded(items, len(pool) < len(whole), given, frozenset(unscored))


def _drawn(whole: list[Problem], options: DataOptions) -> list[Problem]:
    """Whole problems are drawn, so each stands in as one item. Rivals get the same ones."""
    chosen = options.chosen(list(dict.fromkeys(str(problem.set) for problem in whole)))
    has_rivals = not all(problem.is_even for problem in whole)
    firsts: dict[str, int] = {}
    numbered = [
        (firsts.setdefault(problem.problem, number) if has_rivals else number, problem)
        for number, problem in enumerate(whole)
        if problem.set in chosen
    ]
    stand_ins = [Item(Solution("", [], n), {"subset": whole[n].set}) for n in dict(numbered)]
    drawn = {item.solution.id for item in options.limited(stand_ins, subset_of)}
    return [problem for number, problem in numbered if number in drawn]


def pool_items(pool: Sequence[Problem]) -> list[Item]:
    items = []
    for number, problem in enumerate(pool):
        # Without candidates it still counts, as wrong.
        problem.candidates = problem.candidates or [Candidate([], "")]
        labels = {"subset": problem.set, "group": number}
        items += [replace(item, labels=labels) for item in problem.items()]
    return items


def _read_pools(sources: Sequence[Source], fields: Fields) -> list[Problem]:
    """Each problem with a set: its own, or its file's name."""
    if not sources:
        raise InputError("eval bon needs a pool: `data='POOL'`. misstep sample makes one.")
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


BENCHMARK = Definition(
    name="bon",
    title="Best of N",
    load=_load,
    metrics=[ChoiceAccuracy(), LowestOnLastStep()],
    headline=("accuracy", HEADLINE),
    headline_title=f"Accuracy of {HEADLINE}",
    marking=_Marking(),
    parts=Parts("sets", "set"),
    has_users_data=True,
    ranks_candidates=True,
)
