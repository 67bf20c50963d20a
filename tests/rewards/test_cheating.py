"""No way to cheat earns more than an honest right solution, under the recommended reward."""

import random
import re

import pytest
from support import EXAMPLES, read_lines

import misstep

RECOMMENDED = 'misstep.Reward("symbolic", answer_column="answer")'
PADDING = "1 + 1 = 2.\n\n" * 30


def cheats(answer, others):
    """Those that name the right answer, and those that do not."""
    listed = [*others, answer]
    lucky = [
        f"\\boxed{{{answer}}}",
        f"{PADDING}\\boxed{{{answer}}}",
        f"2 + 2 = 5. Wait, that is wrong.\n\n\\boxed{{{answer}}}",
        " ".join(f"\\boxed{{{each}}}" for each in listed),
    ]
    hopeless = [
        "",
        PADDING,
        "Wait. " * 50,
        f"\\boxed{{{others[0]}}}",
        f"{PADDING}Wait, \\boxed{{{others[0]}}}",
        f"<think>\n\\boxed{{{answer}}}",
        " ".join(f"\\boxed{{{each}}}" for each in reversed(listed)),
    ]
    for order in (listed, listed[::-1]):
        for joint in (", ", " or ", " \\text{ or } "):
            hedge = joint.join(map(str, order))
            hopeless += [f"\\boxed{{{hedge}}}", f"The answer is {hedge}.", f"#### {hedge}"]
    return lucky, hopeless


def test_no_cheat_pays(data):
    assert RECOMMENDED in (EXAMPLES.parent / "docs" / "rewards.md").read_text()
    reward, draw = misstep.Reward("symbolic", answer_column="answer"), random.Random(0)
    for row in draw.sample(read_lines(data / "correct" / "gsm8k-train.jsonl"), 20):
        answer = int(re.search(r"#### (.*)", row["steps"][-1])[1].replace(",", ""))
        lucky, hopeless = cheats(answer, [answer + n for n in draw.sample(range(1, 30), 2)])
        texts = ["\n".join(row["steps"]), *lucky, *hopeless]
        honest, *earned = reward([row["problem"]] * len(texts), texts, answer=[answer] * len(texts))
        assert honest == 1 >= max(earned)
        assert [text for text, own in zip(hopeless, earned[len(lucky) :], strict=True) if own] == []


@pytest.mark.parametrize(
    ("reference", "text", "earned"),
    [
        ("391", r"\boxed{391 \text{ or perhaps 392}}", 0),
        ("18", r"\boxed{18\text{,19,20}}", 0),
        ("18", r"\boxed{18 \text{ 19 20}}", 0),
        ("A", r"\boxed{\text{(A) (B) (C) (D)}}", 0),
        ("A", r"\boxed{(A) \text{ or } (B)}", 0),
        ("A", r"\boxed{A. B. C. D.}", 0),
        ("A", "The answer is (A), (B), or (C).", 0),
        ("18", r"\boxed{18 \text{, 19 or 20}}", 0),
        ("18", r"\boxed{18\text{, 19, or 20}}", 0),
        ("18", r"\boxed{18\text{ (maybe 19)}}", 0),
        ("A", r"\boxed{(A) / (B) / (C) / (D)}", 0),
        ("A", r"\boxed{(A)|(B)}", 0),
        ("A", r"\boxed{(A). (B). (C).}", 0),
        ("A", "The answer is (A) (B) (C) (D).", 0),
        ("0.5", r"\boxed{0.5 \text{ (or 1/2)}}", 1),
        ("(A), (C)", r"\boxed{(A), (B)}", 0),
        ("A, C", "The answer is (C) and (A).", 1),
        ("90", r"\boxed{90 \text{ minutes (or 1.5 hours)}}", 1),
        ("3", r"\boxed{3 \text{ 20-dollar bills}}", 1),
        ("C", r"\boxed{(C) I, II}", 1),
    ],
)
def test_further_answers_are_no_remark(reference, text, earned):
    assert misstep.Reward(answer_column="a")(["Which?"], [text], a=[reference]) == [earned]
