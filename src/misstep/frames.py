"""Any result → a pandas DataFrame."""

from collections.abc import Iterable, Mapping
from typing import Any

from misstep.errors import InputError, MissingExtraError
from misstep.solution import Solution
from misstep.verdict import Verdict


def to_dataframe(results: Any) -> Any:
    """A DataFrame of what a function of misstep has returned. It needs pandas.

    Args:
        results: Solutions, verdicts, the pairs of `check_many`, the choices of `select`, or the
            records of `sample`, `split` or `label_…`: a row for each. Or the result of `evaluate`,
            `compare` or `table`: a row for each figure.
    """
    try:
        import pandas
    except ImportError:
        raise MissingExtraError("A DataFrame needs pandas. Run: pip install pandas") from None
    if isinstance(results, Mapping) and "signature" in results:
        return pandas.DataFrame(_figures(results))
    is_one = isinstance(results, Mapping | str) or not isinstance(results, Iterable)
    rows = [_row(result) for result in ([results] if is_one else results)]
    frame = pandas.DataFrame(rows)
    # One unjudged solution would otherwise turn a column of indices into floats.
    types = {"first_error": "Int64", "answer_starts": "Int64", "answer_correct": "boolean"}
    is_of_verdicts = "status" in frame and "scores" in frame
    return frame.astype({k: kind for k, kind in types.items() if k in frame and is_of_verdicts})


def _row(result: Any) -> dict[str, Any]:
    match result:
        case Solution() as solution, Verdict() as verdict:
            return solution.to_dict() | verdict.to_dict()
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
