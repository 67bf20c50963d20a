import pytest
from support import read_lines

import misstep
from misstep.answers import comparison, votes

FORMS = [
    *["1/2", "0.5", r"50\%", "50", r"\frac{2}{4}", "x = 0.5", "-0.5", "0", r"\sin(\pi)", "0.0"],
    *["(A)", "A", "(B) 50", r"\text{east}", "East", r"2\sqrt{2}", r"\sqrt{8}", "2.828427"],
    *["(x+1)^2", "x^2 + 2x + 1", "y = 2x + 1", "2x - y + 1 = 0", "2x + 1", "1 < x < 2", "(1, 2)"],
    *[r"\{1, 2\}", "2, 1", r"x \ge 3", r"[3, \infty)", "1 + i", "i + 1", r"30^\circ", "30"],
    *[r"\begin{pmatrix}1\\2\end{pmatrix}", r"\begin{pmatrix}2/2\\2\end{pmatrix}", r"\infty"],
    *[r"1 \pm \sqrt{2}", r"1 + \sqrt{2}, 1 - \sqrt{2}", "x + y > 1", "1 < y + x", r"\}{"],
    *["f(2) + 1", "1 + f(2)", "(0, 5)", "0 < x < 5", "2x + 2y > 2"],
]


def each_with_each(answers):
    groups = []
    for index, answer in enumerate(answers):
        firsts = (n for n in range(index) if groups[n] == n)
        same = misstep.same_answer
        alike = (n for n in firsts if same(answers[n], answer) and same(answer, answers[n]))
        groups.append(next(alike, index))
    return groups


@pytest.mark.slow
def test_the_groups_are_those_of_comparing_each_with_each():
    assert votes.answer_groups(FORMS) == each_with_each(FORMS)


def test_also_on_real_answers(data):
    for row in read_lines(data / "pools" / "math500-qwen7b-x8.jsonl")[::9]:
        texts = [candidate["steps"][-1] for candidate in row["candidates"]]
        answers = [row["answer"], *filter(None, map(misstep.final_answer, texts))]
        assert votes.answer_groups(answers) == each_with_each(answers)


def test_comparisons_do_not_grow_with_the_square(monkeypatch):
    pairs = []

    def counted(*pair):
        pairs.append(pair)
        return comparison.same_answer(*pair)

    monkeypatch.setattr(votes, "same_answer", counted)
    forms = (r"\sqrt{%d} + \pi", "x^2 + %d", "1000%d", "(%d, 99999)", "x + y < %d", "f(%d) + 1")
    answers = [form % n for form in forms for n in range(20)]
    assert votes.answer_groups(answers) == list(range(120))
    assert len(pairs) < 120


def test_a_degenerate_answer_is_just_another_vote():
    answers = ["(A) " * 600, "(B) " * 200, "(" * 900, "9" * 5_000, "1", "1.0"]
    pool = [{"problem": "p", "candidates": [f"\\boxed{{{answer}}}" for answer in answers]}]
    assert misstep.select(pool, strategy="majority")[0].answer == "1"
