"""Prompts that make a chat model go on with a solution, in the turn that it has begun."""

import re

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.support.extras import require

QWEN_SYSTEM_PROMPT = r"Please reason step by step, and put your final answer within \boxed{}."

_CONTEXT, _LONGEST_TOKEN = 64, 16


class ChatTemplate:
    def __init__(self, name: str, system: str) -> None:
        require("tokenizer", "Rendering a chat template")
        try:
            checkpoint = Checkpoint(name)
            self._tokenizer = checkpoint.tokenizer(as_saved=False)
            self._as_trained = checkpoint.tokenizer()
        except InputError as error:
            raise InputError(f"{error} `tokenizer` names the policy's hub id or folder.") from None
        if not self._tokenizer.chat_template:
            raise InputError(f"{name} has no chat template. Name one that has with `tokenizer`.")
        self._system = [{"role": "system", "content": system}] if system else []
        added = self._tokenizer.added_tokens_decoder.values()
        self._special = re.compile(
            "|".join(re.escape(t.content) for t in added if t.special) or "(?!)"
        )
        # The server tokenises the prompt, and so adds the BOS if this tokenizer would.
        adds_bos = self._tokenizer.encode("a")[0] == self._tokenizer.bos_token_id
        self._bos = self._tokenizer.bos_token if adds_bos else ""

    def prompt(self, problem: str, begun: str) -> str:
        messages = [*self._system, {"role": "user", "content": self._as_text(problem)}]
        opening: str = self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False
        )
        if opening.rstrip().endswith("<think>"):
            begun = begun.removeprefix("<think>\n")  # The template has opened the reasoning.
        return opening.removeprefix(self._bos) + self._as_text(begun)

    def tokens_in(self, prompt: str) -> int:
        """As a server counts them."""
        return len(self._tokenizer.encode(prompt.encode(errors="replace").decode(), verbose=False))

    def stable_end(self, text: str, following: str) -> int:
        """How much of a text can end a prompt, and be tokenised as if `following` came after it."""
        start = max(len(text) - _CONTEXT, 0)

        def ids(ending: str) -> list[int]:
            encodable = ending[start:].encode(errors="replace").decode()
            return list(self._as_trained.encode(encodable, add_special_tokens=False))

        whole = ids(text + following)
        for end in range(len(text), max(start, len(text) - _LONGEST_TOKEN), -1):
            if (shorter := ids(text[:end])) == whole[: len(shorter)]:
                return end
        return len(text)

    def _as_text(self, text: str) -> str:
        """With a zero-width space in each special token, which the server then reads as text."""
        return self._special.sub(lambda token: f"{token[0][0]}\u200b{token[0][1:]}", text)
