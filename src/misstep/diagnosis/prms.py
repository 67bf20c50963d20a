"""The checks of a PRM, here or on vLLM."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from misstep.diagnosis import cards
from misstep.diagnosis.results import Outcome
from misstep.diagnosis.servers import KEY
from misstep.solution import Solution
from misstep.verifiers.prm import Prm

_USUAL_CONTEXT = 4_096


def checks(prm: Prm) -> list[tuple[str, Callable[[], Outcome]]]:
    own = {KEY: _answers, "context": _context} if prm.runs_on == "server" else {"engine": _engine}
    return [(name, partial(check, prm)) for name, check in (own | {"model card": _card}).items()]


def _engine(prm: Prm) -> Outcome:
    from misstep.prm.backends.torch.backend import TorchBackend

    assert isinstance(prm.backend, TorchBackend)
    if (agreement := prm.backend.self_test()) is None:
        return None, "this backbone always takes the plain forward pass"
    return agreement.holds, f"this model {agreement}"


def _answers(prm: Prm) -> Outcome:
    [verdict] = prm.verify([Solution("What is 1 + 1?", ["It is 2."])])
    return verdict.first_error is not None, verdict.reason or "the server answers"


def _context(prm: Prm) -> Outcome:
    """A server may have been started with less context than the model's config states."""

    def counting(numbers: int) -> Solution:
        return Solution("Count.", [" ".join(str(n % 10) for n in range(numbers))])

    def tokens(numbers: int) -> int:
        return len(prm.family.encode(counting(numbers)).ids)

    wanted = min(prm.context or _USUAL_CONTEXT, _USUAL_CONTEXT)
    numbers = bisect_right(range(1, wanted), wanted, key=tokens)
    [verdict] = prm.verify([counting(numbers)])
    if verdict.first_error is None:
        return False, f"an input of {tokens(numbers):,} tokens fails: {verdict.reason}"
    return True, f"the server takes {tokens(numbers):,} tokens"


def _card(prm: Prm) -> Outcome:
    if (card := cards.of(prm.checkpoint)) is None:
        return None, "misstep knows no published scores for this model"
    if not (solutions := card.solutions(prm.checkpoint.card())):
        return None, "the model's README.md is missing, or no longer has the example"
    scores = [score for verdict in prm.verify(solutions) for score in verdict.scores]
    shown = ", ".join("none" if score is None else f"{score:.3f}" for score in scores)
    published = ", ".join(f"{score:.3f}" for score in card.scores)
    return card.is_met_by(scores), f"its example scores {shown}, and {published} on the card"
