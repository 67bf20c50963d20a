"""Finding, by trial, the form of a request that a server accepts. A refusal costs nothing."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from threading import Lock
from typing import Any

from misstep.errors import ServerError
from misstep.llm.endpoint import Endpoint
from misstep.llm.failures import RequestError
from misstep.llm.request import Request

Entry = dict[str, Any]

_ABOUT_LENGTH = re.compile(r"token|context|length|too (?:long|large|big)", re.IGNORECASE)
"""It decides only what is tried first."""


class Negotiator:
    """Remembers what worked. Safe to share among threads."""

    def __init__(
        self,
        endpoint: Endpoint,
        send: Callable[[Request], Entry],
        probe: Callable[[Request], object],
    ) -> None:
        """`send` returns a request's replies, and `probe` sends one as a control."""
        self._endpoint, self._send, self._probe = endpoint, send, probe
        self._without: frozenset[str] = frozenset()
        self._accepted: dict[str, float] = {}
        self._lowered: dict[int, int] = {}
        """For a limit that had to be used, the shortest prompt that needed it."""
        self._first_trial = Lock()
        self._stop: ServerError | None = None

    def answer(self, request: Request) -> Entry:
        """Raises RequestError for this request alone, or ServerError."""
        form = self._as_learned(request)
        try:
            return self._sent(form)
        except RequestError as error:
            failure = error
        if form != self._as_learned(request):
            return self.answer(request)  # Another thread has learned something meanwhile.
        if self._accepted or failure.transient:
            return self._mended(form, failure)
        # All of the first requests are refused alike, and one can find out why for the rest.
        earlier_stop = self._stop
        with self._first_trial:
            if self._stop and self._stop is not earlier_stop:
                raise self._stop
            if not self._accepted:
                try:
                    return self._mended(request, failure)
                except ServerError as error:
                    self._stop = error
                    raise
        return self.answer(request)

    def _as_learned(self, request: Request) -> Request:
        # A prompt that is shorter by a few hundred characters leaves too little more to ask for it.
        limits = [
            limit
            for limit, length in self._lowered.copy().items()
            if len(request.prompt) > length - limit // 2
        ]
        return replace(request, without=self._without, limit=min([request.limit, *limits]))

    def _sent(self, request: Request) -> Entry:
        entry = self._send(request)
        self._without |= request.without
        most_at_once = max(self._accepted.get("n", 1), request.parameters().get("n", 1))
        self._accepted = self._accepted | request.parameters() | {"n": most_at_once}
        return entry

    def _mended(self, request: Request, failure: RequestError) -> Entry:
        if failure.transient:
            return self._despite(request, failure)
        lowers = bool(_ABOUT_LENGTH.search(str(failure)))
        try:
            while True:
                # Unchanged first, so that one stray refusal teaches nothing.
                plainer = [request, *request.plainer(self._accepted)]
                smaller = list(request.smaller()) if lowers else []
                if entry := self._first_accepted(request, [request, *smaller, *plainer[1:]]):
                    return entry
                served = self._served(plainer, failure)
                if served == request and lowers:
                    break
                request, lowers = served, True
        except RequestError as in_transit:
            raise self._given_up(request, in_transit) from None
        raise failure

    def _first_accepted(self, refused: Request, forms: Iterable[Request]) -> Entry | None:
        for form in forms:
            try:
                entry = self._sent(form)
            except RequestError as error:
                if error.transient:
                    raise
                continue
            if form.limit < refused.limit:
                length = len(form.prompt)
                self._lowered[form.limit] = min(length, self._lowered.get(form.limit, length))
            return entry
        return None

    def _served(self, forms: Iterable[Request], failure: RequestError) -> Request:
        """The first form whose control is answered. If there is none, the run stops."""
        for form in forms:
            try:
                self._probe(form.control())
            except RequestError as error:
                if error.transient:
                    raise RequestError(str(failure), transient=True) from None
            else:
                return form
        raise self._endpoint.out_of_order(failure)

    def _despite(self, request: Request, failure: RequestError) -> Entry:
        """Some servers refuse `n` with a status that means a fault of their own."""
        is_untried = request.parameters().get("n", 1) > self._accepted.get("n", 1)
        if is_untried and failure.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            with suppress(RequestError):
                return self._sent(replace(request, without=request.without | {"n"}))
        raise self._given_up(request, failure)

    def _given_up(self, request: Request, failure: RequestError) -> RequestError:
        return self._endpoint.settled(failure, lambda: self._probe(request.control()))
