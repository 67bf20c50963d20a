"""substitution: values, and functions, that the problem or an earlier step has fixed."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.equations import Equation, described, seeded_point
from misstep.verifiers.symbolic.expression import Node, variables, walk
from misstep.verifiers.symbolic.numbers import Number, UncheckableError
from misstep.verifiers.symbolic.rulings import (
    CONFIRMED,
    Result,
    Ruling,
    refuted,
)

_SUPPOSES = re.compile(
    r"\b(?:if|when|for|try|case|suppose|assum\w+|at|or|test\w*|check\w*|example)\b", re.IGNORECASE
)
_SUBSTITUTES = re.compile(r"substitut|plug", re.IGNORECASE)
_SUBSTITUTES_ALGEBRA = re.compile(
    r"(?:substitut|plug)\w* (?:th(?:is|at) (?:expression|in|back)|it\b)", re.IGNORECASE
)
_CASES = re.compile(
    r"cases\}|array\}|otherwise|piecewise|period|\b(?:even|odd)\b|\\in ?(?:\\left)?[\[(]",
    re.IGNORECASE,
)
_ASKS = re.compile(r"for which|solve|find|satisf|equation|how many", re.IGNORECASE)
_MOST_DEFINITIONS = 8


def check_values(analysis: Analysis) -> Iterator[Result]:
    links = [link for link in _links(analysis) if not link.right.variables]
    fixed = _fixed(analysis) if links else {}
    links = [link for link in links if link.left.variables <= fixed.keys()]
    yield from analysis.each(links, partial(_with_values, fixed))


def check_functions(analysis: Analysis) -> Iterator[Result]:
    links = [link for link in _links(analysis) if link.left.readings[0].op == "call"]
    if links and (definitions := _definitions(analysis)):
        yield from analysis.each(links, partial(_with_functions, definitions))


def _links(analysis: Analysis) -> list[Link]:
    return [
        link
        for link in analysis.links
        if link.relation == "="
        and link.left.variables
        and not (link.left.name or link.chain.modulus or link.restates)
    ]


def _fixed(analysis: Analysis) -> dict[str, Equation]:
    """The variables that are given one value, and no other anywhere, so that none can be stale."""
    first: dict[str, Equation] = {}
    changing = set()
    for equation in analysis.equations:
        if equation.solved and len(equation.variables) == 1:
            name, value = equation.solved
            known = first.setdefault(name, equation).solved
            if known and known[1].readings != value.readings:
                changing.add(name)
    # A value that could not be read, such as x = ±2, is another value too.
    changing |= {
        chain.sides[0].name
        for chain in [*analysis.given, *analysis.chains]
        if chain.sides[0].name and not chain.sides[-1].readings
    }
    return {name: equation for name, equation in first.items() if name not in changing}


def _with_values(fixed: dict[str, Equation], link: Link, analysis: Analysis) -> Ruling | None:
    """2x + 1 = 2(3) + 1"""
    chain, names = link.chain, link.left.variables
    if link.left.is_measured or link.right.is_measured:
        return None
    point: dict[str, Number] = {}
    for name in names:
        source = fixed[name].chain
        lead = analysis.context.before(source.step, source.span)
        # The problem's "if x = 3" holds throughout, unless it is an example.
        supposed = _SUPPOSES.search(lead) if source.step >= 0 else "example" in lead.lower()
        if source.position >= chain.position or (supposed and source.step != chain.step):
            return None
        point |= fixed[name].solutions(analysis.evaluator)[0]
    claim = Equation(link.left, link.right, chain)
    rounded = any(fixed[name].is_rounded for name in names)
    if claim.holds(point, analysis.evaluator, rounded=rounded):
        return CONFIRMED
    # "x + 1 = 6" may be a new equation. "x + 1 = 2 + 1 = 3" is a calculation.
    calculates = not link.right.literal and link.right is not chain.sides[-1]
    written = {part.value for part in walk(link.right.readings[0]) if part.op == "num"}
    calculates = calculates and all(abs(value) in written for value in point.values())
    lead = analysis.context.before(chain.step, chain.span)
    if not (calculates or _SUBSTITUTES.search(lead)) or _SUBSTITUTES_ALGEBRA.search(lead):
        return None
    if any(
        part.op in ("degrees", "sin", "cos", "tan")
        for side in (link.left, link.right)
        for reading in side.readings
        for part in walk(reading)
    ):
        return None
    value, other = claim.shown_at(point, analysis.evaluator)
    return refuted(
        f"with {described(point)}, {link.left.quote} is {value}, not {other}",
        link.left.quote,
        value,
    )


def _definitions(analysis: Analysis) -> dict[str, tuple[Node, Node]]:
    """The functions that the problem defines once, by one formula in one variable."""
    if _CASES.search(analysis.context.problem):
        return {}
    heads = [
        (chain, chain.sides[0].readings[0])
        for chain in analysis.given
        if chain.relations and chain.sides[0].readings
    ]
    heads = [
        (chain, head) for chain, head in heads if head.op == "call" and variables(head.args[0])
    ]
    counts = Counter(head.name for _, head in heads)
    return {
        head.name: (head.args[0], chain.sides[1].readings[0])
        for chain, head in heads[:_MOST_DEFINITIONS]
        if counts[head.name] == 1
        and chain.relations == ["="]
        and len(head.args) == len(chain.sides[1].readings) == 1
        and head.args[0].op == "var"
        and not chain.sides[1].name
        and not _ASKS.search(analysis.context.before(-1, chain.span))
        and chain.sides[1].variables == {head.args[0].name}
    }


def _expanded(node: Node, definitions: dict[str, tuple[Node, Node]], analysis: Analysis) -> Node:
    args = tuple(_expanded(arg, definitions, analysis) for arg in node.args)
    if node.op != "call":
        return node._replace(args=args)
    if node.name.removesuffix("'") not in definitions or len(args) != 1:
        raise UncheckableError
    variable, body = definitions[node.name.removesuffix("'")]
    if node.name.endswith("'"):
        body = Node("derivative", (body,), variable.name)
    # Bound, not pasted in, so that f(f(f(x))) stays as small as it is written.
    return Node("let", (args[0], body), variable.name)


def _with_functions(
    definitions: dict[str, tuple[Node, Node]], link: Link, analysis: Analysis
) -> Ruling | None:
    """f(3) = 2(3) + 1, or f'(x) = 2"""
    left, right = link.left, link.right
    if right.name or right.is_measured:
        return None
    expanded = [
        side.read_as([_expanded(tree, definitions, analysis) for tree in side.readings])
        for side in (left, right)
    ]
    claim = Equation(expanded[0], expanded[1], link.chain)
    derivative = left.readings[0].name.endswith("'")
    # f(x) = 5 and f(x + 1) = f(x) are equations to solve.
    if claim.variables and not (derivative and claim.left.variables == claim.right.variables):
        return None
    point = seeded_point(claim.variables, 0)
    if claim.holds(point, analysis.evaluator):
        return CONFIRMED
    value, other = claim.shown_at(point, analysis.evaluator)
    where = f"at {described(point)}, " if point else ""
    return refuted(
        f"by the problem's definition, {where}{left.quote} is {value}, not {other}",
        left.quote,
        "" if point else value,
    )
