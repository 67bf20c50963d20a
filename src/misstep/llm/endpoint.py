"""Requests to a model server: which failures are tried again, and which stop the run.

Servers word their errors as they like. So whether a failure concerns one request is settled by a
control: a tiny, harmless request, which any server that is in order will answer.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from http import HTTPStatus
from time import monotonic, sleep
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from misstep.errors import InputError, ServerError
from misstep.llm.failures import ForeignError, ReportedError, RequestError, UnusableError
from misstep.llm.keys import ADVICE, is_openais
from misstep.support.secrets import without_credentials

T = TypeVar("T")
Control = Callable[[], object]
"""Sends the control, and raises RequestError if that fails."""

_RETRIES = 6
"""The library's, which back off for about 20 s in all, or for as long as the server says."""
_UNUSABLE_WAITS = (0, 0.25, 1)
_QUOTA_SECONDS = 90
_QUOTA_WAIT = 5.0
_LONGEST_WAIT = 300
_FAILURES_IN_A_ROW = 10
_LONGEST_DETAIL = 400
_SHORTEST_SECRET = 8
_PLAIN_HEADERS = frozenset(
    "accept accept-encoding authorization connection content-length content-type host "
    "user-agent".split()
)
_BAD_ADDRESS = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)


def split_address(target: str, base_url: str | None) -> tuple[str, str | None]:
    """NAME or NAME@URL → the name and the URL."""
    name, *address = re.split(r"@(?=https?://)", target, maxsplit=1)
    if address and base_url and address[0] != base_url:
        raise InputError("The server is named twice. Give NAME@URL or --base-url, not both.")
    return name, address[0] if address else base_url


class Endpoint:
    """Safe to share among threads."""

    def __init__(
        self,
        url: str,
        key: str | None,
        key_name: str,
        timeout: float = 600,
        more_secrets: Iterable[str] = (),
    ) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError("A server's URL looks like http://HOST:PORT or https://HOST/v1.")
        if "api-version=" in parts.query:
            raise InputError(
                "Use Azure's route that needs no api-version: "
                f"{parts.scheme}://{parts.hostname}/openai/v1, with the deployment as the model."
            )
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise InputError(f"Leave the user, password and query out of the URL. {ADVICE}")
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The server's key holds characters that no key has.")
        # Local servers take stand-in keys such as "x", which are no secret and occur in any text.
        self._secrets = [s for s in (self._key, *more_secrets) if len(s) >= _SHORTEST_SECRET]
        self.url = url.rstrip("/")
        self._key_name = key_name
        hooks: dict[str, list[Callable[..., Any]]] = {
            "request": [] if is_openais(url) else [self._without_openais_headers],
            "response": [_no_retry_if_too_large],
        }
        self._patient = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            max_retries=_RETRIES,
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(event_hooks=hooks),
        )
        self._hasty = self._patient.with_options(max_retries=1)
        self._answered_at: float | None = None
        self._was_understood = False
        self._failures = 0

    def _without_openais_headers(self, request: Any) -> None:
        """The library adds headers from variables such as OPENAI_ORG_ID, whatever the server."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if "authorization" in request.headers:
            request.headers["authorization"] = f"Bearer {self._key or 'none'}"

    def ask(
        self,
        path: str,
        body: Mapping[str, Any] | None,
        read: Callable[[Any], T],
        *,
        is_control: bool = False,
    ) -> T:
        """What `read` makes of the answer's JSON. Without a body, the request is a GET.

        It is sent again if `read` raises UnusableError, or the errors of a wrong shape. A failure
        is a RequestError, for `settled` to judge, or a ServerError.
        """
        for wait in (*_UNUSABLE_WAITS, None):
            text = self._text(path, body, is_control)
            try:
                result = _read(text, read)
            except UnusableError as error:
                problem = self._redacted(str(error))[:_LONGEST_DETAIL]
                status = HTTPStatus.OK if isinstance(error, ReportedError) else None
                self._was_understood |= not isinstance(error, ForeignError)
                if not self._was_understood and (is_control or body is None):
                    advice = "Check the URL, and what it serves."
                    raise ServerError(f"{self.url}{path}: {problem}. {advice}") from None
                sleep(wait or 0)
            else:
                self._was_understood, self._failures = True, 0
                return result
        raise RequestError(problem, transient=True, status=status)

    def _text(self, path: str, body: Mapping[str, Any] | None, is_control: bool) -> str:
        client = self._hasty if is_control or self._answered_at is None else self._patient
        content, began = json.dumps(body).encode(), monotonic()
        while True:
            try:
                text = (
                    client.get(path, cast_to=str)
                    if body is None
                    else client.post(path, cast_to=str, content=content)
                )
            except openai.APIStatusError as error:
                failure = self._failure(error, path)
                wait = _retry_after(error.response.headers)
            except openai.APIConnectionError as error:
                problem = self._redacted(f"the connection failed ({error.__cause__ or error})")
                if self._answered_at is None and "Connect" in type(error.__cause__).__name__:
                    raise ServerError(f"{self.url}: {problem}. Check the URL and server.") from None
                failure, wait = RequestError(problem, transient=True), None
            else:
                self._answered_at = monotonic()
                return text
            if is_control or not failure.transient:
                raise failure
            if failure.status == HTTPStatus.TOO_MANY_REQUESTS:
                if not self._may_get_a_turn(began) or (wait or 0) > _LONGEST_WAIT:
                    raise failure
                sleep(wait or _QUOTA_WAIT)
            elif client is self._patient:
                raise failure
            client = self._patient

    def _may_get_a_turn(self, began: float) -> bool:
        """A quota may be counted by the minute, and other requests may be first to use it."""
        now, latest = monotonic(), max(began, self._answered_at or began)
        return now - latest < _QUOTA_SECONDS and now - began < _LONGEST_WAIT

    def _failure(self, error: openai.APIStatusError, path: str) -> RequestError:
        """What cannot concern one request alone is raised."""
        status, detail = error.status_code, error.body
        if isinstance(detail, dict):
            detail = detail.get("message") or detail.get("detail") or detail
        quoted = self._redacted(str(detail))[:_LONGEST_DETAIL].rstrip(".")
        problem = f"the server answered {status}: {quoted}"
        if status == HTTPStatus.UNAUTHORIZED:
            raise ServerError(f"{self.url}: {problem}. {self._advice_on_the_key()}") from None
        if status in _BAD_ADDRESS:
            advice = "Check the URL and the model's name."
            raise ServerError(f"{self.url}{path}: {problem}. {advice}") from None
        if status == HTTPStatus.PAYMENT_REQUIRED or error.code == "insufficient_quota":
            raise ServerError(f"{self.url}: {problem}.") from None
        is_passing = status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR
        is_passing = is_passing and not _can_never_fit(error.response)
        return RequestError(problem, transient=is_passing, status=status)

    def _advice_on_the_key(self) -> str:
        if self._key:
            return f"Check the key, which is {self._key_name} or what --api-key-env names."
        return f"No key was sent, since {self._key_name} does not go to just any server. {ADVICE}"

    def settled(self, error: RequestError, control: Control) -> RequestError:
        """The error with which one request is given up. If all would fail, the run stops."""
        self._failures += 1
        is_lasting = not error.transient or error.status == HTTPStatus.TOO_MANY_REQUESTS
        is_frequent = self._failures >= _FAILURES_IN_A_ROW
        may_be_another_service = self._answered_at is not None and not self._was_understood
        if not (is_lasting or is_frequent or may_be_another_service):
            return error
        try:
            control()
        except RequestError as again:
            if is_frequent or not again.transient or again.status == error.status:
                self._failures = 0
                raise self.out_of_order(error) from None
            return RequestError(str(error), transient=True)
        return error

    def out_of_order(self, error: RequestError) -> ServerError:
        return ServerError(
            f"{self.url}: {error}. It fails on any request, so check the server, the credit, "
            "the key and the model's name."
        )

    def _redacted(self, text: str) -> str:
        """For an error's message. A model's reply is never changed."""
        text = without_credentials(text)
        for secret in self._secrets:
            text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
        return text


def _can_never_fit(response: Any) -> bool:
    """Whether a 429 says that this one request is over the quota, so that waiting cannot help."""
    if response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
        return False
    said = response.read().decode(errors="replace")
    sizes = re.search(r"Limit:? (\d{1,15}) Requested:? (\d{1,15})", said.replace(",", ""))
    return "too large" in said.lower() or bool(sizes and int(sizes[2]) > int(sizes[1]))


def _no_retry_if_too_large(response: Any) -> None:
    if _can_never_fit(response):
        response.headers["x-should-retry"] = "false"


def _read(text: str, read: Callable[[Any], T]) -> T:
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        raise ForeignError("the answer is not JSON") from None
    if isinstance(answer, dict) and answer.get("error"):
        raise ReportedError(f"the server sent an error: {answer['error']}")
    try:
        return read(answer)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        fault = f"{type(error).__name__}: {error}"
        raise ForeignError(f"the answer has another shape than expected ({fault})") from None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = headers.get("retry-after", "")
    return float(seconds) if seconds.replace(".", "", 1).isdecimal() else None
