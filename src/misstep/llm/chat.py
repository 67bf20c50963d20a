"""The one client for language models, on any server with OpenAI's routes."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf
from secrets import token_hex
from threading import Semaphore
from typing import Any, NamedTuple, Self

from misstep.errors import InputError
from misstep.llm import keys
from misstep.llm.endpoint import Endpoint, split_address
from misstep.llm.entries import Entry, entry_of
from misstep.llm.extra_body import extra_body_of, has_a_key, secrets_in
from misstep.llm.failures import PostponedError, RequestError
from misstep.llm.meter import Meter
from misstep.llm.negotiation import Negotiator
from misstep.llm.options import Connection
from misstep.llm.plan import Planned
from misstep.llm.prices import Price
from misstep.llm.replies import Replies
from misstep.llm.request import Request
from misstep.llm.reuse import OtherReplies
from misstep.llm.samples import Samples, Wanted
from misstep.llm.sampling import Sampling
from misstep.llm.server_checks import PromptCounts, Variety, require_logprobs
from misstep.llm.store import ReplyStore
from misstep.runs.identity import IF_CUT_OFF
from misstep.runs.migrate import with_limit
from misstep.support import jsonl
from misstep.support.secrets import described_body

_CONCURRENCY = 16
_KEY_LENGTH = 24
_SLOWEST = 16
"""Tokens a second. A reply that times out is paid for, and asked for again."""


class Asker(NamedTuple):
    """Who asks a model, and where the replies are kept."""

    store: ReplyStore
    rows: Sequence[object] = ()
    """The names that an earlier release may have given the row, in keeping replies for it."""
    draw: object = 0
    """Identical requests share their replies, unless this differs."""


class LanguageModel:
    """Safe to share among threads."""

    def __init__(self, target: str, connection: Connection) -> None:
        """`target` is NAME or NAME@URL."""
        self.name, url = split_address(target, connection.base_url)
        self.spec, self.options = f"openai:{self.name}", connection
        url = url or keys.default_url()
        key = None if connection.sends_nothing else _key_for(url, connection)
        self._lacks_key = url == keys.OPENAI_URL and not key
        if not (connection.sends_nothing or connection.replies):
            self._require_key()
        self._concurrency = connection.concurrency or _CONCURRENCY
        if re.fullmatch(r"\w+://[^/?]+/?", url):
            url = f"{url.rstrip('/')}/v1"
        self._extra_body = extra_body_of(connection.extra_body)
        if connection.requests and has_a_key(self._extra_body):
            raise InputError("`extra_body` seems to hold a key, which `requests` would write out.")
        self.endpoint = Endpoint(
            url, key, keys.OPENAI_KEY, connection.seconds, secrets_in(self._extra_body)
        )
        self.meter = Meter(self.name, Price(self.name, url, connection.price), connection.max_cost)
        given = connection.replies or []
        self.others = OtherReplies(given if isinstance(given, list) else [given])
        self._connections = Semaphore(self._concurrency)
        self._gives_endings: bool | None = None
        self._negotiator = Negotiator(
            self.endpoint, self._send, partial(self._send, is_control=True)
        )
        self._variety, self._prompt_counts = Variety(), PromptCounts()

    @classmethod
    def from_spec(cls, spec: str, connection: Connection) -> Self:
        kind, _, target = spec.partition(":")
        if kind != "openai" or not target:
            raise InputError(f'This needs a language model, named as openai:NAME, not "{spec}".')
        return cls(target, connection)

    def _require_key(self) -> None:
        if self._lacks_key:
            rest = "Some requests have no reply yet. " if self.options.replies else ""
            raise InputError(
                f"{rest}Set {keys.OPENAI_KEY}, or name another server with `base_url`."
            )

    def concurrency(self, store: ReplyStore | None = None) -> int:
        """A rehearsal waits for nothing, and finds the requests in the order of the input."""
        return 1 if store is not None and self._is_postponed(store) else self._concurrency

    def _is_postponed(self, store: ReplyStore) -> bool:
        return store.plan is not None and (store.plan.sends_nothing or bool(self.options.batch))

    def identity(self, prompt: str, sampling: Sampling, **more: str) -> dict[str, str]:
        """What decides the replies of a run, where `prompt` names the prompt's fixed part."""
        identity = {"verifier": self.spec, "prompt": prompt, **more, "sampling": str(sampling)}
        if sampling.highest_limit > sampling.max_tokens:
            identity[IF_CUT_OFF] = f"max_tokens={sampling.highest_limit}"
        if self._extra_body:
            identity["extra-body"] = described_body(self._extra_body)
        return identity

    def chat(
        self,
        prompt: str,
        count: int,
        sampling: Sampling,
        asker: Asker,
        system: str = "",
        *,
        can_be_shortened: bool = False,
    ) -> Replies:
        """`count` replies to a user's message."""
        sampling = sampling if asker.store.asks_again else replace(sampling, if_cut_off=None)
        request = Request(prompt, system, count, sampling, sampling.max_tokens)
        return self._gather(replace(request, can_be_shortened=can_be_shortened), asker)

    def complete(
        self,
        prompt: str,
        count: int,
        sampling: Sampling,
        asker: Asker,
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
        return self._gather(request, asker, check)

    def _gather(
        self, request: Request, asker: Asker, check: Callable[[Entry], None] = lambda entry: None
    ) -> Replies:
        """Asks until there are enough, since many servers return one choice whatever `n` is."""
        key, store, samples = self._key(request, asker.draw), asker.store, Samples(request)
        if store.plan:
            store.plan.keys.add(key)
        with store.alone_with(key):
            stored = self._stored(key, request, asker, samples)
            while wanted := samples.wanted():
                if entry := next(stored, None):
                    self._negotiator.recall(entry["limit"])
                    if entry.get("batch"):
                        require_logprobs(request, entry)
                        check(entry)
                elif wanted.above and wanted.request.limit >= self.others.refused.get(key, inf):
                    samples.lower_the_ceiling(self.others.refused[key] // 2)
                    continue
                elif entry := self._asked(key, wanted, samples, store):
                    check(entry)
                    store.keep(key, self.priced(entry) | {"id": token_hex(6)})
                    if wanted.above:
                        samples.lower_the_ceiling(entry["limit"])
                else:
                    break
                samples.add(entry)
        replies = samples.replies()
        # A search's steps, which are seeded, often agree.
        if request.sampling.temperature and request.sampling.seed is None and not store.plan:
            self._variety.note(replies.items)
        return replies

    def _key(self, request: Request, draw: object) -> str:
        sampling = request.sampling
        settings = {name: float(value) for name, value in sampling.randomness().items()}
        demands = [sampling.seed, sampling.stop, sampling.logprobs, sampling.schema]
        asked = [self.name, request.content(), settings, demands, described_body(self._extra_body)]
        return jsonl.digest([*asked, draw], _KEY_LENGTH)

    def _stored(
        self, key: str, request: Request, asker: Asker, samples: Samples
    ) -> Iterator[Entry]:
        """The run's own entries, and then those of `--replies`, which it takes over."""
        store, sampling, bill = asker.store, request.sampling, self.meter.bill
        row_keys = [jsonl.digest([row, request.content()]) for row in asker.rows]
        for row_key in row_keys:
            while samples.missing and (entry := store.by_row.take(row_key)):
                yield with_limit(entry, min([request.limit, *store.earlier_limits]))

        def fits(entry: Entry) -> bool:
            """A greedy reply that has ended within the limit would be the same with it."""
            has_ended = not any(reply["cut_off"] for reply in entry["replies"])
            is_the_same = has_ended and not sampling.temperature
            written = is_the_same and entry["usage"]["completion_tokens"]
            return bool(min(entry["limit"], written or inf) <= sampling.highest_limit)

        yield from filter(fits, store.entries(key))
        row_keys = [] if asker.draw else row_keys
        others = self.others.entries(key, row_keys, self.identity("", sampling), request.limit)
        for entry in filter(fits, others):
            if store.keep(key, priced := self.priced(entry)):
                bill.add(bill.reused, priced["usage"], priced.get("dollars"))
                yield priced

    def _asked(self, key: str, wanted: Wanted, samples: Samples, store: ReplyStore) -> Entry | None:
        """None if the server takes no higher limit than the one that has cut replies off."""
        if store.plan and self._is_postponed(store):
            store.plan.add(Planned(self, key, wanted, samples.received))
            if store.plan.is_dry and samples.missing and (again := samples.with_more_room()):
                store.plan.count(self, again.request)
            raise PostponedError(is_dry=store.plan.is_dry)
        if self.options.sends_nothing or (self.options.batch and store.given_up is None):
            raise InputError(
                "dry_run, requests and batch need a run whose requests are known beforehand, such "
                "as that of check_many. A wrapper must hold the model as an attribute."
            )
        if reason := (store.given_up or {}).get(key):
            raise RequestError(reason, transient=True)
        self._require_key()
        request, above = wanted
        with self._connections:
            if above:
                return self._negotiator.above(above, request)
            return self._negotiator.answer(request)

    def priced(self, entry: Entry) -> Entry:
        dollars = self.meter.price.of(entry["usage"], in_batch=bool(entry.get("batch")))
        return entry if dollars is None else {"dollars": dollars} | entry

    def most_cost(self, request: Request) -> float | None:
        """For a request that is planned, and not sent."""
        in_batch = bool(self.options.batch or self.options.requests)
        return self.meter.most(self.body(request), in_batch=in_batch)

    def settled(self, wanted: Request) -> Request:
        """The form that the server takes, since a batch cannot negotiate it."""
        self._require_key()
        return self._negotiator.settled(wanted)

    def likeliest(self, wanted: Request) -> Request:
        """The form to write where nothing may be sent. OpenAI's newer models refuse max_tokens."""
        is_renamed = keys.is_official(self.endpoint.url) and wanted.system is not None
        return replace(wanted, without=frozenset({"max_tokens"} if is_renamed else ()))

    def body(self, request: Request) -> dict[str, Any]:
        body = {"model": self.name, **request.content(), **request.parameters()}
        return body | self._extra_body | request.demands()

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
            return entry_of(
                answer,
                request.limit,
                request.omitted(),
                may_be_empty=request.may_be_empty,
                needs_ending=bool(self._gives_endings),
            )

        body = self.body(request)
        timeout = self.options.timeout or max(self.options.seconds, request.limit / _SLOWEST)
        paying = partial(self.meter.paying, body)
        entry = self.endpoint.ask(
            request.path, body, read, is_control=is_control, through=paying, timeout=timeout
        )
        require_logprobs(request, entry)
        return entry


def _key_for(url: str, connection: Connection) -> str | None:
    key = connection.api_key or keys.named_key(url, connection.api_key_env or [])
    return key or (os.environ.get(keys.OPENAI_KEY) if keys.is_openais(url) else None)
