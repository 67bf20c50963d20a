"""Generated claims, whose truth comes from Python's fractions and from SymPy."""

from fractions import Fraction

import sympy
from hypothesis import given
from hypothesis import strategies as st

import misstep

OPERATIONS = [
    (r"{} + {}", lambda a, b: a + b),
    (r"{} - {}", lambda a, b: a - b),
    (r"{} \times {}", lambda a, b: a * b),
    (r"\frac{{{}}}{{{}^2 + 1}}", lambda a, b: a / (b * b + 1)),
]


def combined(parts):
    (form, operation), (left, a), (right, b) = parts
    return rf"\left({form.format(left, right)}\right)", operation(a, b)


def combinations(smaller):
    return st.tuples(st.sampled_from(OPERATIONS), smaller, smaller).map(combined)


NUMBERS = st.integers(1, 999).map(lambda n: (str(n), Fraction(n)))
EXPRESSIONS = combinations(st.recursive(NUMBERS, combinations, max_leaves=4))
FRAMES = st.sampled_from(["So ${}$.", "\\[ {} \\]", "We find \\({}\\) and go on."])


@given(EXPRESSIONS, FRAMES, st.integers(2, 50))
def test_a_true_chain_passes_and_a_corrupted_one_is_flagged(expression, frame, error):
    text, value = expression

    def score(result):
        chain = rf"x = {text} = \frac{{{result.numerator}}}{{{result.denominator}}}"
        return misstep.check("", [frame.format(chain)]).scores[0]

    assert (score(value), score(value + error)) == (1, 0)


@given(st.lists(st.integers(-9, 9).filter(bool), min_size=2, max_size=4), st.integers(1, 9))
def test_expansions(shifts, error):
    x = sympy.Symbol("x")
    factored = "".join(f"(x {shift:+})" for shift in shifts)
    expanded = sympy.expand(sympy.prod(x + shift for shift in shifts))
    steps = [f"$y = {factored} = {sympy.latex(side)}$" for side in (expanded, expanded + error * x)]
    assert [misstep.check("", [step]).scores[0] for step in steps] == [1, 0]


@given(st.text(r"0123456789+-*/^=<(){}[]|!%.,_ $\xi" + "\n²√≈", max_size=60))
def test_any_text_gets_a_verdict(text):
    verdict = misstep.check(text, [text, "1 + 1 = 2"])
    assert verdict.scores[1] == 1
    assert all(0 <= f.span[0] < f.span[1] <= len(text) for f in verdict.findings)
