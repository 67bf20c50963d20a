"""What answer a formula gives: the result of a calculation, or a whole equation."""

import re

from misstep.answers.statement import Statement
from misstep.answers.units import measure_of
from misstep.answers.values import Value

_EQUALS = re.compile(r"(?<![<>!])=|\\equiv|≡")
_NEXT_LINE = re.compile(r"\\\\(?![^{}]*\\end\{\w*(?:matrix|cases))|\\implies|\\Rightarrow|[⇒⟹]")
_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{(?:align|equation|gather|eqnarray)\w*\*?\}")
_GOES_ON_AS_A_LIST = re.compile(r"(?:,|\bor\b|\band\b)[^()]*$(?<!\d{3})")
_UNKNOWN = re.compile(r"(?<![A-Za-z\\])[a-z](?![a-z])")
_SPEAKS_OF_AN_EQUATION = re.compile(
    r"\bequations? (?:of|for|is|that)\b|\b(?:line|plane|circle|parabola|ellipse) is\b|方程[为是]"
)


def statement_of(value: Value, problem: str, sentence: str = "") -> Statement:
    """Of "3 × 4 = 12" or "x = 12", the 12. An equation that is itself the answer stays whole."""
    line = _last_line(value.text)
    sides, answer = _sides(line), result_of(value.text)
    if len(sides) == 2 and re.search(r"(?<![A-Za-z\\])[xyz]", left := sides[0]):
        is_a_function = len(left) == 1 and _UNKNOWN.search(re.sub(r"\\text\{.*?\}", "", answer))
        is_a_curve = len(left) > 1 and _SPEAKS_OF_AN_EQUATION.search(f"{problem} {sentence}")
        if is_a_function or (is_a_curve and not is_asked(left, problem)):
            answer = line
    # "5m" is a length if the problem speaks of metres.
    quantity = re.fullmatch(r"([\d.,]+)([A-Za-z]{1,2})", answer)
    measure = quantity and measure_of(quantity[2])
    if quantity and measure and measure in map(measure_of, re.findall("[a-z]{4,}", problem)):
        return Statement(value.start, value.end, quantity[1], quantity[2])
    return Statement(value.start, value.end, answer, value.unit)


def result_of(formula: str) -> str:
    """The last side of its last line. Of "7 = x", the 7."""
    sides = _sides(_last_line(formula))
    is_reversed = (
        len(sides) == 2 and re.fullmatch("[A-Za-z]", sides[1]) and re.search(r"\d", sides[0])
    )
    result = sides[0 if is_reversed else -1]
    is_in_brackets = result.count(")") > result.count("(") + result.count("[")
    return result.removesuffix(")") if is_in_brackets else result


def is_asked(expression: str, problem: str) -> bool:
    """Whether the problem has this expression on its own, as in "Find a + b."."""
    sought = re.escape("".join(expression.split()))
    return bool(re.search(rf"(?<![-+=^(]){sought}(?![-+=\d^])", "".join(problem.split())))


def _last_line(formula: str) -> str:
    lines = [line.strip().rstrip(" .,") for line in _NEXT_LINE.split(_ENVIRONMENT.sub("", formula))]
    line = next(filter(None, reversed(lines)), "")
    return line if "matrix" in line else line.replace("&", "")


def _sides(line: str) -> list[str]:
    """What stands between its equals signs. A list such as "x = 1, y = 2" is left whole."""
    sides: list[str] = []
    start = 0
    for sign in _EQUALS.finditer(line):
        side = line[start : sign.start()]
        if side.count("{") == side.count("}"):
            sides.append(side.strip())
            start = sign.end()
    is_list = any(map(_GOES_ON_AS_A_LIST.search, sides[1:]))
    return [line] if is_list else [*sides, line[start:].strip()]
