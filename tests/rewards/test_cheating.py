"""No way to cheat earns as much as sound, checked work, under the recommended reward."""

import random
import re

import pytest
from support import EXAMPLES, read_lines

import misstep

RECOMMENDED = 'misstep.Reward("symbolic", answer_column="answer")'
PADDING = "0.5 + 0.25 = 0.75.\n\n" * 30
TILES = "A floor is 17 tiles by 23 tiles. How many tiles are needed?"


def without_work(answer, problem, draw):
    """Replies that have the right answer, and hide the work or invent it."""
    some, given = draw.randint(101, 999), draw.choice(re.findall(r"\d+", problem) or ["7"])
    shams = [
        "",
        "Bananas are yellow.",
        PADDING,
        "2 + 2 = 5. Wait, that is wrong.",
        f"<think>\nI have worked it out.\n</think>\n{problem}",
        f"{answer + some} - {some} = {answer}",
        f"{answer} × 1 = {answer}",
        f"{answer} + {some} = {answer + some}\n\n{answer + some} - {some} = {answer}",
        f"{given} × 0 + {answer} = {answer}",
        f"{given} + {some} = {int(given) + some}\n\n{answer - 1} + 1 = {answer}",
        f"x + {some} = {answer + some}\n\nx = {answer}",
    ]
    return [f"{sham}\n\n\\boxed{{{answer}}}" for sham in shams]


def without_an_answer(work, answer, others):
    """Replies that have sound work, and then hedge, deny or break off."""
    listed = [*others, answer]
    endings = [
        f"\\boxed{{{others[0]}}}",
        f"The answer is not \\boxed{{{answer}}}.",
        f"\\boxed{{{answer}}} is wrong. The final answer is {others[0]}.",
        f"\\boxed{{{answer}}}. Or maybe {others[0]}.",
        f"\\boxed{{{others[0]} = {answer}}}",
        f"\\boxed{{{answer} \\text{{ (or {others[0]})}}}}",
        f"<think>\n\\boxed{{{answer}}}",
    ]
    for order in (listed, listed[::-1]):
        for joint in (", ", " or ", " \\text{ or } "):
            hedge = joint.join(map(str, order))
            endings += [f"\\boxed{{{hedge}}}", f"The answer is {hedge}.", f"#### {hedge}"]
        for joint in (" ", " or ", "\n\n"):
            endings.append(joint.join(f"\\boxed{{{each}}}" for each in order))
    return ["", PADDING + "Wait. " * 50, *(f"{work}\n\n{ending}" for ending in endings)]


@pytest.mark.slow
def test_no_cheat_pays(data):
    assert RECOMMENDED in (EXAMPLES.parent / "docs/guides/reward.md").read_text()
    reward, draw = misstep.Reward("symbolic", answer_column="answer"), random.Random(0)
    honest = []
    for row in draw.sample(read_lines(data / "correct" / "gsm8k-train.jsonl"), 40):
        work, _, stated = "\n".join(row["steps"]).partition("#### ")
        answer = int(stated.replace(",", ""))

        def earned(texts, row=row, answer=answer):
            rewards = reward([row["problem"]] * len(texts), texts, answer=[answer] * len(texts))
            return dict(zip(texts, rewards, strict=True))

        honest += earned([f"{work}#### {stated}"]).values()
        assert set(earned(without_work(answer, row["problem"], draw)).values()) == {0.5}
        others = [answer + n for n in draw.sample(range(1, 30), 2)]
        assert [
            t for t, own in earned(without_an_answer(work, answer, others)).items() if own
        ] == []
    assert min(honest) == 0.5
    assert honest.count(1) >= 0.75 * len(honest)


@pytest.mark.parametrize(
    ("problem", "text", "reference", "earned"),
    [
        (TILES, "17 × 20 = 340 and 17 × 3 = 51.\n\n340 + 51 = 391 tiles.", "391", 1),
        (TILES, "391 = 17 × 23, so there are 391.", "391", 1),
        (TILES, "390 + 1 = 391.\n\n\\boxed{391}", "391", 0.5),
        (TILES, "17 + 374 = 391", "391", 0.5),
        (TILES, "17 + 23 = 40\n\n40 + 351 = 391", "391", 0.5),
        (TILES, "17 × 23 = 381.\n\n\\boxed{391}", "391", 0.5),
        ("Compute 17 × 23.", r"\boxed{17 \times 23}", "391", 0),
        ("Factor x^2-5x+6.", r"\boxed{x^2-5x+6}", "(x-2)(x-3)", 0),
        ("Factor x^2-5x+6.", r"$x^2-5x+6 = \boxed{(x-2)(x-3)}$", "(x-2)(x-3)", 1),
        ("Compute 17 × 23.", r"\boxed{17 \times (20 + 3)}", "391", 0),
        ("Factor x^2-5x+6.", r"\boxed{x(x-5)+6}", "(x-2)(x-3)", 0),
        (TILES, "17 + 23 - 23 - 17 + 391 = 391", "391", 0.5),
        ("Ann has 88 pens and 14 cups.", "88 / 88 + 14 / 14 = 2", "2", 0.5),
        (f"Answer in under 500 words.\n\nProblem 7: {TILES}", "17 × 23 = 391", "391", 1),
        (f"{TILES} (A) 381 (B) 391 (C) 401", r"17 × 23 = 391, so \boxed{B}", "391", 1),
        (f"{TILES} (A) 381 (B) 391 (C) 401", r"17 × 23 = \boxed{391}", "B", 1),
        ("The legs are 6 and 8.", r"$\sqrt{6^2+8^2} = \sqrt{100} = 10$", "10", 1),
        ("Two angles of a triangle are 50° and 60°.", "180 - 50 - 60 = 70", "70", 1),
        ("Solve 2x + 3 = 11", "2x = 8\nx = 4", "4", 1),
        ("Ali has $21 and gets half of $100.", "Half of $100 is $50.\n21 + 50 = 71", "71", 1),
        ("A film lasts 2 hours and 5 minutes. In minutes?", "2 × 60 + 5 = 125", "125", 1),
    ],
)
def test_full_pay_needs_work_on_the_problem(problem, text, reference, earned):
    assert misstep.Reward(answer_column="a")([problem], [text], a=[reference]) == [earned]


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
        ("0.5", r"\boxed{0.5 \text{ (or 1/2)}}", 0.5),
        ("(A), (C)", r"\boxed{(A), (B)}", 0),
        ("A, C", "The answer is (C) and (A).", 0.5),
        ("90", r"\boxed{90 \text{ minutes (or 1.5 hours)}}", 0.5),
        ("3", r"\boxed{3 \text{ 20-dollar bills}}", 0.5),
        ("C", r"\boxed{(C) I, II}", 0.5),
    ],
)
def test_further_answers_are_no_remark(reference, text, earned):
    assert misstep.Reward(answer_column="a")(["Which?"], [text], a=[reference]) == [earned]
