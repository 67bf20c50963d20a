"""A reference field → the answer in it."""

import re
from collections.abc import Mapping
from typing import Any

from misstep.answers.extraction import final_answer
from misstep.text.boxes import last_box

_PROSE = re.compile(r"\n|(?:[A-Za-z]{2,}\W+){3}|[:：]")


def reference_in(value: Any, *, from_prose: bool = True) -> str | None:
    """The field may hold the answer alone, or a worked solution that ends with it."""
    if value is None or (isinstance(value, Mapping) and from_prose):
        return None
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    text = str(value).rpartition("####")[2].strip()
    stated = final_answer(text) if from_prose and _PROSE.search(text) else None
    return last_box(text) or stated or re.sub(r"(?<!\\)\$", "", text).strip() or None
