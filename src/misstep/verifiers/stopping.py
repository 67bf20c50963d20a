"""A verifier that stops at the first error, and what it therefore cannot be used for."""

from collections.abc import Mapping

from misstep.errors import InputError
from misstep.verdict import refuse_stopped

STOPS = "stop-at-error"
"""The part of an identity that gives the threshold at which scoring stops."""


def require_all_steps(identity: Mapping[str, str], purpose: str) -> None:
    if STOPS in identity:
        refuse_stopped(purpose)


def require_same_threshold(identity: Mapping[str, str], threshold: float | None) -> None:
    stops_at = identity.get(STOPS)
    if stops_at and threshold is not None and str(float(threshold)) not in stops_at.split(" + "):
        stops_at = " and ".join(each for each in stops_at.split(" + ") if each != "none")
        raise InputError(
            f"Scoring stops at the first step that fails at {stops_at}, so the threshold "
            f"{threshold} may need scores that are missing. Load the PRM itself with this "
            "threshold, or without --stop-at-error."
        )
