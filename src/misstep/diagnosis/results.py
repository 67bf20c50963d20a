"""What the doctor finds."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from misstep.errors import CostLimitError, MisstepError
from misstep.llm.failures import RequestError
from misstep.support.secrets import without_credentials

Outcome = tuple[bool | None, str]
"""Whether a check has passed, or None if it cannot tell, and what it saw."""


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


@dataclass
class Diagnosis:
    """What `doctor` returns. It holds no key and no environment variable."""

    machine: dict[str, str]
    installed: dict[str, str | None]
    """Each package's version, or None if it is not installed."""
    fast_paths: dict[str, bool] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    """Each has a `name`, `ok` and a `detail`."""
    notes: list[str] = field(default_factory=list)
    """What could not be checked, or is absent and not needed."""

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}

    def run(self, name: str, check: Callable[[], Outcome]) -> bool:
        """Records a check, and returns False if it has failed. Any error is a failure."""
        try:
            ok, detail = check()
        except CostLimitError:
            raise
        except (MisstepError, RequestError) as error:
            ok, detail = False, str(error)
        except Exception as error:  # A fault in a library is what a bug report should show.
            ok, detail = False, f"{type(error).__name__}: {error}".splitlines()[0]
        name, detail = (_shareable(text) for text in (name, detail))
        if ok is None:
            self.notes.append(f"{name}: {detail}")
        else:
            self.checks.append(Check(name, ok, detail))
        return ok is not False


def _shareable(text: str) -> str:
    """Some gateways have their key in a URL's path."""
    text = re.sub(r"(https?://[^/\s]+)/(?!v1\b[a-z/]*[:\s])\S*[^\s:]", r"\1/…", text)
    return without_credentials(text).replace(f"{Path.home()}/", "~/")
