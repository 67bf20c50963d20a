"""How a single request to a server can fail."""


class RequestError(Exception):
    """One request failed. Unless it is `transient`, the server refused it."""

    def __init__(self, message: str, *, transient: bool, status: int | None = None) -> None:
        super().__init__(message)
        self.transient, self.status = transient, status


class UnusableError(Exception):
    """An answer with status 200 holds no result."""


class ForeignError(UnusableError):
    """It does not even have the shape of an answer."""


class ReportedError(UnusableError):
    """It is an error's message."""
