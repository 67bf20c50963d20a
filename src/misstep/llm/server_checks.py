"""Signs, in answers that look normal, that a server does not do what it was asked."""

import re
import warnings
from collections.abc import Sequence
from threading import Lock

from misstep.errors import ServerError
from misstep.llm.entries import Entry
from misstep.llm.failures import RequestError
from misstep.llm.replies import Reply
from misstep.llm.request import Request

NEEDS_LOGPROBS = (
    "`protocol='logprobs'` needs a server and a model that give log-probabilities, as most "
    "reasoning models do not. `protocol='explain'` works without them."
)

_FEWEST_IDENTICAL = 3
_IDENTICAL_PER_VARIED = 4
# A server's tokenizer may add a BOS, or split rare characters in its own way.
_SLACK_TOKENS, _SLACK_SHARE, _SLACK_SHARE_IN_ASCII = 3, 0.01, 0.001
# SmolLM2's own rules, which llama.cpp follows, make one token of these, and transformers two.
_SPACES_BEFORE_A_DIGIT = re.compile(r"\s\s\d")


def require_logprobs(request: Request, entry: Entry) -> None:
    """Some servers ignore the wish for them. GenPRM, which continues texts, checks its own."""
    is_wanted = request.sampling.logprobs and request.system is not None
    if is_wanted and not any(reply.get("places") for reply in entry["replies"]):
        raise ServerError(f"The server's reply has no log-probabilities. {NEEDS_LOGPROBS}")


class Variety:
    """Warns, once, of a server that stays greedy at any temperature."""

    def __init__(self) -> None:
        self._identical = self._varied = 0
        self._has_warned = False
        self._lock = Lock()

    def note(self, samples: Sequence[Reply]) -> None:
        if len(samples) < 2 or not any(reply.text.strip() for reply in samples):
            return
        with self._lock:
            is_varied = len(set(samples)) > 1
            self._varied += is_varied
            self._identical += not is_varied
            enough = max(_FEWEST_IDENTICAL, _IDENTICAL_PER_VARIED * self._varied)
            if self._identical < enough or self._has_warned:
                return
            self._has_warned = True
        warnings.warn(
            f"For {enough} prompts, all samples were identical. The server may stay greedy at any "
            "temperature; `extra_body` can pass its own option for sampling.",
            stacklevel=2,
        )


def _agree(prompt: str, sent: int, counted: int, replies: int) -> bool:
    slack = _SLACK_TOKENS + (_SLACK_SHARE_IN_ASCII if prompt.isascii() else _SLACK_SHARE) * sent
    slack += len(_SPACES_BEFORE_A_DIGIT.findall(prompt))
    # Some count the prompt once for each reply.
    return not counted or any(abs(counted / times - sent) <= slack for times in (1, replies))


class PromptCounts:
    """Whether a server continues the very prompt that it was sent, as far as its counts tell."""

    def __init__(self) -> None:
        self._have_matched = self._has_warned = False

    def warn(self, prompt: str, sent: int, counted: int, replies: int) -> None:
        if not (self._has_warned or _agree(prompt, sent, counted, replies)):
            self._has_warned = True
            warnings.warn(
                f"The server counted {counted:,} tokens in a prompt of {sent:,}. It may cut "
                "prompts, or put them into its chat template again. Or `tokenizer` names another "
                "model.",
                stacklevel=2,
            )

    def check(self, prompt: str, sent: int, counted: int, replies: int) -> None:
        if not counted:
            return
        if _agree(prompt, sent, counted, replies):
            self._have_matched = True
            return
        counts = f"the server counted {counted:,} tokens in a prompt of {sent:,}"
        if counted < sent:
            problem = f"{counts}, so it has cut the prompt; give it a longer context"
        elif self._have_matched:
            problem = f"{counts}, so it has changed the prompt"
        else:
            raise ServerError(
                f"No label would be sound: {counts}. Either it puts a completion's prompt into its "
                "chat template again, as Ollama does, or `tokenizer` names another model."
            )
        raise RequestError(problem, transient=True)
