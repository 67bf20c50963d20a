from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest
from support import read_lines

from misstep import check, final_answer, same_answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"\boxed{4}, no, \boxed{5}", "5"),
        (r"\boxed{4} wait, no: \boxed{", None),
        (r"So $\boxed{\{\frac{1}{2}\}}$.", r"\{\frac{1}{2}\}"),
        ("3 * 4 = 12\n#### 1,200", "1,200"),
        (r"So \boxed{391}. (For comparison, with 18 rows the answer is 414.)", "391"),
        (r"\boxed{391}。如果题目改为18行，答案是414。", "391"),
        (r"\boxed{\frac38}. As a decimal, the answer is 0.38", r"\frac38"),
        (r"\boxed{381}. Wait, I made a mistake, the answer is 391.", "391"),
        (r"\boxed{391}. It could also be 381.", None),
        (r"\boxed{391}，也可能是381。", None),
        ("\\boxed{4}\n\nNo, you don't need more.", "4"),
        (r"So n could be \boxed{4}.", "4"),
        ("So 391 tiles, which is 9 fewer than 400.", "391"),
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
        ("So the total is 12", "12"),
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
        ("17 × 20 = 340.\n\nThen 17 × 3 = 51", "51"),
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
        # A later mark beats an earlier box, unless it only speaks of the answer.
        ("$\\boxed{\\frac{3}{7} < \\frac{1}{2}}$\n\n**Answer: B**", "B"),
        ("The rule is $\\boxed{A = s^2}$.\n\nFinal Answer: 36", "36"),
        (r"\boxed{5}. The answer is verified.", "5"),
        (r"\boxed{7}. We can check our answer: 7 × 13 = 91.", "7"),
        (r"\boxed{\frac13}. So the answer is approximately 0.33.", r"\frac13"),
        ("The answer is 42.\n\nExplanation: 6 × 7 = 42, and 3 + 4 = 7.", "42"),
        ("So $\\boxed{17}$.\n\nI have put it within \\boxed{}, as asked.", "17"),
        # Lists.
        (r"They are \boxed{3}, \boxed{5}, \boxed{7}.", "3, 5, 7"),
        (r"The least is $\boxed{1}$ and the greatest is $\boxed{2}$.", "1, 2"),
        (r"As r is \boxed{3}, the area is \boxed{9\pi}.", r"9\pi"),
        ("The answer is 3 cats and 9 dogs.", "3, 9"),
        ("The answer is 2 hours and 40 minutes.", "2 hours 40 minutes"),
        ("So x = 2 or x = 5.", "x = 2, x = 5"),
        # Denied and hedged.
        (r"The answer is not \boxed{391}.", None),
        (r"\boxed{391} is wrong. The final answer is 381.", "381"),
        (r"\boxed{391}. Wait, that is wrong.", None),
        (r"It is \boxed{391}, not \boxed{381}.", "391"),
        ("It isn't 391, it's 381.", "381"),
        (r"\boxed{391}. Or maybe it's 381.", None),
        (r"381 or \boxed{391}", None),
        (r"\boxed{A} or B", None),
        ("The answer might be 391.", None),
        ("Is it 391?", None),
        ("The answer is less than 5.", None),
        (r"\boxed{\frac12} or 0.5", r"\frac12"),
        (r"\boxed{60} minutes or 1 hour", "60"),
        # The last result.
        ("Total = 3 × $2 = $6", "$6"),
        ("2x = 8\nx = 4", "4"),
        ("Thus, the magic sum is 15, and $n=7$.", "7"),
        (r"Therefore, $15^{-1} \equiv 29 \pmod{31}$.", r"29 \pmod{31}"),
        ("So the length is 2 km uphill plus 7 km down, making 9 km.", "9"),
        ("So if it costs $2500, 9 customers buy it.", "9"),
        ("So the line is $y = 2x+1$.", "y = 2x+1"),
        ("Thus 3√2 is the length.", "3√2"),
        ("x = 6\n\nLet's verify: 14 + 6 = 20.\nSo it works, with 20.", "20"),
        ("x = 6\n\nLet's verify: 14 + 6 = 20.", "6"),
        ("So after 3 turns she faces **east**.", "east"),
        ("Option C is correct.", "C"),
        ("3 × 12 = 36.\n\nNow we divide 36 by 4 to get each share.", None),
        ("3 × 12 = 36.\n\nThus, the angle between", None),
        ("5 + 3 =", None),
        (r"\boxed{5}. Then \[ x = \frac{3}{", None),
        ("【解析】选项B是正确的。<eoe>\n【答案】: B <eoa>", "B"),
        ("【答案】ABD<eoa>", "A, B, D"),
        ("所以，小明还剩下5个苹果。", "5"),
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
        ("R - r", "-r + R", "r - R"),
        (r"\text{AC}", "A, C", "A"),
        ("5", r"5 \text{ sq. ft.}", r"5 \text{ squared}"),
        ("18", r"\color{red}{18}", "**19**"),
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
        # All of it counts.
        (r"\pi r^2 h", r"h \pi r^2", r"\pi r^2"),
        ("3n+2m", "2m + 3n", "3n+2"),
        (r"2 \text{ hours } 15 \text{ minutes}", "2 hours and 15 minutes", "2 hours 40 minutes"),
        (r"3 \text{ cats}, 4 \text{ dogs}", "4 dogs and 3 cats", "4 cats, 3 dogs"),
        ("7, 4", r"7 \text{ pens and } 4 \text{ rulers}", r"7 \text{ pens}"),
        ("391", r"17 \times 23 = 391", "381 = 391"),
        ("18", r"18 \text{ eggs (in total)}", r"18 \text{ eggs or 19}"),
        ("391", r"391 \text{ tiles}", r"391 \text{ (or 381)}"),
        ("5", r"\text{about } 5", r"5 \text{ factorial}"),
        ("A", "(A) 12", "(A) 12, (B) 13"),
        # Units, bases and scale words.
        (r"5 \text{ m}", "5 metres", r"5 \text{ cm}"),
        (r"5 \text{ cm}^2", "5 square centimeters", r"5 \text{ cm}"),
        (r"60 \text{ km/h}", "60", "60 mph"),
        (r"\$5", "5 dollars", "5 cents"),
        (r"4:30 \text{ p.m.}", "4:30 PM", r"4:30 \text{ a.m.}"),
        ("4:30", "04:30", "2:15"),
        ("143_6", "143", "143_7"),
        ("5000000", r"5 \text{ million}", r"5 \text{ billion}"),
        ("5", "five", r"5 \text{ million}"),
        ("12.5", r"12.5\%", r"1.25\%"),
        (r"25\%", "0.25", r"0.25\%"),
        ("21", r"21^{\mathrm{st}}", r"21^{2}"),
        # Names.
        ("x=2, y=5", "(2, 5)", "(5, 2)"),
        ("(2, 5)", "y=5, x=2", "x=5, y=2"),
        ("4, 4", "a=4, b=4", "4"),
        (r"k_{\max}=n^2-2", "n^2-2", "n^2"),
        ("f(n) = 2n", "f(m) = 2m", "f(m) = 3m"),
        ("x = 4", "4 = x", "2x = 8"),
        ("x = 5", "5", "y = 5"),
        # Equations and sets.
        (r"\frac{x^2}{9}+\frac{y^2}{5}=1", "5x^2+9y^2=45", "5x^2+9y^2=1"),
        (r"\{x \mid -1<x<6\}", "(-1, 6)", "[-1, 6]"),
        (r"x<-2 \text{ or } x>2", "(-∞, -2) ∪ (2, +∞)", "(-2, 2)"),
        (r"3 \pm \sqrt{2}", r"3 - \sqrt{2}, 3 + \sqrt{2}", r"3 + \sqrt{2}"),
        ("x^2+1", "x² + 1", "x³ + 1"),
        (r"\frac{7}{2}", "3½", "3¼"),
        # A reference may be rounded, and an answer may not.
        ("6.67", r"\frac{20}{3}", "6.674"),
        (r"\frac{1}{3}", r"0.\overline{3}", "0.333"),
    ],
)
@pytest.mark.slow
def test_comparing_from_a_worker_thread(reference, same, other):
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(same_answer, [reference] * 2, [same, other])) == [True, False]


@pytest.mark.parametrize(
    ("problem", "reference", "right", "copied"),
    [
        ("Compute 17 × 23.", "391", r"17 \times 23 = 391", r"23 \cdot 17"),
        ("What is 17 times 23?", "391", "391", r"17 \times 23 + 0"),
        ("Factor x^2-5x+6.", "(x-2)(x-3)", "(x-3)(x-2)", "x^2-5x+6"),
        ("Expand $2(x+y)$.", "2x+2y", "2y+2x", "2(x+y)"),
        (r"Simplify $\frac{6}{8}$.", "3/4", "0.75", "6/8"),
        ("Write 3/4 as a decimal.", "0.75", ".75", r"\frac34"),
        ("Solve 2x+3>11.", "x>4", "4 < x", "2x+3>11"),
    ],
)
def test_a_copy_of_the_problem_is_wrong(problem, reference, right, copied):
    grades = [check(problem, f"\\boxed{{{a}}}", answer=reference) for a in (right, copied)]
    assert [verdict.answer_correct for verdict in grades] == [True, False]


@pytest.mark.parametrize(
    ("problem", "reference", "answer"),
    [
        ("Which is larger, 2^10 or 10^3?", "1024", "2^{10}"),
        ("Pick the larger: (A) 2^3 (B) 3^2", "9", "3^2"),
        ("What is the last term of 2, 4, …, 2^10?", "2^{10}", "2^{10}"),
        ("A coin shows heads with chance 1/2. In 3 tosses, how likely are most?", "0.5", "1/2"),
    ],
)
def test_what_the_problem_offers_is_no_copy(problem, reference, answer):
    assert check(problem, f"\\boxed{{{answer}}}", answer=reference).answer_correct


def test_a_unit_in_prose_counts_where_the_reference_has_one():
    grades = [check("How long?", "The answer is 5 cm.", answer=a) for a in ("5", "5 cm", "5 m")]
    assert [(verdict.final_answer, verdict.answer_correct) for verdict in grades] == [
        ("5", True),
        ("5 cm", True),
        ("5 cm", False),
    ]


@pytest.mark.slow
def test_unmarked_answers_of_real_models(data):
    grades = {True: [], False: []}
    for row in read_lines(data / "answers" / "stated.jsonl"):
        stated = final_answer(row["solution"], row["problem"])
        grades[row["right"]].append(stated is not None and same_answer(row["answer"], stated))
    assert fmean(grades[True]) >= 0.94
    assert fmean(grades[False]) <= 0.01


def test_chinese_replies(data):
    rows = read_lines(data / "answers" / "gaokao.jsonl")
    assert sum(final_answer(r["solution"], r["problem"]) == r["model_said"] for r in rows) >= 97


@pytest.mark.slow
def test_hard_pairs(data):
    rows = read_lines(data / "answers" / "hard-pairs.jsonl")
    missed = [row for row in rows if same_answer(row["reference"], row["answer"]) != row["same"]]
    assert sum(row["same"] for row in missed) <= 32
    # That pair is the same five numbers in another order.
    assert [row["id"] for row in missed if not row["same"]] == ["52/tn"]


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
