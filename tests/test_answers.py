from concurrent.futures import ThreadPoolExecutor

import pytest
from support import read_lines

from misstep import final_answer, same_answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"\boxed{4}, no, \boxed{5}", "5"),
        (r"\boxed{4} wait, no: \boxed{", None),
        (r"So $\boxed{\{\frac{1}{2}\}}$.", r"\{\frac{1}{2}\}"),
        ("3 * 4 = 12\n#### 1,200", "1,200"),
        ("#### Step 2", None),
        ("The answer is $57,500.", "$57,500"),
        ("**Answer:** 12 apples", "12"),
        ("The final answer is $x + 1$. I hope it is correct.", "x + 1"),
        ("The answer is (C) the mitochondria, of course.", "C"),
        (r"So the point is $(3, \frac{\pi}{2})$.", r"(3, \frac{\pi}{2})"),
        ("Therefore, the roots are $2$ and $-3$.", "2, -3"),
        ("Thus there are 6 ways to seat 3 people.", "6"),
        ("So 9 customers buy the set that costs $2500.", "9"),
        ("Hence the domain is:\n\\[\n(0, 2)\n\\]", "(0, 2)"),
        ("So the sum is 12. Then \\[ x = \\frac{3}{", None),
        ("So the total is 12", None),
        ("We try 3, 4 and 5.", None),
        ("", None),
    ],
)
def test_finding_the_final_answer(text, answer):
    assert final_answer(text, "3 people see a set for $2500.") == answer


@pytest.mark.parametrize(
    ("reference", "same", "other"),
    [
        (r"\frac{1}{2}", "0.5", "0.51"),
        ("1/2^{99}", "2^{-99}", "1/2^{98}"),
        ("0.0000001", r"10^{-7}", r"2 \times 10^{-7}"),
        ("3x-y+13=0", "y = 3x + 13", "3x+4y+14=0"),
        ("0", "x = 0", "3x+4y+14=0"),
        ("57500", "$57,500", "500"),
        (r"\left( 3, \frac{\pi}{2} \right)", r"(3,\pi/2)", "2"),
        ("4.5e33", r"4.5 \times 10^{33}", "4.5"),
        (r"120^\circ", "120", "60"),
        (r"15\mbox{ cm}^2", "15", "225"),
        ("B", r"\text{(B) } 12", "(C)"),
        (r"\text{East}", "east", "seat"),
        ("1, 2", "2, 1", "12"),
        ("2003^{2002^{2001}}", "2003^{2002^{2001}}", "241"),
        ("7", "7.0", "(10^{9})!"),
    ],
)
def test_comparing_from_a_worker_thread(reference, same, other):
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(same_answer, [reference] * 2, [same, other])) == [True, False]


def test_an_answer_is_never_run(tmp_path):
    assert not same_answer("1", f"__import__('os').mkdir('{tmp_path}/ran')")
    assert not (tmp_path / "ran").exists()


def test_grades_agree_with_qwens(data):
    rows = read_lines(data / "pools" / "qwen-math-rm-x8.jsonl")
    agreeing = [
        same_answer(row["gt"], final_answer(text) or "") == grade
        for row in rows
        for text, grade in zip(row["code"], row["score"], strict=True)
    ]
    assert sum(agreeing) >= 0.99 * 800
