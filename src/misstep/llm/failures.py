"""How a single request to a server can fail."""

from enum import Enum, auto


class Cause(Enum):
    """Why a request failed, where sending it again may help."""

    OUTAGE = auto()
    RATE_LIMIT = auto()
    UNUSABLE = auto()
    NEVER_REACHED = auto()


class RequestError(Exception):
    """One request failed. Unless the failure is `transient`, the server refused the request.

    Only a failure with a `cause` is retried. The server may have asked for a `wait`, in seconds.
    """

    def __init__(
        self,
        message: str,
        *,
        transient: bool,
        status: int | None = None,
        cause: Cause | None = None,
        wait: float | None = None,
    ) -> None:
        super().__init__(message)
        self.transient, self.status = transient, status
        self.cause, self.wait = cause, wait


class UnusableError(Exception):
    """An answer with status 200 holds no result."""


class ForeignError(UnusableError):
    """The answer does not have the shape that this API's answers have."""


class ReportedError(UnusableError):
    """The answer is an error message."""
