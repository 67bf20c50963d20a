"""Any result → a pandas DataFrame."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.errors import InputError, MissingExtraError
from misstep.item import Item
from misstep.runs.folder import output_of, read_manifest
from misstep.runs.format import OUTPUTS
from misstep.runs.stored import StoredRun
from misstep.solution import Solution
from misstep.support.jsonl import Journal
from misstep.verdict import RowIndex, Verdict


def to_dataframe(results: Any) -> Any:
    """Turn verdicts, choices, rows or figures into a DataFrame. This needs pandas.

    Verdicts on the rows of a DataFrame keep its index, so the two can be joined.

    Args:
        results: Solutions, verdicts, the pairs of `check_many`, the choices of `select`, the
            records of `sample`, `split` or `label_…`, or a run folder: a row for each. Or the
            result of `evaluate`, `compare` or `table`: a row for each figure.
    """
    try:
        import pandas
    except ImportError:
        raise MissingExtraError("A DataFrame needs pandas. Run: pip install pandas") from None
    if isinstance(results, Mapping) and "signature" in results:
        return pandas.DataFrame(_figures(results))
    if isinstance(results, str | os.PathLike):
        results = _stored(Path(results).expanduser())
    is_one = isinstance(results, Mapping) or not isinstance(results, Iterable)
    listed = [results] if is_one else list(results)
    frame = pandas.DataFrame(map(_row, listed))
    if listed and len(indices := list(filter(None, map(_index, listed)))) == len(listed):
        labels, names = [index.label for index in indices], indices[0].names
        frame.index = pandas.Index(labels, name=names if len(names) > 1 else names[0])
    # One unjudged solution would otherwise turn a column of indices into floats.
    types = {"first_error": "Int64", "answer_starts": "Int64", "answer_correct": "boolean"}
    is_of_verdicts = "status" in frame and "scores" in frame
    return frame.astype({k: kind for k, kind in types.items() if k in frame and is_of_verdicts})


def _stored(folder: Path) -> Iterable[Any]:
    """A run's solutions with their labels and verdicts, or else the records that it made."""
    if read_manifest(folder).task in OUTPUTS:
        return (entry for _, entry in Journal(output_of(folder)))
    return StoredRun(folder).results()


def _index(result: Any) -> RowIndex | None:
    match result:
        case Item(row_index=RowIndex() as index), _:
            return index
        case (_, Verdict() as verdict) | (Verdict() as verdict):
            return verdict.row_index
    return None


def _row(result: Any) -> dict[str, Any]:
    match result:
        case Solution() as solution, Verdict() as verdict:
            return solution.to_dict() | _row(verdict)
        case Item() as item, Verdict() as verdict:
            return replace(item, row_index=None).to_dict() | _row(verdict)
        case Verdict():
            messages = (each.message for each in result.findings if each.step == result.first_error)
            return result.to_dict() | {"message": next(messages, result.reason)}
        case Mapping():
            return dict(result)
    if not hasattr(result, "to_dict"):
        raise InputError(f"{result!r:.60} is no result that has rows.")
    return dict(result.to_dict())


def _figures(evaluation: Mapping[str, Any]) -> list[dict[str, Any]]:
    if "columns" in evaluation and "rows" in evaluation:
        return [
            {"verifier": row["name"], "published": row["published"], **column, **cell}
            for row in evaluation["rows"]
            for column, cell in zip(evaluation["columns"], row["cells"], strict=True)
            if cell
        ]
    if "intervals" not in evaluation:
        return [{"figure": name, **entry} for name, entry in _leaves(evaluation.get("figures", {}))]
    values = dict(_leaves(evaluation))
    return [
        {
            "figure": name,
            "value": values[name],
            **dict(zip(("low", "high"), ends or (None, None), strict=True)),
        }
        for name, ends in _leaves(evaluation["intervals"])
    ]


def _leaves(tree: Mapping[str, Any], path: str = "") -> Iterable[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, Mapping) and "difference" not in value:
            yield from _leaves(value, f"{path}{name}.")
        else:
            yield f"{path}{name}", value
