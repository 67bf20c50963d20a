"""Labelled rows, saved votes or another verifier's run → which of a run's solutions are wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from misstep.analysis.judged_run import JudgedRun, read_runs
from misstep.errors import InputError
from misstep.inputs import layouts
from misstep.inputs.fields import Fields
from misstep.inputs.items import is_unlabelled, item_of
from misstep.inputs.labelled import labelled_rows, voters_in
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, is_path, name_of, sources_in
from misstep.runs.folder import manifest_in
from misstep.runs.format import OUTPUTS
from misstep.solution import Id, Solution
from misstep.support import jsonl
from misstep.support.tables import counted
from misstep.verdict import is_flagged


@dataclass
class Truth:
    """As audit.json holds it."""

    source: str
    """What was taken as the truth, in words."""
    wrong: list[int] = field(default_factory=list)
    clean: list[int] = field(default_factory=list)
    """Positions in the run."""
    warnings: list[str] = field(default_factory=list)


class _Said(NamedTuple):
    position: int | None
    """None if the run does not have the solution."""
    is_wrong: bool | None
    is_blank: bool = False


class _Finder:
    """Finds a solution in the run by its text, and among equals by its id."""

    def __init__(self, run: JudgedRun) -> None:
        self.solutions = [item.solution for item, _ in run.results]
        self._by_text: dict[str, list[int]] = {}
        self._by_id: dict[str, list[int]] = {}
        self._taken = Counter[int]()
        for position, id in enumerate(distinct_ids(run)):
            self._by_text.setdefault(_text_of(self.solutions[position]), []).append(position)
            for name in {str(id), str(self.solutions[position].id)}:
                self._by_id.setdefault(name, []).append(position)

    def by_text(self, solution: Solution) -> int | None:
        """Rows that nothing tells apart go to one solution each. A row may lack its problem."""
        named = self._by_id.get(str(solution.id), [])
        equals = [n for n in named if _is_the_same(solution, self.solutions[n])]
        if not (equals := equals or self._by_text.get(_text_of(solution), [])):
            return None
        self._taken[position := min(equals, key=self._taken.__getitem__)] += 1
        return position

    def by_id(self, row: Row) -> int | None:
        if len(named := self._by_id.get(str(row.id), [])) > 1:
            raise row.record.error(f"the run has the id {row.id} twice, so the row needs its text.")
        return named[0] if named else None


def distinct_ids(run: JudgedRun) -> list[Id | None]:
    """The ids in a drawn sample. One that the run repeats is followed by its position."""
    ids = [item.solution.id for item, _ in run.results]
    counts = Counter(map(str, ids))
    return [id if counts[str(id)] == 1 else f"{id}#{n}" for n, id in enumerate(ids)]


def _text_of(solution: Solution) -> str:
    """The same however the steps are cut."""
    return jsonl.digest([solution.problem.split(), " ".join(solution.steps).split()], 24)


def _is_the_same(labelled: Solution, own: Solution) -> bool:
    return _text_of(replace(labelled, problem=labelled.problem or own.problem)) == _text_of(own)


def truth_for(run: JudgedRun, labels: Source, fields: Fields) -> Truth:
    finder, sources = _Finder(run), sources_in(labels)
    manifests = [manifest_in(str(each)) if is_path(each) else None for each in sources]
    if any(each and each.task not in OUTPUTS for each in manifests):
        if len(sources) > 1:
            raise InputError("Give `labels` either one verifier's run, or labelled files.")
        [other] = read_runs([str(sources[0])], None)
        verifier = other.manifest.verifier["verifier"]
        truth = Truth(f"the verdicts of {verifier} in {other.name}")
        if verifier == run.manifest.verifier["verifier"]:
            truth.warnings.append("The labels are the same verifier's, so they correct nothing.")
        said = [
            _Said(finder.by_text(item.solution), is_flagged(verdict) if verdict.judged else None)
            for item, verdict in other.results
        ]
        return _settled(truth, said, run.name)
    voters = " and ".join(voters_in(labels))
    tasks = " and ".join(dict.fromkeys(each.task for each in manifests if each))
    whose = f"the votes of {voters}" if voters else f"the labels{tasks and f' from {tasks}'}"
    said = list(_in_rows(labels, fields, finder))
    truth = _settled(Truth(f"{whose} in {name_of(labels)}"), said, run.name)
    if not truth.clean and any(each.is_blank for each in said):
        raise InputError(
            f"In {name_of(labels)}, some labels are blank and none is -1. A blank means that a "
            "row is not labelled yet, so write -1 for a solution without an error."
        )
    if not truth.clean:
        truth.warnings.append("No label is -1, so all count as wrong. 0 names the first step.")
    return truth


def _in_rows(labels: Source, fields: Fields, finder: _Finder) -> Iterator[_Said]:
    def read(row: Row) -> _Said:
        record, name = row.record, fields.label_field or "label"
        names = [fields.solution_field or "steps", *layouts.SOLUTION_NAMES]
        if any(name in record for name in names):
            solution = item_of(row).solution
            position = finder.by_text(solution)
        elif (fields.id_field or "id") not in record:
            raise record.missing('solution text and no "id"', "`id_field`")
        elif (position := finder.by_id(row)) is not None:
            solution = finder.solutions[position]
        if position is None or is_unlabelled(record) or name not in record:
            return _Said(position, None)
        if record.get(name) is None or not str(record.get(name)).strip():
            return _Said(position, None, is_blank=True)
        return _Said(position, row.label(solution) != -1)

    return iter(labelled_rows(labels, fields, ["id"]).read(read))


def _settled(truth: Truth, said: list[_Said], run: str) -> Truth:
    """Of several labels for one solution, the majority counts."""
    balance: dict[int, int] = {}
    for position, is_wrong, _ in said:
        if position is not None and is_wrong is not None:
            balance[position] = balance.get(position, 0) + (1 if is_wrong else -1)
    truth.wrong = sorted(position for position, votes in balance.items() if votes > 0)
    truth.clean = sorted(position for position, votes in balance.items() if votes < 0)
    strangers = sum(position is None for position, *_ in said)
    if not (truth.wrong or truth.clean):
        why = ", which are about other solutions" if strangers == len(said) else ""
        why = ", which are all blank" if all(each.is_blank for each in said) else why
        advice = ' A label is the first wrong step, or -1, under "label" or `label_field`.'
        raise InputError(f"Nothing in {run} is labelled by {truth.source}{why}.{advice}")
    if strangers:
        truth.warnings.append(f"Left out: {counted(strangers, 'label')} of solutions not in {run}.")
    listed = {position for position, *_ in said} - {None}
    if undecided := len(listed) - len(truth.wrong) - len(truth.clean):
        truth.warnings.append(
            f"{counted(undecided, 'solution')} came with no label, or with a tie, and so are "
            "estimated from their scores. If those were the hard ones, the estimate is biased."
        )
    return truth
