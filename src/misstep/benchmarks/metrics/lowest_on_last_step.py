"""How often a solution's lowest score is on its last step: a sign of a PRM that judges outcomes."""

from misstep.benchmarks.graded_pool import by_problem
from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.tally import Counts, Totals
from misstep.support.statistics import Floats, ratio
from misstep.verdict import Verdict

_PUBLISHED = (
    "Published: 17.5 for Qwen2.5-Math-PRM-7B, and over 40 for PRMs that mostly judge the outcome."
)


class LowestOnLastStep(Metric):
    """For a pool."""

    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        problems = ([lowest_is_last(verdict) for _, verdict in own] for own in by_problem(results))
        return [
            {"with_a_lowest": len(own) - own.count(None), "lowest_is_last": own.count(True)}
            for own in problems
        ]

    def figures(self, totals: Totals) -> dict[str, Floats]:
        share = ratio(totals["lowest_is_last"], totals["with_a_lowest"])
        return {"lowest_on_last_step": 100 * share}

    def summarise(self, summary: Summary) -> None:
        if summary.tally.values["lowest_on_last_step",] is not None:
            share = summary.tally.cell("lowest_on_last_step")
            summary.notes.append(
                f"The lowest score is on the last step in {share}% of solutions. {_PUBLISHED}"
            )


def lowest_is_last(verdict: Verdict) -> bool | None:
    scores = [score for score in verdict.scores if score is not None]
    if len(scores) < 2:
        return None
    return verdict.scores.index(min(scores)) == len(verdict.scores) - 1
