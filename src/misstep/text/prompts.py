"""A prompt that a chat template has made → what the user asked, and how the reply begins."""

import re

_USERS_TURN = re.compile(
    r"(?:<\|im_start\|>user\n|<\|start_header_id\|>user<\|end_header_id\|>|<｜User｜>"
    r"|<start_of_turn>user\n|<\|user\|>|\[INST\])(.*?)"
    r"(?:<\|im_end\|>|<\|eot_id\|>|<｜Assistant｜>|<end_of_turn>|<\|end\|>|<\|assistant\|>|\[/INST\])",
    re.DOTALL,
)
# Decoded without its special tokens, a template leaves only the names of the roles.
_BARE_ROLES = re.compile(
    r"(?:system\n.*?)?user\n(.*)(?:assistant|model)\n\s*(?:<think>\s*(?:</think>\s*)?)?", re.DOTALL
)


def users_words(prompt: str) -> str:
    """The user's turns, or the whole prompt if its template is not known."""
    bare = _BARE_ROLES.fullmatch(prompt)
    turns = bare.groups() if bare else _USERS_TURN.findall(prompt)
    return "\n\n".join(map(str.strip, turns)) or prompt


def opening_of(prompt: object) -> str:
    """What belongs before a reply to this prompt: "<think>", if the template has opened it."""
    return "<think>\n" if isinstance(prompt, str) and prompt.rstrip().endswith("<think>") else ""
