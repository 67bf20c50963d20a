"""The verifier behind `recorded:PATH`, which looks verdicts up."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from misstep.errors import InputError, MisstepError
from misstep.inputs.cells import unpacked
from misstep.inputs.fields import Fields
from misstep.inputs.formats import opencompass
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, Record
from misstep.inputs.rows import Row
from misstep.llm.replies import Replies, Reply
from misstep.prm.families.reasoneval import verdict_of_classes
from misstep.runs.format import VERIFIER, is_run
from misstep.runs.identity import STOPS, of_each_member
from misstep.runs.stored import StoredRun
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.options import takes
from misstep.text.problems import problem_hash
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.critic.protocols.first_error import FirstError
from misstep.verifiers.jobs import Job
from misstep.verifiers.lines import by_step
from misstep.verifiers.options import ReadingOptions
from misstep.verifiers.read_toml import config_of
from misstep.verifiers.recorded import agents, reasoneval

_OTHER_STEPS = "the verdict recorded for this id is of other steps"
_NAMES = ("id", "idx", "prediction", "first_error", "scores", "status")


@dataclass(frozen=True)
class _Entry:
    id: str
    verdict: Callable[[Solution], Verdict]
    content: str
    """A hash of what was recorded."""
    steps: str | None = None
    """A hash of the steps that were judged, where the record has them."""
    first_wins: bool = False


class Recorded(BaseVerifier):
    """Looks each solution up by its id, and in a run folder also by its text."""

    own_threshold = "as recorded"
    batch_size = 1

    @takes(ReadingOptions)
    def __init__(self, path: str, **options: Any) -> None:
        """With `reading`, raw critiques are read anew, even where a decision is recorded."""
        self._reading = ReadingOptions(**options).reading
        self._path = Path(path).expanduser()
        self._entries: dict[str, list[_Entry]] = {}
        self._origin: dict[str, str] = {}
        self._by_text: dict[str, Verdict] = {}
        """A run folder's verdicts, for a command that gives the same solutions other ids."""
        for entry in self._read():
            self._entries.setdefault(entry.id, []).append(entry)
        content = jsonl.digest(e.content for entries in self._entries.values() for e in entries)
        name = self._origin.get("verifier", self._path.resolve().name)
        self.signature = f"recorded:{name}#{content}"

    def identity(self) -> dict[str, str]:
        reading = {"reading": self._reading} if self._reading else {}
        other = self._companion if self.setting().benchmark == reasoneval.BENCHMARK else None
        beside = {"beside": other.signature} if other else {}
        return {**self._origin, "verifier": self.signature, **reading, **beside}

    def recorded_ids(self) -> set[str]:
        return set(self._entries)

    def stops_at(self) -> set[float]:
        return set(map(float, of_each_member(self._origin, STOPS)))

    @cached_property
    def _companion(self) -> "Recorded | None":
        path = reasoneval.companion(self._path)
        return Recorded(str(path)) if path else None

    @cached_property
    def _subset(self) -> str:
        return reasoneval.subset_of(self._path, self._entries)

    def _read(self) -> Iterator[_Entry]:
        if is_run(self._path):
            if self._reading:
                raise InputError("`reading` applies to raw critiques, not to a run folder.")
            run = StoredRun(self._path)
            self._origin = run.manifest.verifier
            self.own_threshold = f"as recorded: {run.manifest.threshold_label}"
            self._tuned_on = _tuned_problems(run)
            for item, verdict in run.results():
                if verdict.judged:
                    self._by_text.setdefault(_text_hash(item.solution), verdict)
                yield _ready(verdict, jsonl.digest(item.solution.steps))
            return
        files = [self._path]
        if self._path.is_dir():
            files = sorted([*self._path.glob("*_error.jsonl"), *self._path.glob("*_correct.jsonl")])
            files = files or sorted(filter(opencompass.is_predictions, self._path.iterdir()))
            files = files or sorted(self._path.glob("*.json*")) or sorted(self._path.glob("*.txt"))
            # ProcessBench's script leaves an empty file for a kind of solution that did not occur.
            files = [file for file in files if file.stat().st_size]
            if not files:
                raise InputError(f"{self._path} is no run folder, and holds no JSON Lines files.")
        for prediction in opencompass.predictions(files):
            read = partial(self._critiqued, prediction.replies, prompt=prediction.prompt)
            yield _Entry(prediction.id, read, jsonl.digest([prediction.id, prediction.replies]))
        for file in (file for file in files if not opencompass.is_predictions(file)):
            yield from self._in_a_file(file)

    def _in_a_file(self, file: Path) -> Iterator[_Entry]:
        if predictions := list(agents.predictions_in(file)):
            for id, text in predictions:
                yield _Entry(id, partial(agents.blamed, text), jsonl.digest([id, text]))
            return
        rated = []
        for record in RecordFile(file, Names.of(_NAMES)):
            try:
                if agents.RATINGS in record and "query_index" in record:
                    rated.append(record)
                elif record.get("generated_critique") is not None:
                    yield self._with_critiques(record)
                else:
                    yield _entry(record)
            except (MisstepError, TypeError, ValueError, LookupError) as error:
                if str(error).startswith(record.where):
                    raise
                raise record.error(f"not a readable verdict ({error}).") from None
        for id, record in agents.newest_of_each(rated).items():
            content = jsonl.digest([id, agents.ratings_in(record)])
            yield _Entry(id, partial(agents.rated, record), content)

    def _with_critiques(self, record: Record) -> _Entry:
        given = unpacked(record.get("generated_critique"))
        texts = [str(text or "") for text in given] if isinstance(given, list) else [str(given)]
        entry = _entry(Record(record.where, {"prediction": None, **record.fields}))

        def verdict(solution: Solution) -> Verdict:
            read = self._critiqued(texts, solution)
            if self._reading or "prediction" not in record:
                return read
            decided = entry.verdict(solution)
            if decided.first_error == read.first_error:
                return read
            return replace(decided, critiques=read.critiques, usage=read.usage)

        return replace(entry, verdict=verdict, content=jsonl.digest([entry.content, texts]))

    def _critiqued(self, texts: list[str], solution: Solution, prompt: str = "") -> Verdict:
        if "<paragraph_0>" in prompt and not all(step.strip() in prompt for step in solution.steps):
            return Verdict.unjudged(solution, _OTHER_STEPS)
        replies = [Reply.from_text(text) for text in texts or [""]]
        return FirstError(reading=self._reading or "official").verdict(solution, Replies(replies))

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        is_mr_math = self.setting().benchmark == reasoneval.BENCHMARK
        for position, solution in jobs:
            if is_mr_math and not self._origin:
                yield position, by_step(self._in_mr_math(solution), solution)
            else:
                yield position, self.look_up(solution, str(solution.id))

    def _in_mr_math(self, solution: Solution) -> Verdict:
        """Its ids are SUBSET/NUMBER, where its authors have a file for each subset."""
        if str(solution.id) in self._entries:
            return self.look_up(solution, str(solution.id))
        subset, _, number = str(solution.id).partition("/")
        if owner := self if subset == self._subset else self._companion:
            return owner.look_up(solution, number)
        reason = f"the file is taken for the subset {self._subset}; --subset chooses that alone"
        return Verdict.unjudged(solution, reason)

    def look_up(self, solution: Solution, key: str) -> Verdict:
        steps = jsonl.digest(solution.steps)
        entries = [entry for entry in self._entries.get(key, []) if entry.steps in (None, steps)]
        if not entries:
            reason = _OTHER_STEPS if key in self._entries else "no recorded verdict has this id"
            return self._by_text.get(_text_hash(solution)) or Verdict.unjudged(solution, reason)
        if not entries[0].first_wins and len({entry.content for entry in entries}) > 1:
            return Verdict.unjudged(solution, "this id is recorded with different verdicts")
        return entries[0].verdict(solution)


def _text_hash(solution: Solution) -> str:
    context = solution.trajectory and solution.trajectory.to_dict()
    return jsonl.digest([solution.problem, solution.steps, context])


def _tuned_problems(run: StoredRun) -> frozenset[str]:
    """Those that its verifier lists, and those of the run that may have been tuned on besides."""
    file, subset = run.folder / VERIFIER, run.manifest.tuning_subset
    listed = config_of(str(file)).tuned_problems() if file.is_file() else frozenset()
    if not subset and not run.manifest.tuned_on:
        return listed
    items = (item for item in run.items() if subset in (None, item.labels.get("subset")))
    hashes = [problem_hash(item.solution.problem) for item in items]
    are_all_listed = not subset and sum(each in listed for each in hashes) >= run.manifest.tuned_on
    return listed if are_all_listed else listed.union(hashes)


def _ready(verdict: Verdict, steps: str | None = None, *, first_wins: bool = False) -> _Entry:
    content = jsonl.digest([verdict.to_dict()])
    return _Entry(str(verdict.id), lambda _: verdict, content, steps, first_wins)


def _entry(record: Record) -> _Entry:
    if record.get("id", "idx") is None:
        raise record.missing('"id"')
    key = str(Row(record, fields=Fields(id_field="id" if "id" in record else "idx")).id)
    steps = unpacked(record.get("steps"))
    steps_hash = jsonl.digest(steps) if isinstance(steps, list) else None
    scores = unpacked(record.get("scores"))
    if isinstance(scores, Mapping) or record.boolean("validity") is False:
        return _ready(_prmbench(key, record), first_wins=True)
    if reasoneval.JUDGEMENT in record:
        read = partial(reasoneval.critique_verdict, record)
        return _Entry(key, read, jsonl.digest([record.fields]))
    if isinstance(scores, list) and scores and isinstance(scores[0], list):
        return _ready(replace(verdict_of_classes(scores), id=key), steps_hash)
    if record.get("status") == "unjudged" and not isinstance(scores, list):
        scores = []
    decision = next((name for name in ("prediction", "first_error") if name in record), None)
    index = (
        record.integer(decision) if decision and record.get(decision) not in (None, "") else None
    )
    if isinstance(scores, list) and (index is not None or decision != "prediction"):
        entries = {**record.fields, "id": key, "scores": scores, "first_error": index}
        return _ready(Verdict.from_dict(entries), steps_hash)
    if decision:
        return _Entry(key, partial(_predicted, index), jsonl.digest([key, index]), steps_hash)
    raise record.missing('verdict ("scores", "first_error" or "prediction")')


def _predicted(index: int | None, solution: Solution) -> Verdict:
    if index is None:
        return Verdict.unjudged(solution, "the recorded prediction is empty")
    return Verdict.from_first_error(solution, index)


def _prmbench(key: str, record: Record) -> Verdict:
    given = record.get("scores")

    def column(kind: str) -> tuple[Any, list[bool] | None]:
        labels = given.get(f"step_level_{kind}_labels")
        return given.get(f"step_level_{kind}_scores") or labels, labels and list(map(bool, labels))

    if record.boolean("validity") is False or not given or column("validity")[0] is None:
        return Verdict(id=key, status="unjudged", scores=[], reason="recorded as an invalid reply")
    (scores, passed), (redundancy, redundant) = column("validity"), column("redundancy")
    redundancy = [float(score) for score in redundancy] if redundancy else None
    return Verdict(
        id=key, scores=scores, passed=passed, redundancy=redundancy, redundant=redundant or None
    )
