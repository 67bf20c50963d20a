"""Best-of-N figures: how often each way of choosing ends with a right answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import fmean

import numpy as np

from misstep.answers.comparison import answer_groups, same_answer
from misstep.answers.extraction import final_answer
from misstep.benchmarks import published
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.statistics import Floats, Key, Tally, mean_of_defined, ratio
from misstep.errors import InputError
from misstep.inputs.pools import Candidate, Problem, read_pool
from misstep.inputs.solutions import Fields
from misstep.runs.format import Item, Manifest
from misstep.selection.strategies import AGGREGATES, Score, choose, solution_score
from misstep.support.tables import Table, counted
from misstep.verdict import Verdict

_BY_SCORE = [f"{rule}-{name}" for rule in ("best", "weighted", "plain") for name in AGGREGATES]
_ROWS = ["pass@1", "majority", *_BY_SCORE, "oracle"]
HEADLINE = "best-product"
"""What `select` does by default, and so what comparisons and reports follow."""
CURVES = ["majority", "best-product", "weighted-product", "plain-product", "oracle"]


def read_pools(paths: Sequence[str | Path], fields: Fields) -> list[Problem]:
    """Each problem with a set: its own, or its file's name."""
    if not paths:
        raise InputError("eval bon needs a pool: --data POOL. misstep sample makes one.")
    names = [Path(path).stem for path in paths]
    problems = []
    for path, name in zip(paths, names, strict=True):
        for problem in read_pool(path, fields):
            if problem.answer is None:
                raise InputError(f'{problem.where}: no reference "answer" to grade against.')
            problem.set = problem.set or (name if names.count(name) == 1 else str(path))
            # Without candidates it still counts, as wrong.
            problem.candidates = problem.candidates or [Candidate([], None, "")]
            problems.append(problem)
    return problems


def items_of(problems: Sequence[Problem]) -> list[Item]:
    return [
        Item(solution, {"subset": problem.set, "group": number, "answer": problem.answer})
        for number, problem in enumerate(problems)
        for solution in problem.solutions()
    ]


@dataclass(frozen=True)
class Graded:
    """One problem's candidates."""

    results: list[tuple[Item, Verdict]]
    answers: list[str | None]
    groups: list[int | None]
    right: list[bool]
    scores: dict[str, list[Score | None]]

    def pick(self, row: str, among: slice = slice(None)) -> int:
        rule, _, aggregate = row.partition("-")
        return choose(rule, self.groups[among], self.scores[aggregate or "product"][among])

    def accuracy(self, row: str, size: int) -> float:
        """The mean over consecutive blocks of `size` candidates."""
        size = min(size, len(self.right))
        outcomes = []
        for start in range(0, len(self.right) - size + 1, size):
            among = slice(start, start + size)
            right = self.right[among]
            outcomes.append(
                fmean(right)
                if row == "pass@1"
                else any(right)
                if row == "oracle"
                else right[self.pick(row, among)]
            )
        return fmean(outcomes)


def graded(results: Sequence[tuple[Item, Verdict]]) -> list[Graded]:
    problems = []
    for _, pairs in groupby(results, lambda pair: pair[0].labels["group"]):
        members = list(pairs)
        reference = members[0][0].labels["answer"]
        answers = [
            final_answer("\n\n".join(i.solution.steps), i.solution.problem) for i, _ in members
        ]
        right = [answer is not None and same_answer(reference, answer) for answer in answers]
        scores = {name: [solution_score(v, name) for _, v in members] for name in AGGREGATES}
        problems.append(Graded(members, answers, answer_groups(answers), right, scores))
    return problems


def tally(results: Sequence[tuple[Item, Verdict]]) -> Tally:
    problems = graded(results)
    firsts = [problem.results[0][0] for problem in problems]
    sets = list(dict.fromkeys(item.labels["subset"] for item in firsts))
    most = max(len(problem.right) for problem in problems)
    sizes = sorted({most, *(2**power for power in range(most.bit_length()))})
    columns: dict[Key, tuple[str, int]] = {("accuracy", row): (row, most) for row in _ROWS}
    columns |= {("curve", str(size), row): (row, size) for size in sizes for row in CURVES}
    counts = np.zeros((len(problems), len(sets), 3 + len(columns)))
    for row, problem, item in zip(counts, problems, firsts, strict=True):
        lowest = [_lowest_is_last(verdict) for _, verdict in problem.results]
        accuracies = [problem.accuracy(*column) for column in columns.values()]
        row[sets.index(item.labels["subset"])] = [
            1,
            len(lowest) - lowest.count(None),
            lowest.count(True),
            *accuracies,
        ]
    keys = [(item.labels["subset"], item.solution.problem) for item in firsts]
    return Tally(counts.reshape(len(problems), -1), keys, partial(_figures, sets, list(columns)))


def _lowest_is_last(verdict: Verdict) -> bool | None:
    scores = [score for score in verdict.scores if score is not None]
    if len(scores) < 2:
        return None
    return verdict.scores.index(min(scores)) == len(verdict.scores) - 1


def _figures(sets: list[str], columns: list[Key], sums: Floats) -> dict[Key, Floats]:
    per_set: dict[str, dict[Key, Floats]] = {}
    for name, counts in zip(sets, np.split(sums, len(sets), axis=-1), strict=True):
        problems, scored, lowest_last, *right = np.moveaxis(counts, -1, 0)
        own = {key: 100 * ratio(hits, problems) for key, hits in zip(columns, right, strict=True)}
        for row in _BY_SCORE:
            own["versus_majority", row] = own["accuracy", row] - own["accuracy", "majority"]
        per_set[name] = own | {("lowest_on_last_step",): 100 * ratio(lowest_last, scored)}
    figures = {
        key: mean_of_defined([own[key] for own in per_set.values()]) for key in per_set[sets[0]]
    }
    return figures | {
        ("sets", name, *key): v for name, own in per_set.items() for key, v in own.items()
    }


def _tables(sets: list[str], most: int, rows: list[str], figures: Figures) -> list[Table]:
    shown_sets = sets if len(sets) > 1 else []
    header = [
        "choice",
        *shown_sets,
        "mean" if shown_sets else sets[0],
        "95% interval",
        "against majority",
    ]
    body = []
    for row in rows:
        cells = [figures.cell("sets", name, "accuracy", row) for name in shown_sets]
        cells += [figures.cell("accuracy", row), figures.range("accuracy", row)]
        gain = figures.values.get(("versus_majority", row))
        versus = "" if gain is None else f"{gain:+.1f} ({figures.range('versus_majority', row)})"
        body.append([row + " *" * (row == "plain-product"), *cells, versus])
    sizes = dict.fromkeys(key[1] for key in figures.values if key[0] == "curve")
    curves = [[row, *(figures.cell("curve", size, row) for size in sizes)] for row in CURVES]
    return [
        Table(f"Best of {most}", header, body),
        Table("Accuracy against N", ["choice", *(f"N = {size}" for size in sizes)], curves),
    ]


def summarise(
    results: Sequence[tuple[Item, Verdict]], figures: Figures, manifest: Manifest
) -> Summary:
    sizes = Counter(item.labels["group"] for item, _ in results)
    most, sets = max(sizes.values()), list(dict.fromkeys(i.labels["subset"] for i, _ in results))
    by_outcome = all(verdict.outcome is not None for _, verdict in results if verdict.judged)
    rows = [row for row in _ROWS if not by_outcome or row not in _BY_SCORE or row in CURVES]
    unanswered = sum(
        final_answer("\n\n".join(item.solution.steps), item.solution.problem) is None
        for item, _ in results
    )
    summary = Summary(sum(not v.judged for _, v in results), _tables(sets, most, rows, figures))
    summary.extras = {"problems": len(sizes), "n": most, "unanswered": unanswered}
    summary.notes = [
        "* Comparable with the papers: the highest score, with or without a final answer.",
        f"best and weighted pass over candidates without one: {unanswered:,} of {len(results):,}.",
        published.BEST_OF_8,
    ]
    if by_outcome:
        summary.notes.append("Each candidate has one outcome score, so all aggregates are equal.")
    if figures.values["lowest_on_last_step",] is not None:
        summary.notes.append(
            f"The lowest score is on the last step in {figures.cell('lowest_on_last_step')}% of "
            f"solutions. {published.LOWEST_ON_LAST_STEP}"
        )
    if short := sum(size < most for size in sizes.values()):
        summary.warnings.append(f"{counted(short, 'problem')} had fewer than {most} candidates.")
    return summary
