"""The checks of a language model's server."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from misstep.diagnosis.results import Outcome
from misstep.errors import ServerError
from misstep.llm.chat import Asker, LanguageModel
from misstep.llm.failures import RequestError
from misstep.llm.replies import Replies
from misstep.llm.sampling import Sampling
from misstep.llm.store import ReplyStore
from misstep.verifiers.base import BaseVerifier

KEY = "key"

_SHORT = Sampling(16, temperature=0)
_ROOM = 4_096
_QUESTION = "Is 17 a prime number? Answer Yes or No."
_WORDS = 5_000
"""More tokens than a local server takes by default, and as many as a long solution has."""
_SAMPLES = 4


def checks(verifier: BaseVerifier, model: LanguageModel) -> list[tuple[str, Callable[[], Outcome]]]:
    identity = verifier.identity()
    is_needed = identity.get("reading") == "logprobs" or identity["verifier"].startswith("genprm:")
    return [
        (KEY, partial(_key, model)),
        ("context", partial(_context, model)),
        ("log-probabilities", partial(_logprobs, model, is_needed)),
        ("sampling", partial(_sampling, model)),
    ]


def _ask(model: LanguageModel, prompt: str, sampling: Sampling, count: int = 1) -> Replies:
    """A reasoning model may refuse a limit that its hidden reasoning does not fit in."""
    try:
        return model.chat(prompt, count, sampling, Asker(ReplyStore()))
    except (RequestError, ServerError) as error:
        if sampling.logprobs or not re.search(r"max_\w*tokens|output limit", str(error)):
            raise
        return model.chat(prompt, count, replace(sampling, max_tokens=_ROOM), Asker(ReplyStore()))


def _key(model: LanguageModel) -> Outcome:
    _ask(model, _QUESTION, _SHORT)
    return True, "the server answers"


def _context(model: LanguageModel) -> Outcome:
    """Some servers cut a long prompt without a word. Each word is at least one token."""
    try:
        replies = _ask(model, "one two three four five " * (_WORDS // 5) + _QUESTION, _SHORT)
    except RequestError as error:
        if error.transient:
            raise
        return None, f"{_WORDS:,} words are refused, so long texts need `long='window'` ({error})"
    if not (counted := replies.usage.counts["prompt_tokens"]):
        return None, "the server counts no tokens, so it may cut a long prompt unnoticed"
    if counted < _WORDS:
        return False, f"the server cuts {_WORDS:,} words to {counted:,} tokens. Raise its context."
    return True, f"the server reads a prompt of {counted:,} tokens whole"


def _logprobs(model: LanguageModel, is_needed: bool) -> Outcome:
    try:
        [reply] = _ask(model, _QUESTION, Sampling(1, temperature=0, logprobs=20)).items
        rivals = len(reply.places[0][1])
    except (RequestError, ServerError):
        rivals = 0
    if rivals > 1:
        return True, f"the server lists a token's {rivals} likeliest choices"
    if is_needed:
        return False, "the server gives none, and this verifier needs them"
    return None, "the server gives none, so `protocol='logprobs'` cannot be used"


def _sampling(model: LanguageModel) -> Outcome:
    prompt = "Begin a story about a random animal in a random place."
    texts = {reply.whole for reply in _ask(model, prompt, Sampling(48, 1), _SAMPLES).items}
    if not any(map(str.strip, texts)):
        return None, "the replies ended within hidden reasoning, so they cannot be compared"
    if len(texts) > 1:
        return True, f"{_SAMPLES} samples at temperature 1 are {len(texts)} different texts"
    return False, (
        f"{_SAMPLES} samples at temperature 1 are identical, so votes and pools would hold "
        "one reply many times. `extra_body` can pass the server's own option for sampling."
    )
