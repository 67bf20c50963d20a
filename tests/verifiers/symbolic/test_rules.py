"""For each rule: a claim in a right and a wrong version, and what must be left alone."""

import re
from fractions import Fraction

import pytest

import misstep

M = r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}"


def verdict_on(text):
    """A problem may come first, before "||". Steps are parted by " ¶ "."""
    problem, _, steps = text.rpartition("||")
    return misstep.check(problem, steps.split(" ¶ "))


CLAIMS = {
    "arithmetic": [
        (r"$\sum_{k=1}^{10} k^2 = #$", "385", "358"),
        (r"$\prod_{k=1}^{4} (k + 1) = #$", "120", "24"),
        (r"$\lfloor 7/2 \rfloor + \sqrt[3]{27} = #$", "6", "7"),
        (r"$\cos \frac{\pi}{3} + \ln e^2 = #$", "2.5", "1.5"),
        ("$(1 + 2i)(3 - i) = #$", "5 + 5i", "1 + 5i"),
        (r"$\gcd(12, 18) + \text{lcm}(4, 6) = #$", "18", "30"),
        ("$101_2 + 12_{3} = #$", "10", "11"),
        ("$1011_2 = #_{10}$", "11", "13"),
        (r"$\langle 1,2,3 \rangle \cdot (4,5,6) = #$", "32", "30"),
        ("C(5, 2) = #", "10", "20"),
        (r"$2^2 + 3 \neq #$", "8", "7"),
        (r"$\frac{2 \pm \sqrt{12}}{2} = 1 \pm #$", r"\sqrt{3}", r"\sqrt{6}"),
        ("She needs 20 - 8 = # more stamps.", "12", "14"),
        ("It rings 4 × 6 = # times.", "24", "26"),
        ("52 trips/year × 3 km/trip = # km/year", "156", "146"),
        (r"\[ 6 \cdot 4 = # \] Out of these, some are red.", "24", "26"),
        ("So there are 6 × 5 = #!", "30", "35"),
        ("The discount is 20% of $80 = $#.", "16", "18"),
        ("The fence is 12 × 8 = # m.", "96", "86"),
        ("17 × 23 = #... so we go on.", "391", "381"),
        (r"$\frac{550 \text{ cups}}{110 \text{ cups/bag}} = # \text{ bags}$", "5", "6"),
        ("4 weeks × 7 days/week = # days", "28", "30"),
        ("4 cans × 3 tomatoes per can = # tomatoes", "12", "14"),
        ("There are 15 people + 24 guests = # people.", "39", "41"),
        ("0.30 × 180 = #", "54", "55"),
        ("They raised $430 + $750 = $#.", "1180", "1280"),
        ("It increased by 2 × 1.5 = #.", "3", "5"),
        ("Step 1: Melt = 2 cm/hour × 4 hours ¶ Step 2: Melt = # cm", "8", "18"),
        ("x = 459 * 5 / 255. Calculating, we get x = #.", "9", "90"),
        ("√16 × 2³ = #", "32", "24"),
        (rf"$\det {M} = #$", "-2", "2"),
        (rf"${M}^2 = \begin{{pmatrix}} 7 & 10 \\ 15 & # \end{{pmatrix}}$", "22", "16"),
        (r"$(1, 2, 3) \cdot (4, 5, 6) = #$", "32", "30"),
        (r"$(1, 0, 0) \times (0, 1, 0) = (0, 0, #)$", "1", "-1"),
        (r"$\int_0^1 x^2 \, dx = #$", r"\frac13", r"\frac12"),
        (r"\[ S = 12 \cdot 4 \] ¶ \[ = # \]", "48", "46"),
        ("Total cost = 20 + 23. Total cost = #.", "43", "44"),
        (r"This is $\frac{10}{4}$, which simplifies to $\frac{#}{2}$.", "5", "3"),
    ],
    "remainder": [
        ("So 47 ÷ 5 = 9 with a remainder of #.", "2", "3"),
        ("Write 100 in base 3.||100 ÷ 81 = 1 remainder #", "19", "29"),
    ],
    "congruence": [
        (r"$7^{2023} \equiv # \pmod{100}$", "43", "49"),
        ("2310 mod 42 = #", "0", "18"),
        (r"$3^{-1} \equiv # \pmod 7$", "5", "4"),
    ],
    "identity": [
        ("Expanding, $(x + 3)^2 = x^2 + #$.", "6x + 9", "9"),
        ("$f(x) = (x - 1)(x + 2) = x^2 + #$", "x - 2", "3x - 2"),
        ("Expand $(x + 3)^2$.||$(x + 3)^2 = x^2 + #$", "6x + 9", "9"),
        ("Together they sold x + 10x = #x.", "11", "10"),
        ("Simplifying, $3x + 2x = #x$.", "5", "6"),
        (r"We start. ¶ Simplifying, $\frac{2n}{n^2} = \frac{#}{n}$ By this we go on.", "2", "1"),
        (r"\[ K^2 + 3K - K^2 \] ¶ Combine like terms: \[ #K \]", "3", "4"),
        ("Expanding, $2(f(x) + 3) = 2f(x) + #$.", "6", "3"),
        (r"$y = \frac{2(b - a)}{a - b + 1} = \frac{2b - #a}{a - b + 1}$", "2", "3"),
        ("We factor: $a^3 - b^3 = (a - b)(a^2 # + b^2)$.", "+ ab", "- ab"),
        (r"$\frac{d}{dx}(x^3 \sin x) = 3x^2 \sin x # x^3 \cos x$", "+", "-"),
        ("Take $2(x + 1) + x$. This simplifies to $3x + #$.", "2", "1"),
    ],
    "derivation": [
        ("$7x + 12 = 341$ ¶ Subtracting 12 from both sides, $7x = #$.", "329", "339"),
        ("$2(a + b) = 5b + 4$. Expanding gives $2a + # = 5b + 4$.", "2b", "b"),
        ("$5x - 10 = 40$. Add 10 to both sides of the equation: $5x = #$.", "50", "30"),
        ("$5x - 10 = 40$ ¶ ## Solve for x ¶ Add 10 to both sides: $5x = #$", "50", "30"),
        ("$x^2 + 1 = 4x$, or equivalently $x^2 # 4x + 1 = 0$.", "-", "+"),
        ("This gives us $85 = -34x + 289$. Subtracting 289 yields $-34x = #$.", "-204", "204"),
        ("$y^3 - 7y = 6$. Rearranging, $y^3 - 7y # 6 = 0$.", "-", "+"),
        (r"$2^n + n = 20$. Subtracting $n$ gives $2^n = 20 # n$.", "-", "+"),
        ("Simplify: 2(x + 1) = 3(x - 1) 2x + 2 = 3x - 3 Rearranging: x - # = 0", "5", "1"),
    ],
    "inequality": [
        ("$-2x > 6$. Dividing by -2 gives $x # -3$.", "<", ">"),
        (r"$3n + 5 \le 20$, so $3n \le #$.", "15", "25"),
    ],
    "root": [
        ("Solving $10 + 4d = 90$ gives us $d = #$ and no more.", "20", "25"),
        ("$x^2 - 3x - 4 = 0$, so $x = 4$ or $x = #$.", "-1", "1"),
        (r"\[ 16 + x = 27 \] \[ x = # \]", "11", "8"),
    ],
    "substitution": [
        ("If $x = 3$, find $2x + 1$.||Substituting $x = 3$, $2x + 1 = #$.", "7", "8"),
        ("Let $T = 43$.||Substituting, $2T + 1 = #$.", "87", "85"),
        ("So $x = 3$. ¶ Then $x^2 + x = # + 3 = 12$.", "3^2", "2 \\cdot 3"),
        ("Let $f(x) = x^2 + 1$.||$f(f(2)) = #$", "26", "25"),
        ("Let $f(x) = x^3 + x$.||$f'(x) = 3x^2 + #$", "1", "x"),
    ],
    "number-fact": [
        ("Note that # is prime.", "97", "91"),
        ("Since $#$ is divisible by 9, we are done.", "81", "84"),
        ("We get $7 \\cdot 3 = 21$, which is #a multiple of 3.", "", "not "),
        ("So # is a perfect square.", "144", "145"),
        ("But # is a prime number itself.", "61", "51"),
    ],
    "worded-calculation": [
        ("When 47 is divided by 5, the remainder is #.", "2", "3"),
        ("47 divided by 5 is 9, and the remainder is #.", "2", "3"),
        ("15% of 80 is #.", "12", "14"),
        ("Okay, 17*23 is #.", "391", "381"),
        ("Multiplying 12 by 8 gives #.", "96", "86"),
        ("The sum of 12 and 9 is #.", "21", "22"),
        ("So the remainder when 100 is divided by 7 is #.", "2", "3"),
    ],
    "final-answer": [
        ("$6 \\cdot 7 = 42$ ¶ The answer is $\\boxed{#}$.", "42", "24"),
        ("$x = 15$. Therefore, the value of $x$ is $\\boxed{#}$.", "15", "51"),
    ],
}


@pytest.mark.parametrize(
    ("rule", "claim", "right", "wrong"),
    [(rule, *case) for rule, cases in CLAIMS.items() for case in cases],
)
def test_the_right_version_passes_and_the_wrong_one_is_flagged(rule, claim, right, wrong):
    passed, flagged = (verdict_on(claim.replace("#", each)) for each in (right, wrong))
    assert (passed.first_error, passed.scores[-1]) == (-1, 1)
    assert flagged.first_error == len(flagged.scores) - 1
    assert rule in [finding.rule for finding in flagged.findings]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("18/24 × 100 = 65%", "18/24 × 100 is 75%, not 65%"),
        ("18/24 = 65%", "18/24 is 75%, not 65%"),
        ("17 / 5 = 5", "17 / 5 is 3.4, not 5"),
        ("2 1/2 + 1 3/4 = 3 1/4", "2 1/2 + 1 3/4 is 4 1/4, not 3 1/4"),
        (r"$\pi \cdot 5^2 = 10\pi$", "π · 5^2 is 25π, not 10π"),
        ("48+24 = <<48+24=62>>62", "48+24 is 72, not 62"),
        ("So 50 is a perfect square.", "50 is no perfect square: 7^2 is 49"),
        ("$7x + 12 = 341$, so $7x = 339$.", "from 7x + 12 = 341, 7x is 329, not 339"),
    ],
)
def test_a_finding_gives_the_right_value_in_the_writers_form(text, message):
    assert [finding.message for finding in verdict_on(text).findings] == [message]


def test_a_slip_counts_in_the_step_that_spends_the_budget():
    verdict = misstep.check("", ["17 × 23 = 381. " + "And 1 + 2 = 3. " * 8_000, "1 + 1 = 2"])
    assert (verdict.scores, [note.rule for note in verdict.notes]) == ([0, None], ["budget"])


def test_a_counter_example_fails_one_of_the_two_equations():
    [finding] = verdict_on("$2(a + b) = 5b + 4$. Expanding gives $2a + b = 5b + 4$.").findings
    a, b = (Fraction(re.search(rf"{name} = ([-\d/]+)", finding.message)[1]) for name in "ab")
    assert (2 * (a + b) == 5 * b + 4) != (2 * a + b == 5 * b + 4)


def test_the_evidence_is_a_counter_example():
    [finding] = verdict_on("Expanding, $(x + 3)^2 = x^2 + 9$.").findings
    assert finding.message == "at x = 2 the left side is 25 and the right side is 13"
    [finding] = verdict_on("Take $2(x + 1) + x$. This simplifies to $3x + 1$.").findings
    assert finding.message == "at x = 2, 2(x + 1) + x is 8, but 3x + 1 is 7"


@pytest.mark.parametrize(
    "text",
    [
        "We get $x^2 + 1 = (x+3)^2$.",
        "$5 - 75 cents = $4.25",
        "$x^2 = y^2 + 13$. Factoring, $(x - y)(x + y) = 13$. So $x - y = 1$ and $x + y = 13$.",
        "Let $a + b = 0$.||$9 - ab = (a + b)(a - b)$. This simplifies to $9 - ab = 0$.",
        "Thus 4 × 15 = 5 m, so m = 12.",
        "$2x + 3y = 12$. The perpendicularity is equivalent to $3x - 2y = 0$.",
        "$2x + 2y = 20$ ¶ ## Step 2: Simplify the area equation ¶ $xy = 21$",
        "1. Solve $3x - 1 = 8$ ¶ 2. Solve $3x - 1 = -8$",
        "17 × 23 is 340... plus 51, so 391. 17 × 23 = 340... plus 51.",
        "Modulo 5, $3x + 4x = 2x$.",
        r"$\frac{2.54 \text{ cm}}{1 \text{ in}} = 1$",
        "30 minutes × 60 miles/hour = 30 miles",
        "1. Weight = 1959 penny + 2010 penny ¶ 2. Weight = 48 + 36",
        "100 increased by 10 × 2 = 120",
        r"Thus $12r\sqrt{5} = 12(24 - r) = 288 - 12r$.",
        "The lines are $y = 17 - 2x$. Rewriting these, we get: $y = 2x - 3$",
        r"The mean is 11.5098, and $11.5098 \times 720 = 8286.656$.",
        "$a + 14d = 999$. Substituting, 0 + 14 * 71 = 999. But 994 is less than 999.",
        "Then $N = abc = 6(a + b + c)$.",
        r"$\frac{e^2}{9} = \frac{8}{3}$, so $e^2 = 24$.",
        r"$S = 324000 + 28800 + 2880 = 355\boxed{680}$",
        r"$2\pi r = 44$, so $r = 7$.",
        "$12n = 100$, so $n = 9$ after rounding up.",
        "$60t = 30$, so $t = 30$ minutes.",
        "$2x > 10$, so $x > 0$.",
        "An odd function has $f(x) = x^2 + 1$ when $x > 0$.||$f(-2) = -5$",
        "In octal, 17 + 1 = 20. In base two, 11 × 11 = 1001.",
        r"In $\mathbb{Z}_5$, $3 + 4 = 2$.",
        "-17 ÷ 5 = -4 remainder 3.",
        "The change is $120 - $150 = $30 loss.",
        "It is 75 + 50 = $1.25.",
        "The mean is 4 + 6 + 8 / 3 = 6.",
        "2^{100} = 1267... which has 31 digits.",
        r"6 * 7 = the answer is \boxed{42}",
        "Take $y = x^2 + 1$. We shift it 5 units down. The equation becomes $y = x^2 - 4$.",
        "Take $y = 2x + 1$. Reflected in the x-axis, it becomes $y = -2x - 1$.",
        "Expanding the equation $x^2 + 1 = (x+3)^2$ is next.",
        "Case 1: $x = 2$. ¶ Case 2: $x + 1 = 6$.",
        "If $x = 2$, it is small. ¶ Substituting the other value, $x + 1 = 6$.",
        r"\[ a + b = 5 \] \[ a - b = 1 \]",
        "$a + b = 5$ and $a - b = 1$. Adding, $3a + b = 11$.",
        "$x^2 - 3x - 4 = 0$ ¶ $x = 4$ ¶ $x = -1$",
        r"$x = \frac{3 + 5}{2}$ or $x = -1$",
        r"$y = \sqrt{t^2} = |t| = t$",
        "Since $x^2 = x + 1$, $y = x^3 + x^2 = 2x^2 + x$.",
        "$3x = 10$, so $x = 3.33$.",
        r"$4n > 17$, so $n \ge 5$.",
        r"\[ 1 + 3 > x \] \[ 1 + x > 3 \]",
        "We need $x + 4 > 6$ and $x + 6 > 4$. Simplifying gives $x > 2$.",
        r"$(m + 1)^2 < 50$. Therefore, $m + 1 \le 7$.",
        r"Simplify it.||Recall that $(-a)^n = a^n$ for even $n$.",
        "Let $r < 0$. Then $rst = -1$ implies $|r|st = 1$.",
        "Substitute the value $xy = -5$ into the expanded expression to get $x^2 + y^2 = 14$.",
        "The line $y = 1 + x$ meets the square at a corner. The line $y = 1 - x$ does not.",
        "So $(x - 1)^2 + y^2 = (x + 3)^2 + y^2 = x^2 + (y - 1)^2$.",
        r"$\frac{d}{dx} y^2 = 2y \frac{dy}{dx}$",
        r"$k(k x (1 - x)) = x$. This simplifies to $k^2 x (1 - x) = x$.",
        r"$\frac{6.626 \times 10^{-34}}{2\pi} \approx 1.055 \times 10^{-34}$",
        r"$2000 = 2^4 5^3 = 2000$",
        "The last two digits of powers of 2 repeat, and 2^20 = 76.",
        "2024 ÷ 1024 = 1, remainder 2024 - 1024 = 1000",
        "$3n = 10$, so rounding up, $n = 4$.",
        r"$x + 1 = \sqrt{x + 7}$. Squaring, $x^2 + x - 6 = 0$.",
        r"$r^2 = (h - 2)^2 + k^2 = (h - 4)^2 + k^2$",
        r"$\tan^{-1}(-1) = \frac{3\pi}{4}$",
        "A number that ends in 4 is odd only in jokes.",
        "We check whether 91 is prime.",
        "The sum of 3 and 4 is prime.",
        "So $r^2 = 1 + (2 - r)^2 = 5 - 4r + r^2$.",
        r"Using $\pi = \frac{22}{7}$, we go on.",
        "It ends at 10 AM + 5 hours = 3 PM.",
        r"How many posts?||120 / 40 = 3 ¶ So the answer is $\boxed{4}$.",
        r"Check: $49 - 98 + 49 = 0$. ¶ So the answer is $\boxed{7}$.",
        "2 + 2 = 5. Wait, that is a mistake: 2 + 2 = 4.",
        "Find $2x$.||$x = 4$. The answer is $\\boxed{8}$.",
    ],
)
def test_no_false_alarm(text):
    assert verdict_on(text).findings == []


def test_many_costly_claims_leave_room_for_a_plain_one():
    costly = r"$\sum_{a=1}^{999} \sum_{b=1}^{999} ab = 1$"
    assert misstep.check("", [costly] * 50 + ["2 + 2 = 5"]).scores == [None] * 50 + [0]


@pytest.mark.parametrize(
    "filler",
    [
        "Then " + ", ".join(f"{n}^2 + 1 = {n * n + 1}" for n in range(30)),
        r"$\sum_{a=1}^{100} a^2 = 338350$",
    ],
    ids=["reading", "evaluating"],
)
def test_steps_past_the_budget_get_no_score_and_a_note(filler):
    verdict = misstep.check("", ["2 + 2 = 5", *[filler] * 500, "3 + 3 = 7"])
    [note] = [note for note in verdict.notes if note.rule == "budget"]
    assert (verdict.first_error, 0 < note.step < 500) == (0, True)
    assert set(verdict.scores[note.step :]) == {None}
