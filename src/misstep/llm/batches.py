"""`--batch`: requests through a server's Files and Batches routes.

The run folder notes each file before a batch is made of it. So whenever the command is killed, the
next one can find out whether that batch exists.
"""

from __future__ import annotations

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Any

from misstep.errors import RunError, ServerError
from misstep.llm.batch_lines import Line, in_files, line_for, outcome_of
from misstep.llm.bill import Bill
from misstep.llm.failures import RequestError
from misstep.llm.plan import Planned
from misstep.llm.store import ReplyStore
from misstep.runs.format import BATCHES
from misstep.support.jsonl import Journal, digest
from misstep.support.progress import progress_bar
from misstep.support.tables import counted

if TYPE_CHECKING:  # Every run imports this file, and the client's library is slow to import.
    from misstep.llm.chat import LanguageModel

_ENDED = ("completed", "expired", "failed", "cancelled")
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60
_MOST_FAILURES, _MOST_REFUSALS = 4, 2

_WITHOUT_THE_ROUTES = "If the server lacks the Files and Batches routes, use `requests`."

_log = logging.getLogger("misstep")

Note = dict[str, Any]
"""What is known of one uploaded file: its `model`, its `batch`, and whether that `is_done`."""


def _notes_in(folder: Path | None) -> dict[str, Note]:
    notes: dict[str, Note] = {}
    for _, note in Journal(folder / BATCHES) if folder else []:
        notes.setdefault(note["file"], {}).update(note)
    return notes


def require_no_open_batch(folder: Path | None) -> None:
    if not all(note.get("is_done") for note in _notes_in(folder).values()):
        raise RunError(
            f"{folder} has a batch whose replies have not been fetched, and would be paid for "
            f"twice. {_way_out(folder)}"
        )


def _way_out(folder: Path | None) -> str:
    if folder is None:
        return "Once the batch has ended, `replies` takes its output file."
    return (
        f"The command that made {folder}, with `batch`, fetches the replies. To give the batch "
        f"up, delete {folder / BATCHES}."
    )


class Batches:
    def __init__(self, models: Sequence[LanguageModel], store: ReplyStore, progress: bool) -> None:
        self._models, self._store, self._progress = models, store, progress
        self._journal = Journal(store.folder / BATCHES) if store.folder else None
        self._notes = _notes_in(store.folder)
        self._tries: Counter[tuple[str, int, int]] = Counter()
        self._refusals: Counter[str] = Counter()
        self._failures: dict[str, str] = {}
        self.given_up: dict[str, str] = {}

    def _open(self) -> list[Note]:
        return [note for note in self._notes.values() if not note.get("is_done")]

    def _note(self, file: str, **facts: Any) -> Note:
        if self._journal:
            self._journal.append({"file": file, **facts})
        self._notes.setdefault(file, {"file": file}).update(facts)
        return self._notes[file]

    def run(self, planned: Sequence[Planned]) -> set[str]:
        """Has as many answered as the cap has room for, and returns their keys."""
        # All controls are paid for before the room is measured.
        offered = [(each, lines) for each in planned if (lines := self._lines(each))]
        chosen: dict[LanguageModel, list[tuple[Line, float]]] = {}
        held: dict[Bill, float] = {}
        keys = set()
        for each, lines in offered:
            bill = each.model.meter.bill
            most = held.get(bill, 0) + sum(cost for _, cost in lines)
            if bill in held and most > bill.room():
                continue
            held[bill] = most
            chosen.setdefault(each.model, []).extend(lines)
            self._tries[each.attempt] += 1
            keys.add(each.key)
        with ExitStack() as holds:
            for bill, most in held.items():
                holds.enter_context(bill.holding(most))
            with self._open_ones_on_the_bill():
                for model, lines in chosen.items():
                    dearest = max(cost for _, cost in lines)
                    for file in in_files(line for line, _ in lines):
                        with _stopping(model):
                            self._submit(model, file, dearest)
            self.collect()
        return keys

    @contextmanager
    def _open_ones_on_the_bill(self) -> Iterator[None]:
        """A batch goes on when the command is stopped."""
        try:
            yield
        except BaseException:
            for note in self._open():
                bill = self._model_of(note).meter.bill
                bill.add(bill.uncertain, {}, note["dearest"] * note["lines"])
            raise

    def _model_of(self, note: Note) -> LanguageModel:
        """A server may have moved since, so its address only decides among several."""
        named = [model for model in self._models if model.name == note["model"]]
        return max(named, key=lambda model: _server_of(model) == note["server"])

    def _lines(self, planned: Planned) -> list[tuple[Line, float]]:
        """With the most that each can cost. What the server refuses is left to be asked live."""
        model, key, (wanted, above), had = planned
        if self._refusals[key] >= _MOST_REFUSALS:
            return []
        if self._tries[planned.attempt] >= _MOST_FAILURES:
            self.given_up[key] = self._failures.get(key, "the batches gave no reply")
            return []
        request = model.settled(wanted)
        if request.limit <= above:
            return []
        apart = [replace(request, count=1)] * request.count
        return [
            (line_for(key, number, each, model.body(each)), model.most_cost(each) or 0)
            for number, each in enumerate(apart if "n" in request.without else [request], had)
        ]

    def _submit(self, model: LanguageModel, lines: list[Line], dearest: float) -> None:
        file = model.endpoint.upload(b"".join(line.text for line in lines))
        facts = {"model": model.name, "route": lines[0].route, "lines": len(lines)}
        facts["server"] = _server_of(model)
        self._create(model, self._note(file, **facts, dearest=dearest))

    def _create(self, model: LanguageModel, note: Note) -> None:
        """It is never sent again blindly, since a request that fails may have made the batch."""
        body = {"input_file_id": note["file"], "endpoint": note["route"]}
        batch: str | None
        try:
            batch = model.endpoint.ask(
                "/batches", body | {"completion_window": "24h"}, _id_of, only_once=True
            )
        except (RequestError, ServerError) as error:
            if isinstance(error, ServerError) or not error.transient:
                self._note(note["file"], is_done=True)
                raise
            if (batch := _made_of(note["file"], model)) is None:
                raise
        self._note(note["file"], batch=batch)
        risk = "" if self._journal else " Without `out`, no later command can fetch it."
        _log.info("Submitted %s as %s.%s", counted(note["lines"], "request"), batch, risk)

    def collect(self) -> None:
        """Waits for each open batch, and stores its replies."""
        faults = []
        for note in self._open():
            model = self._model_of(note)
            with self._open_ones_on_the_bill(), _stopping(model, _way_out(self._store.folder)):
                if "batch" not in note and (batch := _made_of(note["file"], model)):
                    self._note(note["file"], batch=batch)
                if "batch" not in note:
                    # Its requests are planned anew, under this command's cap.
                    self._note(note["file"], is_done=True)
                    continue
                ended = _waited_for(note, model, self._progress)
                for file in filter(None, map(ended.get, ("output_file_id", "error_file_id"))):
                    self._read(model.endpoint.download(file), model, note["dearest"])
            self._note(note["file"], is_done=True)
            if (status := ended["status"].lower()) in ("failed", "cancelled"):
                errors = (ended.get("errors") or {}).get("data") or []
                said = "".join(f": {error.get('message')}".rstrip(".") for error in errors[:1])
                faults.append(model.endpoint.redacted(f"{note['batch']} has {status}{said}"))
        if faults:
            raise ServerError(f"The batch {faults[0]}. The same command submits what is missing.")

    def _read(self, text: str, model: LanguageModel, dearest: float) -> None:
        for line in text.split("\n"):
            outcome = None
            with suppress(ValueError, AttributeError):  # A line that is lost is asked for again.
                outcome = outcome_of(json.loads(line))
            if outcome is None:
                continue
            key, entry = outcome.key, outcome.entry
            if entry and not self._store.keep(key, model.priced(entry)):
                continue  # A command that was killed has stored it, and counted it.
            if outcome.answer:
                model.meter.charge(outcome.answer, dearest, in_batch=True)
            if not entry:
                failure = model.endpoint.redacted(outcome.failure)
                self._failures[key] = f"it failed in {_MOST_FAILURES} batches: {failure}"
                self._refusals[key] += outcome.is_refused


def _server_of(model: LanguageModel) -> str:
    return digest([model.endpoint.url])


def _id_of(batch: Any) -> str:
    return str(batch["id"])


def _made_of(file: str, model: LanguageModel) -> str | None:
    """The batch that has this input file, if there is one."""
    after = ""
    while True:
        page = model.endpoint.ask(f"/batches?limit=100{after}", None, dict)
        listed = page.get("data") or []
        if found := [batch for batch in listed if batch.get("input_file_id") == file]:
            return _id_of(found[0])
        if not (listed and page.get("has_more")):
            return None
        after = f"&after={_id_of(listed[-1])}"


def _waited_for(note: Note, model: LanguageModel, progress: bool) -> dict[str, Any]:
    def read(batch: Any) -> dict[str, Any]:
        return {**batch, "status": str(batch["status"])}

    wait, shown = _FIRST_WAIT, 0
    with progress_bar(f"Waiting for {note['batch']}", note["lines"], shown=progress) as advance:
        while True:
            batch = model.endpoint.ask(f"/batches/{note['batch']}", None, read)
            if batch["status"].lower() in _ENDED:
                return batch
            done = (batch.get("request_counts") or {}).get("completed") or 0
            advance(done - shown)
            sleep(wait)
            wait, shown = min(1.5 * wait, _LONGEST_WAIT), done


@contextmanager
def _stopping(model: LanguageModel, advice: str = _WITHOUT_THE_ROUTES) -> Iterator[None]:
    """A failure of these routes concerns no single solution, so it stops the run."""
    try:
        yield
    except (RequestError, ServerError) as error:
        where = f"{model.endpoint.url}: " if isinstance(error, RequestError) else ""
        raise ServerError(f"{where}{str(error).rstrip('.')}. {advice}") from None
