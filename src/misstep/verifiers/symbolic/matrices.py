"""Small matrices. A vector is one with a single row or column."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add, mul

from misstep.verifiers.symbolic.numbers import (
    Number,
    UncheckableError,
    alike,
    inexact,
    integer,
    mp,
    shown,
)

MAX_SIDE = 4
_MAX_POWER = 8


def _apply(operation: Callable[[Number, Number], Number], values: Iterable[Number]) -> Number:
    return reduce(lambda first, second: operation(*alike(first, second)), values)


def _dot(first: Iterable[Number], second: Iterable[Number]) -> Number:
    return _apply(add, [_apply(mul, pair) for pair in zip(first, second, strict=True)])


@dataclass(frozen=True)
class Matrix:
    rows: tuple[tuple[Number, ...], ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def entries(self) -> list[Number]:
        return [entry for row in self.rows for entry in row]

    def refilled(self, entries: Iterable[Number]) -> "Matrix":
        return filled(list(entries), self.shape[1])

    def __str__(self) -> str:
        return "(" + "; ".join(", ".join(map(shown, row)) for row in self.rows) + ")"


def filled(entries: list[Number], width: int) -> Matrix:
    if any(isinstance(entry, Matrix) for entry in entries):
        raise UncheckableError
    return Matrix(tuple(tuple(entries[n : n + width]) for n in range(0, len(entries), width)))


def operate(op: str, values: list[Number]) -> Number:
    """An operation with a matrix among its operands."""
    first, last = values[0], values[-1]
    if op == "neg":
        return _product(Fraction(-1), first)
    if op == "mul":
        return reduce(_product, values)
    if not isinstance(first, Matrix):
        raise UncheckableError
    square, vector = first.shape[0] == first.shape[1], 1 in first.shape
    same_shape = all(isinstance(value, Matrix) and value.shape == first.shape for value in values)
    if op == "add" and same_shape:
        cells = zip(*(matrix.entries for matrix in values), strict=True)
        return first.refilled(_apply(add, cell) for cell in cells)
    if op == "cross" and same_shape and len(first.entries) == 3:
        a, b = first.entries, last.entries
        return first.refilled(_dot((a[n - 2], -a[n - 1]), (b[n - 1], b[n - 2])) for n in range(3))
    if op in ("det", "abs") and square:
        return _determinant(first.rows)
    if op == "abs" and vector:
        return mp.sqrt(sum(abs(inexact(entry)) ** 2 for entry in first.entries))
    if op == "pow" and square and not isinstance(last, Matrix) and 0 < integer(last) <= _MAX_POWER:
        return reduce(_product, [first] * integer(last))
    raise UncheckableError


def _product(first: Number, second: Number) -> Number:
    if not isinstance(first, Matrix):
        if isinstance(second, Matrix):
            return _product(second, first)
        return _apply(mul, (first, second))
    if not isinstance(second, Matrix):
        return first.refilled(_apply(mul, (entry, second)) for entry in first.entries)
    if first.shape == second.shape and 1 in first.shape:
        return _dot(first.entries, second.entries)
    columns = list(zip(*second.rows, strict=True))
    return filled([_dot(row, column) for row in first.rows for column in columns], len(columns))


def _determinant(rows: tuple[tuple[Number, ...], ...]) -> Number:
    if len(rows) == 1:
        return rows[0][0]
    minors = [tuple(row[:n] + row[n + 1 :] for row in rows[1:]) for n in range(len(rows))]
    return _dot(rows[0], [(-1) ** n * _determinant(minor) for n, minor in enumerate(minors)])
