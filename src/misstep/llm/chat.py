"""The one client for language models, on any server with OpenAI's routes."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from misstep.errors import InputError, ServerError
from misstep.llm.connection import Connection
from misstep.llm.endpoint import Endpoint, RequestError, split_address
from misstep.llm.replies import Replies, Reply
from misstep.llm.reply_log import ReplyLog
from misstep.support import jsonl

_KEY = "OPENAI_API_KEY"
_CONCURRENCY = 16
_TIMEOUT_SECONDS = 600
_LONGEST_MESSAGE = 400
_SAMPLING = ("temperature", "top_p", "top_k")
_LIMITS = ("max_tokens", "max_completion_tokens")
_UNSUPPORTED = re.compile(
    r"unsupported|not supported|unknown|unrecognized|not permitted|unexpected", re.I
)
_ABOUT_N = re.compile(r"(?<![\w\\])n\b|choice|n_cmpl|candidate", re.IGNORECASE)


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float
    top_p: float | None = None
    top_k: int | None = None

    def __post_init__(self) -> None:
        if self.max_tokens < 1 or not self.temperature >= 0 or not 0 < (self.top_p or 1) <= 1:
            raise InputError("--max-tokens is from 1, --temperature from 0, and --top-p up to 1.")

    def but(self, **changes: Any) -> Self:
        """With the settings that the user gave."""
        return replace(
            self, **{name: value for name, value in changes.items() if value is not None}
        )

    def settings(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __str__(self) -> str:
        return ",".join(f"{name}={value:g}" for name, value in self.settings().items())


class LanguageModel:
    """Learns from refusals which parameters to leave out. Safe to share among threads."""

    def __init__(self, target: str, connection: Connection) -> None:
        """`target` is NAME or NAME@URL."""
        self.name, url = split_address(target, connection.base_url)
        self.spec = f"openai:{self.name}"
        url = url or os.environ.get("OPENAI_BASE_URL")
        key = connection.api_key or os.environ.get(_KEY)
        concurrency, timeout = connection.concurrency, connection.timeout
        if not url and not key:
            raise InputError(f"Set {_KEY}, or name another server with --base-url.")
        self.concurrency = _CONCURRENCY if concurrency is None else concurrency
        if self.concurrency < 1 or (timeout is not None and timeout <= 0):
            raise InputError("--concurrency and --timeout must be positive.")
        url = url or "https://api.openai.com/v1"
        if re.fullmatch(r"\w+://[^/?]+/?", url):
            url = f"{url.rstrip('/')}/v1"
        self._endpoint = Endpoint(url, key, _KEY, timeout or _TIMEOUT_SECONDS)
        self._refused: set[str] = set()

    @classmethod
    def from_spec(cls, spec: str, connection: Connection) -> Self:
        kind, _, target = spec.partition(":")
        if kind != "openai" or not target:
            raise InputError(f'This needs a language model, named as openai:NAME, not "{spec}".')
        return cls(target, connection)

    def identity(self, prompt: str, sampling: Sampling) -> dict[str, str]:
        """What decides the replies of a run, where `prompt` names the prompt's fixed part."""
        return {"verifier": self.spec, "prompt": prompt, "sampling": str(sampling)}

    def chat(
        self,
        prompt: str,
        count: int,
        sampling: Sampling,
        log: ReplyLog,
        job: object,
        system: str = "",
    ) -> Replies:
        """`count` replies to a user's message. `job` tells equal prompts of one run apart."""
        messages = [{"role": "system", "content": system}] if system else []
        messages.append({"role": "user", "content": prompt})
        return self._gather("/chat/completions", {"messages": messages}, count, sampling, log, job)

    def complete(
        self, prompt: str, count: int, sampling: Sampling, log: ReplyLog, job: object
    ) -> Replies:
        """`count` continuations of a text. A chat request would start a new turn instead."""
        return self._gather("/completions", {"prompt": prompt}, count, sampling, log, job)

    def _gather(
        self,
        path: str,
        content: dict[str, Any],
        count: int,
        sampling: Sampling,
        log: ReplyLog,
        job: object,
    ) -> Replies:
        """Asks until there are enough, since many servers return one choice whatever `n` is."""
        request = jsonl.digest([job, content])
        replies = Replies()
        while len(replies.items) < count:
            if (entry := log.take(request)) is None:
                entry = self._ask(path, content, count - len(replies.items), sampling)
                log.keep(request, entry)
            replies.items += [Reply(**reply) for reply in entry["replies"]]
            replies.usage.update(entry["usage"])
        del replies.items[count:]
        replies.usage["replies"] = count
        return replies

    def _ask(
        self, path: str, content: dict[str, Any], count: int, sampling: Sampling
    ) -> dict[str, Any]:
        has_room = True
        while True:
            wanted: dict[str, Any] = {**sampling.settings(), **({"n": count} if count > 1 else {})}
            if "max_tokens" in self._refused:
                wanted["max_completion_tokens"] = sampling.max_tokens
            body = {name: value for name, value in wanted.items() if name not in self._refused}
            if not has_room:
                # The server then allows what its context leaves.
                body |= {name: None for name in _LIMITS if name in body}
            try:
                answer = self._endpoint.post(path, {"model": self.name, **content, **body})
            except RequestError as error:
                culprit = None if error.transient else _culprit(error, body)
                if culprit in _LIMITS and has_room and not _UNSUPPORTED.search(str(error)):
                    has_room = False
                elif culprit and (has_room or culprit not in _LIMITS):
                    self._refused.add(culprit)
                else:
                    self._endpoint.refused(error)
                    raise
            else:
                return self._entry(answer, [n for n in _SAMPLING if n in wanted and n not in body])

    def _entry(self, answer: Any, left_out: list[str]) -> dict[str, Any]:
        try:
            replies = [asdict(Reply.from_choice(choice)) for choice in answer["choices"]]
            tokens = answer.get("usage") or {}
            usage = {
                name: int(tokens.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")
            }
        except (LookupError, TypeError, AttributeError, ValueError):
            replies = []
        if not replies:
            if isinstance(answer, dict) and (answer.get("error") or answer.get("choices") == []):
                problem = f"the server sent no reply: {answer.get('error') or 'no choices'}"
                raise self._endpoint.failed(problem[:_LONGEST_MESSAGE])
            raise ServerError(
                f"{self._endpoint.url} does not answer as OpenAI's API does. Check the URL."
            )
        return {
            "replies": replies,
            "usage": usage | {f"without_{n}": len(replies) for n in left_out},
        }


def _culprit(error: RequestError, body: Mapping[str, Any]) -> str | None:
    """The parameter that a refusal is about."""
    if error.parameter in body:
        return error.parameter
    message = str(error)
    named = [name for name in (*_LIMITS, *_SAMPLING) if name in body and name in message]
    if "max_tokens" in body and "in the completion" in message:
        named.append("max_tokens")
    if "n" in body and _ABOUT_N.search(message):
        named.append("n")
    return named[0] if named else None
