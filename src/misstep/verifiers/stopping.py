"""A verifier that stops at the first error, and what it therefore cannot be used for."""

from misstep.errors import InputError
from misstep.verdict import refuse_stopped
from misstep.verifiers.base import BaseVerifier


def require_all_steps(verifier: BaseVerifier, purpose: str) -> None:
    if verifier.stops_at():
        refuse_stopped(purpose)


def require_same_threshold(verifier: BaseVerifier, threshold: float | None) -> None:
    if threshold is not None and (stops_at := verifier.stops_at()) and threshold not in stops_at:
        raise InputError(
            f"Scoring stops at the first step that fails at {' and '.join(map(str, stops_at))}, so "
            f"the threshold {threshold} may need scores that are missing. Load the PRM itself with "
            "this threshold, or without `stop_at_error`."
        )
