"""A solution → a PRM's inputs, if they fit its context."""

from misstep.llm.checkpoint import Checkpoint
from misstep.prm.families.base import Family
from misstep.prm.tokens import Encoding
from misstep.solution import Solution
from misstep.verdict import Verdict


def context_length(checkpoint: Checkpoint) -> int | None:
    return getattr(checkpoint.stock_config, "max_position_embeddings", None)


def inputs_for(solution: Solution, family: Family, limit: int | None) -> list[Encoding] | Verdict:
    whole = family.encode(solution)
    if limit and len(whole.ids) > limit:
        return Verdict.unjudged(solution, f"{len(whole.ids):,} tokens; the model takes {limit:,}")
    return [*family.prefixes(solution), whole]


def family_identity(family: Family, step_separator: str | None) -> dict[str, str]:
    separator = {"separator": repr(step_separator)} if step_separator else {}
    return {"prompt": family.name, **separator}
