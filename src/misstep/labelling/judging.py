"""Step labels from any verifier."""

from pathlib import Path
from typing import Any

from misstep.checking.judging import describe, judge
from misstep.inputs.solutions import Fields
from misstep.labelling.rows import labelled, read_rows, unlabelled
from misstep.runs.folder import save_output
from misstep.runs.format import Item
from misstep.verifiers.loading import VerifierLike, resolve


def label_judge(
    source: str | Path,
    verifier: VerifierLike = "symbolic",
    *,
    threshold: float | None = None,
    problem_field: str | None = None,
    solution_field: str | None = None,
    id_field: str | None = None,
    out: str | Path | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Step labels for solutions, or a pool, from the first error that the verifier finds."""
    rows = read_rows(source, Fields(problem_field, solution_field, id_field), needs_answer=False)
    items, resolved = list(map(Item.from_dict, rows)), resolve(verifier)
    manifest = describe("judge", items, resolved, threshold)
    origin = {"method": "judge", **manifest.verifier, "threshold": manifest.threshold_label}
    results = [
        unlabelled(item.to_dict(), str(verdict.reason), origin)
        if verdict.first_error is None
        else labelled(
            item.to_dict(),
            verdict.first_error,
            origin,
            **({"usage": verdict.usage} if verdict.usage else {}),
        )
        for item, verdict in judge(items, resolved, manifest, out, progress)
    ]
    save_output(out, manifest, results)
    return results
