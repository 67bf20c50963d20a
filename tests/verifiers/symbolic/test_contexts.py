"""A claim is judged in its context, and what is known flows on."""

import pytest

import misstep


def first_error(text):
    problem, _, solution = text.rpartition(" § ")
    return misstep.check(problem, solution.split(" ¶ ")).first_error


@pytest.mark.parametrize(
    "text",
    [
        "Use characteristic 2. § $1 + 1 = 0$. ¶ Go on. ¶ Expanding, $(a+b)^2 = a^2 + b^2$.",
        r"Compute in $\mathbb{F}_5$. § $3 + 4 = 2$. ¶ $\frac{1}{3} = 2$. ¶ So 3 times 4 is 2.",
        "Simplify in Boolean algebra. § We have $1 + 1 = 1$. ¶ Expanding, $x(x + y) = x + xy$.",
        "Solve 2x ≡ 3 (mod 7). § Since 2 × 4 = 8 leaves 1, 2⁻¹ = 4.",
        "Work modulo 7. § The inverse is $4 = 2^{-1}$.",
        "Use base 2 from now on. § 1 + 1 = 10.",
        "In the tropical semiring, add them. § 3 + 5 = 3.",
    ],
)
def test_another_arithmetic_that_the_problem_names(text):
    assert first_error(text) == -1


@pytest.mark.parametrize(
    "text",
    [
        "Solve 2x ≡ 3 (mod 7). § So 2⁻¹ = 5.",
        "Work in a field of characteristic 2. § $1 + 1 = 1$.",
        "Count the rows in Boolean algebra. § There are 2^3 = 9 rows.",
        "A tropical fish costs $12. What do 7 cost? § 7 × 12 = 74.",
        "Add them. § In Boolean algebra, 1 + 1 = 1.",
        "Find the characteristic polynomial. § Expanding, $(x + 3)^2 = x^2 + 9$.",
    ],
)
def test_a_slip_is_found_in_it_too(text):
    assert first_error(text) == 0


PROOF = (
    r"Assume for contradiction that $\sqrt2 + \sqrt3 \le 3$. ¶ Squaring, $5 + 2\sqrt6 \le 9$. ¶ "
    r"So $\sqrt6 \le 2$. ¶ Squaring again, $6 \le 4$, which is absurd."
)


@pytest.mark.parametrize(
    ("text", "step"),
    [
        (PROOF, -1),
        (PROOF.replace(r"\le", "="), -1),
        (r"Suppose for contradiction that $\sqrt2 > 2$.", -1),
        ("He earns 25 * 3 = 80 + 5. ¶ That is what he lost by not working.", 0),
        (r"If $\sqrt2 > 2$, then $2 > 4$. ¶ That is a contradiction.", -1),
        (r"Suppose, to the contrary, that $2^{10} < 1000$. ¶ Then $1024 < 1000$. ¶ Absurd!", -1),
        (r"Try k = 8: \[ 64 \leq 50 < 81, \] which is not true.", -1),
        (
            r"Solve $2x + 1 = 8$. § For x = 3: $2 \cdot 3 + 1 = 8$. ¶ So 3 is not a solution.",
            -1,
        ),
        ("- Side 5: 2 + 2 > 5 (invalid)\n- Side 3: 2 + 2 > 3 (valid)", -1),
        (PROOF.replace(r"\le 9", r"\le 8"), 1),
        (PROOF.replace("So ", "Also 17 × 23 = 381. So "), 2),
        (PROOF.removesuffix(", which is absurd."), 1),
        (PROOF + " ¶ So $2^{10} < 1000$.", 4),
        ("Suppose that n is odd. ¶ 17 × 23 = 381. ¶ This is a contradiction.", -1),
        (
            "Suppose that n is odd. ¶ 17 × 23 = 381 is the count. ¶ So n is even, a contradiction.",
            1,
        ),
        (
            "Suppose that 17 × 20 = 330. ¶ 330 + 61 = 391. ¶ Absurd. The answer is 391.",
            0,
        ),
        ("Try -3: $81 - 81 ≠ 0$. ¶ So -3 is not a root.", 0),
    ],
)
def test_a_supposition_that_ends_in_a_contradiction(text, step):
    assert first_error(text) == step


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("17 × 20 = 330. Wait, that's wrong. ¶ 330 + 61 = 391.", 0),
        ("Is 17 × 20 = 330? Yes. ¶ 330 + 61 = 391.", 0),
        ("Suppose 17 × 20 = 330. Then 330 + 61 = 391.", 0),
        ("17 × 20 = 330? ¶ 330 + 61 = 391?", 0),
        ("17 × 23 = 381? ¶ The answer is 381.", 0),
        ("17 × 23 = 1,381? ¶ So there are $\\boxed{1{,}381}$ tiles.", 0),
        ("$2x + 3 = 11$? ¶ $2x = 14$? ¶ $x = 7$?", 1),
        ("17 × 23 = 381. No, it should be 391. ¶ 381 + 5 = 386.", 0),
        ("Expanding, is $(x + 3)^2 = x^2 + 9$? ¶ Then $2(x^2 + 9) = 2x^2 + 18$.", 0),
        ("17 × 23 = 381? ¶ The answer is 381. Hope this helps.", 0),
        ("Is 17 × 23 = 381? ¶ Adding 9 to 381 gives 390.", 0),
        ("1/2 + 1/3 = 2/5? ¶ The answer is $\\frac{2}{5}$.", 0),
        ("Is 2 + 4 = 7? ¶ 7 + 3 = 10.", 0),
        ("9 - 6 = 2. Oops, 9 - 6 = 3. ¶ Area = 7 × 3 / 2 = 10.5.", -1),
        ("17 × 23 = 381. Wait. ¶ 17 × 23 = 391. ¶ I was off by 391 - 381 = 10.", -1),
        ("Is 324 × 324 = 104? ¶ 324 × 324 = 104976. ¶ $104\\,976 + 24 = 105\\,000$.", -1),
        ("Is 25 + 36 = 64? No. ¶ Since 61 is less than 64, it is obtuse.", -1),
        ("Is 17 × 20 = 330? No. ¶ 17 × 20 = 340. ¶ 340 + 51 = 391.", -1),
        ("Is 17 × 20 = 330? ¶ 330 + 51 = 381. ¶ Wait, 17 × 20 = 340. ¶ 340 + 51 = 391.", -1),
        ("Is 17 × 23 = 381? ¶ So 381 is not the product.", -1),
        ("Reach 330. § Is 17 × 20 = 330? No. ¶ 330 - 10 = 320.", -1),
        ("Is 17 × 20 = 330? No. ¶ 33 × 10 = 330. ¶ 330 + 1 = 331.", -1),
    ],
)
def test_an_excused_value_is_an_error_once_it_is_used(text, step):
    assert first_error(text) == step


def test_question_marks_earn_no_reward():
    reward = misstep.Reward("symbolic")
    assert reward(["What is 17 × 23?"], ["17 × 20 = 330?\n\n330 + 61 = 391?"]) == [0]


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("Solve $2x+3=11$. § Subtracting 3 gives $2x = 14$. ¶ $x = 7$", 0),
        ("Solve 2x + 3 = 11. § 2x = 14 ¶ x = 7", 0),
        ("Solve $2x+3=11$. § We want x alone. ¶ The solution is $x = 7$.", 1),
        (r"Solve $\sqrt{x+1} = 3$. § Squaring gives $x + 1 = 6$.", 0),
        ("Solve $x + y = 10$ and $x - y = 2$. § Adding them gives $2x = 14$.", 0),
        ("Find the slope of $x - 2y = 4$. § We rewrite the given line as $y = 2x - 2$.", 0),
        ("Solve $2x+3=11$. § Subtracting 3 gives $2x = 8$. ¶ $x = 4$", -1),
        ("Solve $x + y = 10$ and $x - y = 2$. § Adding them gives $2x = 12$. ¶ So $y = 4$.", -1),
        ("Solve $x^2 - 5x + 6 = 0$. § Try $x = 1$. ¶ We will start with $x = 0$.", -1),
        (r"Solve $\frac{3}{x-1} = 2$. § First find the excluded value: $x - 1 = 0$.", -1),
        ("Solve $x^3 - 3x + 1 = 0$. § Take the derivative. ¶ $3x^2 - 3 = 0$", -1),
        ("Find a line parallel to 2x + 3y = 6. § The answer is 2x + 3y = 18.", -1),
        ("Solve x + y = 10 and x - y = 2. § Adding the two equations, 2x = 14.", 0),
        ("Solve $|x - 3| = 5$. § The sign changes when $x - 3 = 0$.", -1),
        ("Find a line parallel to $x - 2y = 4$. § One such line is $x - 2y = 9$.", -1),
        ("If $2x + 3 = 11$, find $4x$. § Doubling, $4x + 6 = 22$, so $4x = 16$.", -1),
    ],
)
def test_the_problems_equations_are_premises(text, step):
    assert first_error(text) == step


def test_many_excused_claims_leave_the_budget_for_a_later_slip():
    asked = [f"Is {n} + 7 = {100_000 + n}? No." for n in range(300)]
    assert misstep.check("", [*asked, "17 * 23 = 381"]).first_error == 300
