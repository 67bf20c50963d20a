"""The one client for language models, on any server with OpenAI's routes."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Semaphore
from typing import Any, Self

from misstep.errors import InputError
from misstep.llm import keys
from misstep.llm.endpoint import Endpoint, split_address
from misstep.llm.extra_body import extra_body_of, secrets_in
from misstep.llm.failures import RequestError, UnusableError
from misstep.llm.negotiation import Entry, Negotiator
from misstep.llm.options import Connection
from misstep.llm.replies import Replies, Reply
from misstep.llm.request import Request
from misstep.llm.sampling import Sampling
from misstep.llm.server_checks import PromptCounts, Variety
from misstep.runs.reply_log import ReplyLog
from misstep.support import jsonl
from misstep.support.secrets import described_body
from misstep.usage import Usage

_CONCURRENCY = 16


class LanguageModel:
    """Safe to share among threads."""

    def __init__(self, target: str, connection: Connection) -> None:
        """`target` is NAME or NAME@URL."""
        self.name, url = split_address(target, connection.base_url)
        self.spec = f"openai:{self.name}"
        url = url or keys.default_url()
        key = connection.api_key or keys.named_key(url, connection.api_key_env or [])
        key = key or (os.environ.get(keys.OPENAI_KEY) if keys.is_openais(url) else None)
        if url == keys.OPENAI_URL and not key:
            raise InputError(f"Set {keys.OPENAI_KEY}, or name another server with --base-url.")
        self.concurrency = connection.concurrency or _CONCURRENCY
        if re.fullmatch(r"\w+://[^/?]+/?", url):
            url = f"{url.rstrip('/')}/v1"
        self._extra_body = extra_body_of(connection.extra_body)
        self._endpoint = Endpoint(
            url, key, keys.OPENAI_KEY, connection.seconds, secrets_in(self._extra_body)
        )
        self._connections = Semaphore(self.concurrency)
        self._gives_endings: bool | None = None
        self._negotiator = Negotiator(
            self._endpoint, self._send, partial(self._send, is_control=True)
        )
        self._variety, self._prompt_counts = Variety(), PromptCounts()

    @classmethod
    def from_spec(cls, spec: str, connection: Connection) -> Self:
        kind, _, target = spec.partition(":")
        if kind != "openai" or not target:
            raise InputError(f'This needs a language model, named as openai:NAME, not "{spec}".')
        return cls(target, connection)

    def identity(self, prompt: str, sampling: Sampling, **more: str) -> dict[str, str]:
        """What decides the replies of a run, where `prompt` names the prompt's fixed part."""
        extra = {"extra-body": described_body(self._extra_body)} if self._extra_body else {}
        return {"verifier": self.spec, "prompt": prompt, **more, "sampling": str(sampling), **extra}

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
        return self._gather(Request(prompt, system, count, sampling, sampling.max_tokens), log, job)

    def complete(
        self,
        prompt: str,
        count: int,
        sampling: Sampling,
        log: ReplyLog,
        job: object,
        *,
        tokens: int | None = None,
        may_end: bool,
        only_warns: bool = False,
    ) -> Replies:
        """`count` continuations of a text. A chat request would start a new turn instead.

        The prompt has so many `tokens`, if that is known. If it `may_end` as it is, a continuation
        may be empty. With `only_warns`, a server that counts other tokens is used nonetheless.
        """

        def check(entry: Entry) -> None:
            if tokens is not None:
                verify = self._prompt_counts.warn if only_warns else self._prompt_counts.check
                verify(prompt, tokens, entry["usage"]["prompt_tokens"], entry.get("choices", 1))

        request = Request(prompt, None, count, sampling, sampling.max_tokens, may_be_empty=may_end)
        return self._gather(request, log, job, check)

    def _gather(
        self,
        request: Request,
        log: ReplyLog,
        job: object,
        check: Callable[[Entry], None] = lambda entry: None,
    ) -> Replies:
        """Asks until there are enough, since many servers return one choice whatever `n` is."""
        key = jsonl.digest([job, request.content()])
        replies, turn = Replies(), 0
        while len(replies.items) < request.count:
            asked = request.for_the_rest(len(replies.items))
            if (entry := log.take(key)) is None:
                with self._connections:
                    entry = self._negotiator.answer(asked)
                check(entry)
                log.keep(key, entry)
            else:
                self._negotiator.recall(
                    min([asked.limit, *Usage.from_dict(entry["usage"]).lowered])
                )
            if longer := self._with_more_room(asked, entry):
                check(longer)
                log.keep(key, (entry := longer) | {"replaces": turn})
            turn += 1
            # An older folder may have kept an empty one.
            stored = [Reply(**reply) for reply in entry["replies"]]
            if request.system is not None:
                stored = [Reply.from_text(r.text, r.reasoning, r.cut_off) for r in stored]
            replies.items += [each for each in stored if request.may_be_empty or not each.is_empty]
            replies.usage.add(entry["usage"])
        if surplus := len(replies.items) - request.count:
            replies.usage.counts["unused_replies"] = surplus
        del replies.items[request.count :]
        replies.usage.counts["replies"] = request.count
        # A search's steps, which are seeded, often agree.
        if request.sampling.temperature and request.sampling.seed is None:
            self._variety.note(replies.items)
        return replies

    def _with_more_room(self, request: Request, entry: Entry) -> Entry | None:
        """A limit may have been lowered for another prompt, or for a cause that has passed."""
        limits = Usage.from_dict(entry["usage"]).lowered
        is_cut_off = any(reply["cut_off"] for reply in entry["replies"])
        return self._negotiator.above(max(limits), request) if limits and is_cut_off else None

    def _send(self, request: Request, *, is_control: bool = False) -> Entry:
        def read(answer: Any) -> Entry:
            choices = answer["choices"] or []
            if any(choice.get("finish_reason") for choice in choices):
                self._gives_endings = True
            elif is_control and choices and not self._gives_endings:
                self._gives_endings = False
            elif self._gives_endings is None and any("finish_reason" in each for each in choices):
                # Either this reply broke off, or this server never says why one ends.
                with suppress(RequestError):
                    self._send(request.control(), is_control=True)
            return _entry(request, answer, needs_ending=bool(self._gives_endings))

        body = {"model": self.name, **request.content(), **request.parameters()}
        body |= self._extra_body | request.sampling.demands()
        return self._endpoint.ask(request.path, body, read, is_control=is_control)


def _entry(request: Request, answer: Any, *, needs_ending: bool) -> Entry:
    """The replies that ended normally, as a run folder keeps them."""
    replies, fault = [], UnusableError("the server sent no reply")
    for choice in answer["choices"] or []:
        try:
            reply = Reply.from_choice(choice, needs_ending=needs_ending)
            if reply.is_empty and not request.may_be_empty:
                raise UnusableError("the reply is empty")
            replies.append(reply.to_dict())
        except UnusableError as error:
            fault = error
    if not replies:
        raise fault
    tokens = answer.get("usage") or {}
    usage = {name: int(tokens.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")}
    # Some servers count a model's thinking only in the total.
    written = int(tokens.get("total_tokens") or 0) - usage["prompt_tokens"]
    usage["completion_tokens"] = max(
        usage["completion_tokens"], written if usage["prompt_tokens"] else 0
    )
    usage |= request.concessions(len(replies)).to_dict()
    return {"replies": replies, "choices": len(answer["choices"]), "usage": usage}
