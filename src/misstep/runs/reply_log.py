"""The replies that a run folder keeps, so that none is paid for twice."""

from pathlib import Path
from threading import Lock
from typing import Any

from misstep.support.jsonl import Journal


class ReplyLog:
    """Without a file it keeps nothing. Safe to share among threads."""

    def __init__(self, path: Path | None = None) -> None:
        self._journal = Journal(path) if path else None
        self._lock = Lock()
        self._offsets: dict[str, list[int]] = {}
        for offset, entry in self._journal or []:
            offsets = self._offsets.setdefault(entry["request"], [])
            turn = entry.get("replaces", len(offsets))
            offsets[turn : turn + 1] = [offset]

    def take(self, request: str) -> dict[str, Any] | None:
        """The next answer that an earlier run got to this request. Each is given out once."""
        with self._lock:
            offsets = self._offsets.get(request)
            return self._journal.at(offsets.pop(0)) if self._journal and offsets else None

    def keep(self, request: str, entry: dict[str, Any]) -> None:
        if self._journal:
            with self._lock:
                self._journal.append({"request": request, **entry})
