"""Requests to a model server: which failures are tried again, and which stop the run."""

import json
import random
import re
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from time import sleep, time
from typing import Any
from urllib.parse import urlsplit

import openai

from misstep.errors import InputError, ServerError

_ATTEMPTS = 8
_FIRST_WAIT = 0.25
_LONGEST_BACKOFF = 8
_JITTER = (0.75, 1)
_LONGEST_WAIT = 300.0
_FAILURES_IN_A_ROW = 10
_LONGEST_DETAIL = 400
_SHORTEST_SECRET = 8
_BAD_KEY = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_BAD_ADDRESS = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
_TOO_LONG = re.compile(r"context|too (?:long|large)|maximum \w+ length|input_tokens", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"model_not_found|(?:unknown|invalid|no such) model|is pinned to"
    r"|model.{0,200}(?:not found|does not exist)",
    re.IGNORECASE,
)


class RequestError(Exception):
    """One request failed. If that was in transit, a later run may succeed."""

    def __init__(self, message: str, *, transient: bool, parameter: str | None = None) -> None:
        super().__init__(message)
        self.transient = transient
        self.parameter = parameter


def split_address(target: str, base_url: str | None) -> tuple[str, str | None]:
    """NAME or NAME@URL → the name and the URL."""
    name, *address = re.split(r"@(?=https?://)", target, maxsplit=1)
    if address and base_url and address[0] != base_url:
        raise InputError("The server is named twice. Give NAME@URL or --base-url, not both.")
    return name, address[0] if address else base_url


class Endpoint:
    """Safe to share among threads."""

    def __init__(self, url: str, key: str | None, key_name: str, timeout: float = 600) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError("A server's URL looks like http://HOST:PORT or https://HOST/v1.")
        if parts.password or parts.query:
            raise InputError(f"Leave secrets and queries out of the URL. Set {key_name} for a key.")
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{key_name} holds characters that no key has.")
        self.url = url.rstrip("/")
        self._key_name = key_name
        self._client = openai.OpenAI(
            base_url=self.url, api_key=self._key or "none", max_retries=0, timeout=timeout
        )
        self._has_answered = False
        self._failures = 0

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        """The reply's JSON. Raises RequestError for this request alone, or ServerError."""
        content = json.dumps(body).encode()
        return self._request(path, partial(self._client.post, path, cast_to=str, content=content))

    def get(self, path: str) -> Any:
        return self._request(path, partial(self._client.get, path, cast_to=str))

    def _request(self, path: str, send: Callable[[], str]) -> Any:
        for attempt in range(_ATTEMPTS):
            wait = None
            try:
                text = send()
            except openai.APIStatusError as error:
                problem = self._temporary_problem(error, path)
                wait = _retry_after(error.response.headers)
            except openai.APIConnectionError as error:
                problem = self._redacted(f"the connection failed ({error.__cause__ or error})")
                if not self._has_answered and "Connect" in type(error.__cause__).__name__:
                    raise ServerError(f"{self.url}: {problem}. Check the URL and server.") from None
            else:
                self._has_answered, self._failures = True, 0
                return self._parsed(text, path)
            if attempt + 1 == _ATTEMPTS or (wait or 0) > _LONGEST_WAIT:
                break
            backoff = min(_FIRST_WAIT * 2**attempt, _LONGEST_BACKOFF)
            sleep(wait or backoff * random.uniform(*_JITTER))
        raise self.failed(problem)

    def _parsed(self, text: str, path: str) -> Any:
        try:
            return json.loads(self._redacted(text))
        except ValueError:
            raise ServerError(f"{self.url}{path} did not answer in JSON. Check the URL.") from None

    def _temporary_problem(self, error: openai.APIStatusError, path: str) -> str:
        """What went wrong, if trying again may help. Anything else is raised."""
        status, body = error.status_code, error.body
        detail = body
        if isinstance(body, dict):
            detail = body.get("message") or body.get("detail") or body
        quoted = self._redacted(str(detail))[:_LONGEST_DETAIL].rstrip(".")
        problem = f"the server answered {status}: {quoted}"
        if status in _BAD_KEY:
            raise ServerError(
                f"{self.url}: {problem}. Set {self._key_name} to a valid key."
            ) from None
        if status in _BAD_ADDRESS or _NO_MODEL.search(f"{error.code} {detail}"):
            advice = "Check the URL and the model's name."
            raise ServerError(f"{self.url}{path}: {problem}. {advice}") from None
        if status == HTTPStatus.PAYMENT_REQUIRED or error.code == "insufficient_quota":
            raise ServerError(f"{self.url}: {problem}.") from None
        # Older llama.cpp servers refuse n with a 500.
        refuses_n = "one completion choice" in problem
        if status in _BUSY or (status >= HTTPStatus.INTERNAL_SERVER_ERROR and not refuses_n):
            return problem
        raise RequestError(problem, transient=False, parameter=error.param) from None

    def failed(self, problem: str) -> RequestError:
        """Note a failure in transit. After many in a row, the run stops."""
        self._count_failure(problem)
        return RequestError(problem, transient=True)

    def refused(self, error: RequestError) -> None:
        """Note a refusal that the caller cannot mend. If all are refused, the run stops."""
        if not (error.transient or self._has_answered or _TOO_LONG.search(str(error))):
            self._count_failure(str(error))

    def _count_failure(self, problem: str) -> None:
        self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW:
            self._failures = 0
            raise ServerError(
                f"{self.url}: {_FAILURES_IN_A_ROW} requests in a row failed; {problem}."
            )

    def _redacted(self, text: str) -> str:
        # Local servers take stand-in keys such as "x", which are no secret and occur in any text.
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := headers.get("retry-after-ms", "")).replace(".", "", 1).isdecimal():
        return float(milliseconds) / 1000
    if (value := headers.get("retry-after", "")).replace(".", "", 1).isdecimal():
        return float(value)
    try:
        return max(parsedate_to_datetime(value).timestamp() - time(), 0)
    except ValueError:
        return None
