"""A reference field → the answer in it."""

import re
from collections.abc import Mapping
from typing import Any

from misstep.answers.finding import final_statement
from misstep.answers.marks import has_mark
from misstep.answers.prose import Prose
from misstep.answers.values import values_in
from misstep.text.boxes import last_box

_WORDS = re.compile(r"(?:[A-Za-z]{2,}\W+){3}|[\u4e00-\u9fff]{4}")


def reference_in(value: Any) -> str | None:
    """The field may hold the answer alone, or a worked solution that ends with it."""
    if value is None or isinstance(value, Mapping):
        return None
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    text = str(value).rpartition("####")[2].strip()
    statement = final_statement(text, "") if _is_worked(text) else None
    answer = statement.with_unit if statement else last_box(text)
    return answer or re.sub(r"(?<!\\)\$", "", text).strip() or None


def _is_worked(text: str) -> bool:
    """One sentence with several values, such as "2x + b, where b is odd", is all answer."""
    if has_mark(text):
        return True
    if not _WORDS.search(re.sub(r"\\text\w*\{[^{}]*\}", "", text)) and text.count("=") < 2:
        return False
    prose = Prose(text)
    return len(prose.sentences()) > 1 or len(values_in(prose, 0, len(text))) == 1
