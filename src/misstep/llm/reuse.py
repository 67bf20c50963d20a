"""`--replies`: the replies of other run folders, and of batches that the user has run."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from misstep.errors import InputError
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names
from misstep.llm.batch_lines import outcome_of
from misstep.llm.batches import require_no_open_batch
from misstep.llm.entries import Entry
from misstep.llm.store import ReplyStore
from misstep.runs.folder import read_manifest
from misstep.runs.format import REPLIES, is_run
from misstep.runs.identity import limits_in
from misstep.runs.migrate import earlier_limits, had_the_same_model, was_alone, with_limit
from misstep.support import jsonl
from misstep.support.tables import counted


class OtherReplies:
    """They are only read. A run copies those that it uses, so that its folder stands alone."""

    def __init__(self, paths: Sequence[str | Path]) -> None:
        self._stores: list[tuple[ReplyStore, Mapping[str, str]]] = []
        self._keys_of_files: dict[Path, set[str]] = {}
        self.refused: dict[str, int] = {}
        """For each key that a batch has refused, the lowest token limit that it had."""
        for path in (Path(each).expanduser() for each in paths):
            folder = path.parent if path.name == REPLIES and is_run(path.parent) else path
            self._stores.append(_of_a_run(folder) if folder.is_dir() else (self._read(path), {}))

    @property
    def has_batch_files(self) -> bool:
        return bool(self._keys_of_files)

    def require_a_match(self, asked: set[str], store: ReplyStore) -> None:
        """Else the run would pay again for all that the batch has answered."""
        for path, keys in self._keys_of_files.items():
            if not (keys & asked or any(map(store.entries, keys))):
                raise InputError(
                    f"{path} answers none of this run's requests. Give the model, the input and "
                    "the options that `requests` was given."
                )

    def entries(
        self, key: str, row_keys: Sequence[str], identity: Mapping[str, str], limit: int
    ) -> Iterator[Entry]:
        """An earlier release kept a reply under one of the `row_keys`, which name no model."""
        for store, theirs in self._stores:
            if had_the_same_model(theirs, identity):
                found = (entry for each in row_keys for entry in store.by_row.all(each))
                for number, entry in enumerate(found):
                    own = {name: entry[name] for name in entry.keys() - {"request", "replaces"}}
                    id = jsonl.digest([number, own])
                    yield with_limit(own, min(store.earlier_limits, default=limit)) | {"id": id}
            yield from store.entries(key)

    def _read(self, path: Path) -> ReplyStore:
        store, failures = ReplyStore(), []
        for record in RecordFile(path, Names.of(["custom_id", "response", "error"])):
            line = record.as_given
            if "response" not in line and "error" not in line:
                raise record.error(
                    "`replies` takes a run folder, or a batch's output file. This line has no "
                    '"response".'
                )
            if (outcome := outcome_of(line)) is None:
                raise record.error('this "custom_id" is not one that `requests` has written.')
            self._keys_of_files.setdefault(path, set()).add(outcome.key)
            if outcome.is_refused:
                self.refused[outcome.key] = min(
                    outcome.limit, self.refused.get(outcome.key, outcome.limit)
                )
            if outcome.entry:
                store.keep(outcome.key, outcome.entry)
            else:
                failures.append(outcome.failure)
        if failures:
            logging.getLogger("misstep").warning(
                "%s has no reply in %s. The first says: %s.",
                path,
                counted(len(failures), "line"),
                failures[0],
            )
        return store


def _of_a_run(folder: Path) -> tuple[ReplyStore, Mapping[str, str]]:
    manifest = read_manifest(folder)
    require_no_open_batch(folder)
    if not (folder / REPLIES).is_file():
        raise InputError(f"`replies`: {folder} holds no replies of a language model.")
    # The replies of a verifier within another are found only at the limit that they had.
    sampling = manifest.verifier.get("sampling", "") if was_alone(manifest.verifier) else ""
    limits = earlier_limits(manifest) or limits_in(sampling)
    return ReplyStore(folder, limits, is_read_only=True), manifest.verifier
