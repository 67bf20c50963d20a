"""Figures laid out for people."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """The first column names a row, and the others hold figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    emphasised: int | None = None
    """The row that holds the headline."""


def shown(figure: float | None) -> str:
    return "n/a" if figure is None else f"{figure:.1f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
