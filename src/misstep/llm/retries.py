"""Whether a failed request is sent again, and after how long."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from random import Random
from time import monotonic, sleep, time
from typing import TypeVar

from misstep.llm.failures import Cause, RequestError

T = TypeVar("T")

_BACK_OFF = (0.5, 1, 2, 4, 8, 8)
_WAITS: dict[Cause, tuple[float, ...]] = {
    Cause.OUTAGE: _BACK_OFF,
    Cause.RATE_LIMIT: _BACK_OFF,
    Cause.UNUSABLE: (0, 0.25, 1),
    Cause.NEVER_REACHED: (0.5,),
}
"""The seconds before each retry. A request's failures are counted for each cause apart."""
_MOST_SECONDS, _MOST_SECONDS_IN_HASTE = 300, 60
"""For all of one request's waits together."""
_QUOTA_SECONDS, _QUOTA_WAIT = 90, 5
_jitter = Random()  # Not the global generator, which the user's program may have seeded.


class RetryPolicy:
    """The retries of all requests to one server. Safe to share among threads."""

    def __init__(self) -> None:
        self.answered_at: float | None = None
        """When the server last answered any request with a success status."""

    def note_answer(self) -> None:
        self.answered_at = monotonic()

    def run(self, send: Callable[[], T], *, hastily: bool) -> T:
        """Calls `send` until it returns. To give up is to raise its last RequestError.

        `hastily` allows an outage or a rate limit only one retry.
        """
        retries: Counter[Cause] = Counter()
        seconds_left: float = _MOST_SECONDS_IN_HASTE if hastily else _MOST_SECONDS
        began: dict[Cause, float] = {}
        while True:
            try:
                return send()
            except RequestError as failure:
                if (cause := failure.cause) is None:
                    raise
                since = began.setdefault(cause, monotonic())
                wait = self._wait(cause, retries[cause], since, failure.wait, hastily)
                if wait is None or wait > seconds_left:
                    raise
            retries[cause] += 1
            seconds_left -= wait
            sleep(wait)

    def _wait(
        self, cause: Cause, retries: int, since: float, asked: float | None, hastily: bool
    ) -> float | None:
        """The seconds until the next try, or None to give up.

        The request has had so many `retries` for this cause `since` the cause first arose.
        `asked` is the wait that the server asked for.
        """
        waits = _WAITS[cause][: 1 if hastily and cause is not Cause.UNUSABLE else None]
        spread = _jitter.uniform(0.75, 1)  # Requests that failed together come back apart.
        if cause is Cause.RATE_LIMIT and not hastily:
            # A quota may be counted by the minute, and other requests may be first to use it.
            if monotonic() - max(since, self.answered_at or since) >= _QUOTA_SECONDS:
                return None
            if retries >= len(waits):
                return max(asked or 0, _QUOTA_WAIT * spread)
        return (asked or waits[retries] * spread) if retries < len(waits) else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response's headers ask the client to wait, if they name any."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if (seconds := float(headers.get(name, "")) / per_second) > 0:
                return seconds
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(headers.get("retry-after", ""))
        if date and (seconds := mktime_tz(date) - time()) > 0:
            return seconds
    return None
