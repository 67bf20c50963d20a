"""Requests to a model server: what kind each failure is, and which failures stop the run.

Servers word their errors as they like. So whether a failure concerns one request is settled by a
control: a tiny, harmless request, which any server that is in order will answer.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from http import HTTPStatus
from operator import call
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from misstep.errors import InputError, ServerError
from misstep.llm.failures import Cause, ForeignError, ReportedError, RequestError, UnusableError
from misstep.llm.keys import ADVICE, is_openais
from misstep.llm.retries import RetryPolicy, retry_after
from misstep.support.secrets import without_credentials

T = TypeVar("T")
Control = Callable[[], object]
"""Sends the control, and raises RequestError if that fails."""

_FAILURES_IN_A_ROW = 10
_LONGEST_DETAIL = 400
_SHORTEST_SECRET = 8
_PLAIN_HEADERS = frozenset(
    "accept accept-encoding authorization connection content-length content-type host "
    "user-agent".split()
)
_BAD_ADDRESS = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT)
_LOST_BY_A_GATEWAY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT, 524)


def split_address(target: str, base_url: str | None) -> tuple[str, str | None]:
    """NAME or NAME@URL → the name and the URL."""
    name, *address = re.split(r"@(?=https?://)", target, maxsplit=1)
    if address and base_url and address[0] != base_url:
        raise InputError("The server is named twice. Give NAME@URL or `base_url`, not both.")
    return name, address[0] if address else base_url


class Endpoint:
    """A server's URL and key, through which requests are sent. Safe to share among threads."""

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
        hooks = [] if is_openais(url) else [self._without_openais_headers]
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            max_retries=0,
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(event_hooks={"request": hooks}),
        )
        self._retries = RetryPolicy()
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
        only_once: bool = False,
        timeout: float | None = None,
        through: Callable[[Callable[[], str]], str] = call,
    ) -> T:
        """What `read` makes of the answer's JSON. Without a body, the request is a GET.

        The request is retried after a transient failure, and if `read` raises UnusableError or
        the errors of a wrong shape. Raises RequestError, for `settled` to judge, or ServerError.
        Each attempt is made `through` a function, which is given the one that sends it.
        """

        def send() -> T:
            text = through(partial(self._text, path, body, timeout))
            try:
                result = _read(text, read)
            except UnusableError as error:
                raise self._unusable(error, path, is_trivial=is_control or body is None) from None
            self._was_understood, self._failures = True, 0
            return result

        return send() if only_once else self._retried(send, hastily=is_control)

    def upload(self, content: bytes) -> str:
        """Sends a batch's input file, and returns its id."""
        create = partial(
            self._client.files.create, file=("misstep.jsonl", content), purpose="batch"
        )
        if not (id := getattr(self._retried(lambda: self._sent("/files", create)), "id", None)):
            raise RequestError("the answer to an upload names no file", transient=False)
        return str(id)

    def download(self, file: str) -> str:
        return self._retried(lambda: self._text(f"/files/{file}/content", None))

    def _retried(self, send: Callable[[], T], *, hastily: bool = False) -> T:
        try:
            return self._retries.run(send, hastily=hastily)
        except RequestError as error:
            if error.cause is Cause.NEVER_REACHED:
                raise ServerError(f"{self.url}: {error}. Check the URL and server.") from None
            raise

    def _text(self, path: str, body: Mapping[str, Any] | None, timeout: float | None = None) -> str:
        if body is None:
            return self._sent(path, lambda: self._client.get(path, cast_to=str))
        content = json.dumps(body).encode()
        options: openai.RequestOptions = {"timeout": timeout} if timeout else {}
        return self._sent(
            path, lambda: self._client.post(path, cast_to=str, content=content, options=options)
        )

    def _sent(self, path: str, send: Callable[[], T]) -> T:
        """Sends the request once. The library's errors may quote the key, so none is passed on."""
        try:
            result = send()
        except openai.APIStatusError as error:
            raise self._failure(error, path) from None
        except openai.APIConnectionError as error:
            problem = self.redacted(f"the connection failed ({error.__cause__ or error})")
            is_new = self._retries.answered_at is None
            was_sent = "Connect" not in type(error.__cause__).__name__
            cause = Cause.NEVER_REACHED if is_new and not was_sent else Cause.OUTAGE
            raise RequestError(
                problem, transient=True, cause=cause, may_be_billed=was_sent
            ) from None
        self._retries.note_answer()
        return result

    def _unusable(self, error: UnusableError, path: str, *, is_trivial: bool) -> Exception:
        """The run stops if the server has never made sense, not even for a trivial request."""
        problem = self.redacted(str(error))[:_LONGEST_DETAIL]
        self._was_understood |= not isinstance(error, ForeignError)
        if is_trivial and not self._was_understood:
            return ServerError(f"{self.url}{path}: {problem}. Check the URL, and what it serves.")
        status = HTTPStatus.OK if isinstance(error, ReportedError) else None
        return RequestError(problem, transient=True, status=status, cause=Cause.UNUSABLE)

    def _failure(self, error: openai.APIStatusError, path: str) -> Exception:
        """A RequestError, or a ServerError if the status cannot concern one request alone."""
        status, detail = error.status_code, error.body
        if isinstance(detail, dict):
            detail = detail.get("message") or detail.get("detail") or detail
        quoted = self.redacted(str(detail))[:_LONGEST_DETAIL].rstrip(".")
        problem = f"the server answered {status}: {quoted}"
        if status == HTTPStatus.UNAUTHORIZED:
            return ServerError(f"{self.url}: {problem}. {self._advice_on_the_key()}")
        if status in _BAD_ADDRESS:
            return ServerError(f"{self.url}{path}: {problem}. Check the URL and the model's name.")
        if status == HTTPStatus.PAYMENT_REQUIRED or error.code == "insufficient_quota":
            return ServerError(f"{self.url}: {problem}.")
        headers, cause = error.response.headers, None
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            if transient := not _can_never_fit(error.response.text):
                cause = Cause.RATE_LIMIT
        elif transient := status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            cause = None if headers.get("x-should-retry") == "false" else Cause.OUTAGE
        return RequestError(
            problem,
            transient=transient,
            status=status,
            cause=cause,
            wait=retry_after(headers),
            may_be_billed=status in _LOST_BY_A_GATEWAY,
        )

    def _advice_on_the_key(self) -> str:
        if self._key:
            return f"Check the key, which is {self._key_name} or what `api_key_env` names."
        return f"No key was sent, since {self._key_name} does not go to just any server. {ADVICE}"

    def settled(self, error: RequestError, control: Control) -> RequestError:
        """The error with which one request is given up. If all would fail, the run stops."""
        self._failures += 1
        is_lasting = not error.transient or error.status == HTTPStatus.TOO_MANY_REQUESTS
        is_frequent = self._failures >= _FAILURES_IN_A_ROW
        may_be_another_service = self._retries.answered_at is not None and not self._was_understood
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

    def redacted(self, text: str) -> str:
        """For an error's message. A model's reply is never changed."""
        text = without_credentials(text)
        for secret in self._secrets:
            text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
        return text


def _can_never_fit(said: str) -> bool:
    """Whether a 429 says that this one request is over the quota, so that waiting cannot help."""
    sizes = re.search(r"Limit:? (\d{1,15}) Requested:? (\d{1,15})", said.replace(",", ""))
    return "too large" in said.lower() or bool(sizes and int(sizes[2]) > int(sizes[1]))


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
