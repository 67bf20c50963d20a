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
        ("8 * 9 = <<8*9=72>>72\nA: 72", "72"),
        ("8 * 9 = 72\n#### 72<|im_end|>", "72"),
        ("#### 72 apples\nLet me know if the answer is unclear.", "72"),
        ("#### 1. Multiply\n8 * 9 = 72\n\nThe answer is 72.", "72"),
        ("#### 72\n\nQuestion: How many buns?\nAnswer: 4 * 5 = 20\n#### 20", "72"),
        ("The answer is 72.\n\nQ: And 4 * 5?\nA: The answer is 20.", "72"),
        ("Question: Rows?\nAnswer: 8.\nQuestion: In all?\nSo the answer is 72.", "72"),
        ("<think>\\boxed{64}. No.</think>\nThe answer is 72.", "72"),
        ("<think>\\boxed{72}", None),
        ("<think>a</think>\n<answer>\n72\n</answer>", "72"),
        ("<answer>She has $72 left.</answer>", "$72"),
        ("<answer>\\frac{1}{2}</answer>", r"\frac{1}{2}"),
        ("<answer>7", None),
        ("Final Answer: The final answer is $72$. I hope it is correct.", "72"),
        ("8 × 9 = 72.\n\n### Final Answer\n**72**", "72"),
        ("The answer is **30** degrees.", "30"),
        ("**Answer:** She pays 12 dollars for the 3 of them.", "12"),
        ("Therefore, it is 9 dollars plus 2 dollars, totaling 11 dollars.", "11"),
        ("30 × 4 = 120.\n\nTherefore, the baker uses 120 eggs in 4 days.", "120"),
        ("30 × 4 = 120.\n\nThe baker uses 120 eggs. I hope this helps!", "120"),
        ("So there are 9 groups whose size is 3.", "9"),
        ("The product of these values is 5 * (-3) = -15.", "-15"),
        ("Therefore, the boots cost $99 + $5 = $104", "$104"),
        ("17 × 20 = 340.\n\nThen 17 × 3 = 51", None),
        ("17 × 20 = 340.\n\nNow we add to 340.", None),
        ("8 × 9 = 72。\n\n所以答案是72。", "72"),
        ("8 × 9 = 72。\n\n答：一共有72个苹果。", "72"),
        ("【答案】 B\n【解析】因为 1 + 1 = 2。", "B"),
        ("综上，故选：C。", "C"),
        ("故选A、C。", "A, C"),
        ("I will use <answer> </answer> tags.\n\\boxed{30}", "30"),
        ("So he has 12 apples.\n\nQuestion: and then?\n\\boxed{30}", "30"),
        ("\\boxed{30}.Human: And Sue? \\boxed{4}", "30"),
        ("The answer is 30. This answer is reasonable.", "30"),
        (
            "<|channel|>analysis<|message|>\\boxed{1}<|end|><|start|>assistant<|channel|>final<|message|>42",
            "42",
        ),
        ("## ✅ Final Answer\n\n> **30**", "30"),
        ("Tom has **30** apples after buying **3** bags.", "30"),
        ("**Answer:**\n- 30 apples", "30"),
        ('{"steps": "…", "answer": 30}', "30"),
        ("The answer is negative 5.", "-5"),
        ("#### 2 pi", "2 pi"),
        ("The answer is 2.5 million people.", "2.5 million"),
        ("Therefore, the total is 12 500 euros.", "12 500"),
        ("Therefore, the bags hold 3 × 6 = 18 apples in the", None),
        ("The answer must be positive.", None),
        ("The answer is 12 +", None),
        ("**Final Answer:**", None),
        ("Maybe the answer is 18. Wait, no, we need to", None),
        ("所以选择合适的方法计算", None),
        ("#### (b) Add them", None),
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
        (r"9\pi", "9pi", "9"),
        (r"\frac{\sqrt{3}}{2}", "sqrt(3)/2", "3/2"),
        (r"2,\! 345,\! 678", "2345678", "2345"),
        ("2345678", "2 345 678", "678"),
        ("2500000", "2.5 million", "2.5"),
        ("2.5", "2 1/2", "21/2"),
        ("18", "18 dollars", "18 million"),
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
    assert sum(agreeing) == 799
