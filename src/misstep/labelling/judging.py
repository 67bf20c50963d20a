"""Step labels from any verifier."""

from pathlib import Path
from typing import Any

from misstep.checking.judging import describe, judge
from misstep.inputs.fields import Fields
from misstep.inputs.sources import Source
from misstep.labelling.labels import labelled, read_items, unlabelled
from misstep.runs.folder import opened
from misstep.support.options import takes
from misstep.usage import Usage
from misstep.verifiers.loading import VerifierLike, resolve


@takes(Fields)
def label_judge(
    source: Source,
    verifier: VerifierLike = "symbolic",
    *,
    threshold: float | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **fields: Any,
) -> list[dict[str, Any]]:
    """Label steps by the first error that a verifier finds, and return a list of rows.

    Args:
        source: Solutions or a pool, as any input of `read_solutions`.
        verifier: A spec or a verifier.
        threshold: A step passes above this score. By default the verifier decides.
        out: A run folder, which a second call resumes.
        progress: Show a progress bar on a terminal.
        fields: How the input is read, as in `read_solutions`.
    """
    given = read_items(source, Fields(**fields), needs_answer=False)
    resolved = resolve(verifier)
    items, manifest = describe("judge", given, resolved, threshold, out)
    origin = {"method": "judge", **manifest.verifier, "threshold": manifest.threshold_label}
    results = [
        unlabelled(item, str(verdict.reason), origin)
        if verdict.first_error is None
        else labelled(item, verdict.first_error, origin, Usage.total([verdict.usage]) or None)
        for item, verdict in judge(items, resolved, manifest, out, progress)
    ]
    rows = [result.to_dict() for result in results]
    with opened(out, manifest) as run:
        run.save(rows)
    return rows
