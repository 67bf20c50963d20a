"""OpenCompass's prediction files for its processbench_* tasks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, Record

_NAME = re.compile(r"processbench_(gsm8k|math|olympiadbench|omnimath)(?:_(\d+))?\.json")


class Prediction(NamedTuple):
    id: str
    prompt: str
    replies: list[str]


def is_predictions(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def predictions(files: Iterable[Path]) -> Iterator[Prediction]:
    """They have no ids: rows are numbered within a file, and a task may be split over several."""
    parts = [(m[1], int(m[2] or 0), file) for file in files if (m := _NAME.fullmatch(file.name))]
    earlier: Counter[str] = Counter()
    for subset, _, file in sorted(parts):
        document = next(iter(RecordFile(file, Names.of(["0"]))))
        for number, entries in document.fields.items():
            record = Record(f"{file}, entry {number}", entries)
            if not number.isdecimal() or "prediction" not in record:
                raise record.missing('"prediction" under a row number')
            prompt, reply = record.get("origin_prompt") or "", record.get("prediction")
            turns = prompt if isinstance(prompt, list) else [prompt]
            texts = [
                str(t.get("prompt") or t.get("content")) if isinstance(t, dict) else t
                for t in turns
            ]
            replies = [str(text or "") for text in (reply if isinstance(reply, list) else [reply])]
            yield Prediction(f"{subset}-{earlier[subset] + int(number)}", "\n".join(texts), replies)
        earlier[subset] += len(document.fields)
