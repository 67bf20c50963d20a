"""Claiming a run folder: one writer, one piece of work."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from misstep.errors import RunError
from misstep.runs.format import MANIFEST, OUTPUTS, VERDICTS, WRAPS, Manifest, is_run, read_manifest
from misstep.runs.identities import NOT_COMPARED, differences
from misstep.support import jsonl


@contextmanager
def claimed(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Hold the folder's lock. It is created, or must already hold this same work."""
    occupied = folder.is_file() or any(folder.glob("[!.]*"))
    if occupied and not is_run(folder):
        raise RunError(f"{folder} exists and is no run folder. Give --out a new or empty one.")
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
        if is_run(folder):
            stored = read_manifest(folder)
            _refuse_other_work(folder, stored, manifest)
            manifest = replace(manifest, format=stored.format)
            jsonl.remove_drafts(folder)
        jsonl.write_json(folder / MANIFEST, manifest.to_dict())
        yield
    finally:
        lock.release()


def _refuse_other_work(folder: Path, stored: Manifest, wanted: Manifest) -> None:
    def identity(manifest: Manifest) -> dict[str, str]:
        data = f"{manifest.data} ({manifest.count:,} records)"
        return {"task": manifest.task, "data": data, **manifest.verifier}

    old, new = identity(stored), identity(wanted)
    verdicts = folder / VERDICTS
    if "dtype" in new and not (verdicts.is_file() and verdicts.stat().st_size):
        old["dtype"] = new["dtype"]  # The model may not have fitted in the other precision.
    if _had_other_prompt(stored, wanted):
        raise RunError(
            f"In {folder}, the wrapped critic was not asked as {stored.task} prescribes, and now "
            f"it is. Give --out another folder, or score the old run with -m recorded:{folder}."
        )
    if old.get("verifier") != new.get("verifier") and all(
        each.get("verifier", "").startswith("symbolic@") for each in (old, new)
    ):
        raise RunError(
            f"{folder} holds a run with verifier {old['verifier']}, and the checker's rules have "
            f"changed since: its verdicts would not match new ones. Give --out another folder, or "
            f"read the old verdicts with -m recorded:{folder}."
        )
    # Format 1 names no members, and a wrapper may make its own only once it has work.
    members_unknown = (WRAPS in old) != (WRAPS in new)
    differing = differences(old, new)
    for name in ("task", "data", "verifier", "options") if members_unknown else old | new:
        if name in differing:
            is_older = name == "data" and stored.format == 1
            why = (
                " It is of format 1, which stores no references and no traces." if is_older else ""
            )
            raise RunError(
                f"{folder} holds a run with {name} {old.get(name, 'unset')}, and this one has "
                f"{name} {new.get(name, 'unset')}.{why} Give --out another folder."
            )
    if names := new.get(NOT_COMPARED):
        logging.getLogger("misstep").info(
            "%s does not store %s, which may be keys, and takes them to be unchanged. Your class "
            "can list other texts in public_options.",
            folder,
            names,
        )


def _had_other_prompt(stored: Manifest, wanted: Manifest) -> bool:
    """In format 1, these two benchmarks' protocols did not reach a critic within a wrapper."""
    wraps_critic = WRAPS in wanted.verifier and "reading" in wanted.verifier
    names_member = WRAPS in stored.verifier
    had_protocol = stored.format == 1 and stored.task in ("processbench", "prmbench")
    return wraps_critic and had_protocol and not names_member


def save_output(out: str | Path | None, manifest: Manifest, rows: Iterable[object]) -> None:
    if out is not None:
        with claimed(Path(out).expanduser(), manifest):
            jsonl.write_lines(Path(out).expanduser() / OUTPUTS[manifest.task], rows)
