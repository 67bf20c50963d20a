"""The process that runs Math-Verify. It answers a question a line."""

import faulthandler
import json
import logging
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

from misstep.answers.magnitudes import magnitudes

_ORPHAN_SECONDS = 30
_MAX_EXPONENT = 1e6
_DIGITS = 50
# Relative to the larger value.
_DECIMAL_TOLERANCE = 1e-4
_EXACT_TOLERANCE = 1e-30


@lru_cache(maxsize=4_096)
def _parsed(answer: str) -> Any:
    # In a box, the whole answer is read. Bare, only the last number of an equation would be.
    found = parse(
        f"$\\boxed{{{answer}}}$", [LatexExtractionConfig()], "no_fallback", parsing_timeout=None
    )
    return found[0] if found else None


def _is_tractable(parsed: Any) -> bool:
    if isinstance(parsed, sympy.Basic):
        for power in parsed.atoms(sympy.Pow):
            if power.exp.is_number and abs(power.exp.evalf()) > _MAX_EXPONENT:
                return False
    return parsed is not None


def _same(reference: Any, answer: Any) -> bool:
    # Math-Verify would take any equation for its right side: 3x - y = 0 for 0.
    equations = [side for side in (reference, answer) if isinstance(side, sympy.Eq)]
    if len(equations) == 1 and equations[0].lhs.is_Add and equations[0].lhs.free_symbols:
        return False
    return bool(verify(reference, answer, timeout_seconds=None)) and not _differ(reference, answer)


def _differ(first: Any, second: Any) -> bool:
    """Math-Verify rounds to a fixed number of places, so all tiny values are equal to it."""
    first, second = (side.rhs if isinstance(side, sympy.Eq) else side for side in (first, second))
    if isinstance(first, sympy.Tuple) and isinstance(second, sympy.Tuple):
        return any(map(_differ, first, second))
    if not all(isinstance(side, sympy.Expr) and side.is_number for side in (first, second)):
        return False
    if first.has(sympy.UnevaluatedExpr) or second.has(sympy.UnevaluatedExpr):
        return False  # A percentage, which equals its number or a hundredth of it.
    has_decimals = first.has(sympy.Float) or second.has(sympy.Float)
    tolerance = _DECIMAL_TOLERANCE if has_decimals else _EXACT_TOLERANCE
    left, right = first.evalf(_DIGITS, chop=False), second.evalf(_DIGITS, chop=False)
    finite = left.is_finite and right.is_finite
    return bool(finite and abs(left - right) > tolerance * max(abs(left), abs(right)))


_QUESTIONS: dict[str, Callable[..., Any]] = {
    "tractable": _is_tractable,
    "same": _same,
    "magnitudes": magnitudes,
}


def main() -> None:
    logging.disable()
    _same(_parsed("x + 1"), _parsed(r"\frac{2}{3} + x"))  # Whatever is imported lazily, untimed.
    print("ready", flush=True)
    for line in sys.stdin:
        # If its parent is killed, nobody else would end a calculation that never does.
        faulthandler.dump_traceback_later(_ORPHAN_SECONDS, exit=True)
        question, *answers = json.loads(line)
        try:
            reply = json.dumps(_QUESTIONS[question](*map(_parsed, answers)), allow_nan=False)
        except Exception:  # SymPy raises anything on nonsense, which then equals only itself.
            reply = "null"
        faulthandler.cancel_dump_traceback_later()
        print(reply, flush=True)


if __name__ == "__main__":
    main()
