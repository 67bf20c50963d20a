"""Opening a run folder. Every command that takes `--out` begins and resumes its work here.

A folder has one writer, and holds one piece of work. Whatever took time or money is appended to a
journal as it arrives, and a resumed run asks only for what the journals lack.
"""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from misstep.errors import RunError
from misstep.item import Item
from misstep.runs import migrate
from misstep.runs.format import (
    FORMAT,
    MANIFEST,
    OUTPUTS,
    REPLIES,
    SOLUTIONS,
    VERDICTS,
    Manifest,
    is_run,
)
from misstep.runs.identity import NOT_COMPARED, WRAPS, differences, more_room
from misstep.support import jsonl

Out = str | Path | None


@dataclass(frozen=True)
class Run:
    """A run that is at work. Without a folder, it keeps nothing."""

    manifest: Manifest
    folder: Path | None = None
    precision: str | None = None
    """The precision in which the run's PRM began, if the run is resumed."""
    is_read_only: bool = False
    """A dry run reads what the folder has, and neither makes nor changes it."""

    def save(self, rows: Iterable[object]) -> None:
        """Write the records that the task has made, such as a pool or labels."""
        if self.folder:
            jsonl.write_lines(self.folder / OUTPUTS[self.manifest.task], rows)


def read_manifest(folder: Path) -> Manifest:
    if not is_run(folder):
        raise RunError(f"{folder} is no run folder: it has no {MANIFEST}. Make one with `out`.")
    try:
        entries = json.loads((folder / MANIFEST).read_bytes())
        if entries["format"] > FORMAT:
            raise RunError(
                f"{folder} has format {entries['format']}, and this misstep reads up to {FORMAT}. "
                "Upgrade misstep."
            )
        return migrate.manifest_from(entries)
    except (ValueError, TypeError, KeyError):
        raise RunError(f"{folder / MANIFEST} is damaged, or was not written by misstep.") from None


def manifest_in(out: Out) -> Manifest | None:
    """The manifest of the run that `--out` resumes, or None if it begins a new run."""
    folder = None if out is None else Path(out).expanduser()
    return read_manifest(folder) if folder is not None and is_run(folder) else None


def output_of(folder: Path) -> Path:
    """The file that is meant when a run folder is given as input."""
    path = folder / OUTPUTS.get(read_manifest(folder).task, SOLUTIONS)
    if not path.is_file():
        raise RunError(f"{folder} is unfinished. Run the command that made it again.")
    return path


def planned(
    task: str,
    items: Iterable[Item],
    verifier: dict[str, str],
    out: Out,
    hashed: Callable[[Item], object] = Item.hashed,
) -> tuple[Iterable[Item], Manifest]:
    """The items on which a run works, and its manifest. `items` may be iterated several times.

    If `out` is an earlier release's run on the same rows, the items are as that release read them.
    `hashed` gives the part of an item that tells one run's data from another's.
    """
    stored = manifest_in(out)
    manifest = Manifest.of(task, map(hashed, items), migrate.as_begun(verifier, stored))
    if not (stored and stored.migrated) or stored.data == manifest.data:
        return items, manifest
    earlier = migrate.as_it_was(items, Path(str(out)).expanduser(), stored, hashed)
    if earlier is None:
        return items, manifest  # It is other work, and opening the folder says so.
    return earlier, replace(manifest, data=stored.data, rehashed=jsonl.digest(map(hashed, earlier)))


@contextmanager
def opened(out: Out, manifest: Manifest, *, is_read_only: bool = False) -> Iterator[Run]:
    """Hold the folder's lock. The folder is created, or must already hold this same work."""
    if out is None:
        yield Run(manifest)
        return
    folder = Path(out).expanduser()
    occupied = folder.is_file() or any(folder.glob("[!.]*"))
    if occupied and not is_run(folder):
        raise RunError(f"{folder} exists and is no run folder. Give `out` a new or empty one.")
    if is_read_only:
        stored = manifest_in(folder)
        manifest = _resumed(folder, stored, manifest) if stored else manifest
        yield Run(manifest, folder if stored else None, migrate.precision_of(stored), is_read_only)
        return
    folder.mkdir(parents=True, exist_ok=True)
    # The operating system frees this lock when its holder dies, so a kill leaves nothing stale.
    lock = FileLock(folder / ".lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise RunError(
            f"Another misstep is writing to {folder}. Wait for it, or stop it."
        ) from None
    try:
        if stored := manifest_in(folder):
            manifest = _resumed(folder, stored, manifest)
            jsonl.remove_drafts(folder)
            migrate.reopen_refusals(folder)
        jsonl.write_json(folder / MANIFEST, asdict(manifest))
        yield Run(manifest, folder, migrate.precision_of(stored))
    finally:
        lock.release()


def _resumed(folder: Path, stored: Manifest, wanted: Manifest) -> Manifest:
    is_untouched = [path.name for path in folder.glob("[!.]*")] == [MANIFEST]
    if is_untouched and stored.task == wanted.task == "train":
        return wanted  # The model may not have fitted with the other options.
    # A search's turns depend on its limit, so nothing of it would stay valid.
    raised = set() if stored.task == "search" else more_room(stored.verifier, wanted.verifier)
    _refuse_other_work(folder, stored, wanted, raised)
    raised_from = stored.raised_from or (stored.verifier.get("sampling") if raised else None)
    return replace(wanted, format=stored.format, migrated=stored.migrated, raised_from=raised_from)


def _refuse_other_work(folder: Path, stored: Manifest, wanted: Manifest, raised: set[str]) -> None:
    def identity(manifest: Manifest) -> dict[str, str]:
        data = f"{manifest.data} ({manifest.count:,} records)"
        return {"task": manifest.task, "data": data, **manifest.verifier}

    old, new = identity(stored), identity(wanted)
    verdicts = folder / VERDICTS
    if "dtype" in new and not (verdicts.is_file() and verdicts.stat().st_size):
        old["dtype"] = new["dtype"]  # The model may not have fitted in the other precision.
    migrate.require_same_protocol(folder, stored, wanted)
    if old.get("verifier") != new.get("verifier") and all(
        each.get("verifier", "").startswith("symbolic@") for each in (old, new)
    ):
        raise RunError(
            f"{folder} holds a run with verifier {old['verifier']}, and the checker's rules have "
            f"changed since: its verdicts would not match new ones. Give `out` another folder, or "
            f"read the old verdicts with `verifier='recorded:{folder}'`."
        )
    # A wrapper may make its members only once it has work, so a folder need not name them.
    members_unknown = (WRAPS in old) != (WRAPS in new)
    differing = differences(old, new) - raised
    for name in ("task", "data", "verifier", "options") if members_unknown else old | new:
        if name in differing:
            advice = migrate.advice_on_other_data(stored) if name == "data" else ""
            if name == "data" and stored.count == wanted.count:
                advice += ". If the file is the same, `part`, `split` or `turns` may have changed"
            if (folder / REPLIES).exists():
                advice += f". With `replies='{folder}'`, it pays only for requests that are new"
            raise RunError(
                f"{folder} holds a run with {name} {old.get(name, 'unset')}, and this one has "
                f"{name} {new.get(name, 'unset')}. Give `out` another folder{advice}."
            )
    if names := new.get(NOT_COMPARED):
        logging.getLogger("misstep").info(
            "%s does not store %s, which may be keys, and takes them to be unchanged. Your class "
            "can list other texts in public_options.",
            folder,
            names,
        )
