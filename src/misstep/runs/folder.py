"""Claiming a run folder: one writer, one piece of work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from misstep.errors import RunError
from misstep.runs.format import MANIFEST, OUTPUTS, WRAPS, Manifest, is_run, read_manifest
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
            _refuse_other_work(folder, read_manifest(folder), manifest)
        save_manifest(folder, manifest)
        yield
    finally:
        lock.release()


def save_manifest(folder: Path, manifest: Manifest) -> None:
    jsonl.write_json(folder / MANIFEST, asdict(manifest))


def _refuse_other_work(folder: Path, stored: Manifest, wanted: Manifest) -> None:
    def identity(manifest: Manifest) -> dict[str, str]:
        data = f"{manifest.data} ({manifest.count:,} records)"
        return {"task": manifest.task, "data": data, **manifest.verifier}

    old, new = identity(stored), identity(wanted)
    for name in ("task", "data", "verifier") if _members_unknown(old, new) else old | new:
        if old.get(name) != new.get(name):
            raise RunError(
                f"{folder} holds a run with {name} {old.get(name, 'unset')}, and this one has "
                f"{name} {new.get(name, 'unset')}. Give --out another folder."
            )


def _members_unknown(old: dict[str, str], new: dict[str, str]) -> bool:
    """Whether only one side names a wrapper's members, so that its signature has to do.

    The first release named none. It also gave a wrapped critic no benchmark's prompt, and such a
    run must not go on with another.
    """
    has_other_prompt = new["task"] in ("processbench", "prmbench") and "reading" in old | new
    return (WRAPS in old) != (WRAPS in new) and not has_other_prompt


def save_output(out: str | Path | None, manifest: Manifest, rows: Iterable[object]) -> None:
    if out is not None:
        with claimed(Path(out).expanduser(), manifest):
            jsonl.write_lines(Path(out).expanduser() / OUTPUTS[manifest.task], rows)
