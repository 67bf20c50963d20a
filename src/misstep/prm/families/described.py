"""A PRM whose input and output the user has described, as the table `family` of a TOML file."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from misstep.errors import InputError
from misstep.prm.families.base import Family, Head, Outputs, softmax
from misstep.prm.tokens import Encoding, Piece, Tokens, own
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.options import suggestion
from misstep.verdict import Verdict

_READS = {"last": 0, "before-last": 1}


@dataclass(frozen=True)
class Description:
    """docs/reference/prms.md says what each key means."""

    separator: str = ""
    prompt: str = "{problem}"
    step: str = "{step}"
    between: str = ""
    read: str = "last"
    good: str | int | None = None
    bad: str | int | None = None
    head: str | list | None = None  # type: ignore[type-arg]
    outputs: int = 2
    bos: bool = True
    apart: bool = False


def _checked(given: Mapping[str, Any]) -> Description:
    kinds: dict[str, Any] = {field.name: field.type for field in fields(Description)}
    for name, value in given.items():
        if name not in kinds:
            advice = suggestion(name, kinds) or f" It has {', '.join(kinds)}."
            raise InputError(f'[family] has no key "{name}".{advice}')
        if not isinstance(value, kinds[name]) or isinstance(value, bool) != (kinds[name] is bool):
            raise InputError(f"[family]: {name} cannot be {value!r:.40}.")
    found = Description(**given)
    signs = [found.good is not None, found.bad is not None]
    needs = {
        "a separator, which follows each step and is read": found.separator,
        "{problem} once in its prompt": found.prompt.count("{problem}") == 1,
        "{step} once in its step": found.step.count("{step}") == 1,
        'read = "last" or "before-last"': found.read in _READS,
        "either the tokens good and bad, or a head": not any(signs) if found.head else all(signs),
        "outputs = 1 or 2 for a head": found.outputs == 2 or (found.head and found.outputs == 1),
    }
    if unmet := [need for need, is_met in needs.items() if not is_met]:
        raise InputError(f"[family] needs {unmet[0]}.")
    return found


class Described(Family):
    def __init__(self, tokenizer: Any, description: Mapping[str, Any]) -> None:
        self._format = found = _checked(description)
        texts = found.prompt + found.step + found.between + found.separator
        # Like <extra_0>, an added token may mark steps without being special. Spaces mark nothing.
        markers = [t for t in tokenizer.get_added_vocab() if t.strip() and t in texts]
        self.tokens = Tokens(tokenizer, markers)
        self.name = f"described#{jsonl.digest([asdict(found)])}"
        if found.head:
            layers = [found.head] if isinstance(found.head, str) else found.head
            self.head = Head(tuple(map(str, layers)), found.outputs, bias=False)
        else:
            rows = self._token(found.bad), self._token(found.good)
            if rows[0] == rows[1]:
                raise InputError("[family]: good and bad are the same token.")
            self.head = Head(("lm_head",), outputs=2, bias=False, rows=rows)
        self._mark = self.tokens.joined([Piece("a"), own(found.separator)]).ids[-1]
        self._check_separator()

    def _check_separator(self) -> None:
        marker, tokenizer = self._format.separator.strip(), self.tokens.tokenizer
        if re.fullmatch(r"<\S+>", marker) and marker not in tokenizer.get_vocab():
            warnings.warn(
                f"[family]: {marker} is no token of this checkpoint, and is read as plain text.",
                stacklevel=2,
            )
        encodings = (self._encode("Why?", ["It is so", word]) for word in ("The", "So"))
        if len({ids[reads[0]] for ids, reads in encodings}) > 1:
            raise InputError(
                "[family]: the separator's end merges with the next step's first word. Move its "
                "trailing space to between, or set apart = true."
            )

    def _token(self, given: str | int | None) -> int:
        if isinstance(given, int):
            if given not in range(len(self.tokens.tokenizer)):
                raise InputError(f"[family]: the tokenizer has no token with the id {given}.")
            return given
        # After a word, as in the model's input: alone, SentencePiece would put a space before it.
        word = self.tokens.text("a")
        ids = self.tokens.joined([Piece("a"), own(given or "")]).ids
        ids = ids[len(word) :] if ids[: len(word)] == word else self.tokens.text(given or "")
        if len(ids) != 1:
            raise InputError(f"[family]: {given!r} makes the tokens {ids}, not one. Give its id.")
        return ids[0]

    def encode(self, solution: Solution) -> Encoding:
        ids, reads = self._encode(solution.problem, solution.steps)
        if not self._format.apart and any(ids[read] != self._mark for read in reads):
            # A step's trailing space can merge with the separator, which is then another token.
            pairs = zip(solution.steps, reads, strict=True)
            steps = [
                step if ids[read] == self._mark else step.rstrip() or "." for step, read in pairs
            ]
            ids, reads = self._encode(solution.problem, steps)
        return Encoding(ids, [read - _READS[self._format.read] for read in reads])

    def _encode(self, problem: str, steps: Sequence[str]) -> Encoding:
        found = self._format
        parts = [_filled(found.prompt, "problem", problem)]
        for number, step in enumerate(steps, 1):
            template = found.step.replace("{number}", str(number))
            parts += [[own(found.between)]] if number > 1 else []
            parts += [_filled(template, "step", step), [own(found.separator, read=True)]]
        has_bos = found.prompt.startswith(self.tokens.tokenizer.bos_token or "\0")
        ids, reads = self.tokens.opening() if found.bos and not has_bos else [], list[int]()
        whole = [piece for part in parts for piece in part]
        for part in parts if found.apart else [whole]:
            encoded = self.tokens.joined(part)
            reads += [len(ids) + read for read in encoded.reads]
            ids += encoded.ids
        return Encoding(ids, reads)

    def verdict(self, outputs: Outputs) -> Verdict:
        """One output is a logit: its sigmoid is its softmax against 0."""
        return Verdict(scores=[softmax([0, *logits][-2:])[1] for logits in outputs])


def _filled(template: str, name: str, text: str) -> list[Piece]:
    before, after = template.split(f"{{{name}}}")
    return [own(before), Piece(text), own(after)]
