import pytest

import misstep


def score(step, problem=""):
    return misstep.check(problem, [step]).scores[0]


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("So 17 × 23 = #.", "391", "381"),
        (r"\[ \frac{1}{3} + \frac14 = # \]", r"\frac{7}{12}", r"\frac{2}{7}"),
        ("She pays $1,250 - $150 = $#.", "1,100", "1,000"),
        (r"$12{,}000 \div 4 = \boxed{#}$", "3000", "300"),
        ("80 * 15% = #", "12", "14"),
        ("20 / 50 * 100 = #%", "40", "45"),
        ("3 boxes x 12 pens per box = # pens", "36", "38"),
        (r"\(5 \text{ cm} \times 4 \text{ cm} = # \text{ cm}^2\)", "20", "24"),
        ("17 ÷ 5 = 3 remainder #", "2", "1"),
        ("48/2 = <<48/2=#>># clips", "24", "26"),
        (r"$\sqrt{2} \approx #$", "1.41", "1.73"),
        ("10 / 3 = #", "3.33", "3.63"),
        ("0.1 + 0.2 = #", "0.3", "0.4"),
        ("2 1/2 + 1 = #", "3.5", "2.5"),
        (r"$2\frac{1}{2} \cdot 2 = #$", "5", "6"),
        ("$20(17) = #$", "340", "37"),
        ("$-2^2 + 2^{-1} = #$", "-3.5", "4.5"),
        ("- 3 + 4 = #", "7", "1"),
        ("3² − ½ = #", "8.5", "5.5"),
        ("１２ ＋ ３ ＝ #", "15", "16"),
        (r"$0.\overline{3} \cdot 3 = #$", "1", "2"),
        ("$2^{10} > #$", "1000", "2000"),
        ("$x = 2 + 3 = 5 \\le #$ and 1 + 1 = 2", "6", "4"),
        ("\\begin{align*} x &= 2 \\cdot 3 \\\\\n &= # \\end{align*}", "6", "5"),
        (r"$\binom{5}{2} + 3! = #$", "16", "13"),
        (r"$\sin 30^\circ + \log_2 8 = #$", "3.5", "4.5"),
    ],
)
def test_true_links_pass_and_false_ones_are_flagged(template, right, wrong):
    assert score(template.replace("#", right)) == 1
    assert score(template.replace("#", wrong)) == 0


@pytest.mark.parametrize(
    "step",
    [
        "10% of 50 = 0.1 * 50",
        "Half of 10 + 2 = 7",
        "3 boxes = 3 * 12",
        "17 / 5 = 3",
        "2 * 3 hours = 360 minutes",
        "1 hour + 30 minutes = 90 minutes",
        "25 * 8 cents = $2",
        "3 + 4 = 7 * 2 = 14",
        "390 + 10 = 40 modulo 360",
        "Try 2: 2 + 1 = 5, so no.",
        "We get 2 * 3 = 7, which is a contradiction.",
        "3:00 + 2 = 5:00",
        "3,5 + 1 = 4,5",
        "80 + 25% = 100",
        "6 ÷ 1/2 = 12",
        "$[2.7] = 2$",
        r"$\sin(30) = 0.5$",
        r"$\log 8 = 3$",
        "1/3 = 33%",
        "3.14159 * 2.5^2 = 19.63",
        "In base 8, 7 + 1 = 10.",
        "500,000 * 3 = 1.5 million",
        "```\n1 + 1 = 3\n```",
        "__import__('os').system('false') = 1 + 1",
    ],
)
def test_what_is_true_in_some_reading_is_not_flagged(step):
    assert score(step) != 0


def test_the_finding_marks_the_link_and_gives_the_value():
    verdict = misstep.check("", ["1 + 1 = 2", "That is 17 × 23 = 381.", "Fine.", "2 * 2 = 4"])
    assert verdict.scores == [1, 0, None, 1]
    [finding] = verdict.findings
    assert (finding.step, finding.span, finding.message) == (1, (8, 21), "17 × 23 is 391, not 381")


def test_a_slip_in_the_last_digit_is_a_note():
    verdict = misstep.check("", [r"$\sqrt{7} \approx 2.66$"])
    assert (verdict.first_error, verdict.findings) == (-1, [])
    assert "2.6457" in verdict.notes[0].message


@pytest.mark.parametrize(
    "costly", ["9^{9^{9^9}}", "(10^6)!", "(" * 5000 + "1" + ")" * 5000, "9" * 9000, "1/0"], ids=len
)
def test_a_costly_claim_is_left_and_the_rest_is_judged(costly):
    assert misstep.check("", [f"${costly} = 1 + 1$", "2 + 2 = 5"]).scores == [None, 0]


@pytest.mark.parametrize(
    "deep", ["√" * 590 + "2", r"\sqrt" * 400 + "2", "80" + " + 1%" * 60], ids=len
)
def test_nesting_without_brackets_is_bounded_too(deep):
    assert misstep.check("", [f"${deep} = 7$", "2 + 2 = 5"]).scores == [None, 0]


@pytest.mark.parametrize(("claimed", "expected"), [("90", 1), ("80.15", 1), ("92", 0)])
def test_percents_may_be_added_and_taken_off_in_turn(claimed, expected):
    assert score(f"80 + 25% - 10% = {claimed}") == expected
