"""Whether two runs were made by the same verifier."""

from collections.abc import Mapping

_USERS_PROMPTS = ("file#", "described#")


def is_same_verifier(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    """Apart from what a benchmark's protocol settles."""
    both = (first, second)
    ignored = {"beside", "reading"}
    if not any(sign in each.get("prompt", "") for each in both for sign in _USERS_PROMPTS):
        ignored |= {"prompt"} if any("sampling" in each for each in both) else set()
    if len({"sections" in each.get("reading", "") for each in both}) > 1:
        ignored.add("sampling")
    return all(first.get(name) == second.get(name) for name in {*first, *second} - ignored)
