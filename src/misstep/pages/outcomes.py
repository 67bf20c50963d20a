"""What became of each solution of a run, in a word."""

from misstep.benchmarks import best_of_n
from misstep.benchmarks.judged_run import Run
from misstep.runs.format import Item

LABELLED = ("found", "clean", "early", "late", "missed", "false alarm", "unjudged")


def labelled_errors(item: Item) -> list[int] | None:
    """None where the solution has no label."""
    errors = item.labels.get("errors", [item.labels["label"]] if "label" in item.labels else None)
    return (
        None if errors is None else sorted(n for n in errors if 0 <= n < len(item.solution.steps))
    )


def outcomes(run: Run) -> list[str]:
    if run.manifest.task == "bon":
        return [
            ("chosen, " if index == chosen else "") + ("right" if right else "wrong")
            for problem in best_of_n.graded(run.results)
            for chosen in [problem.pick(best_of_n.HEADLINE)]
            for index, right in enumerate(problem.right)
        ]
    return [_outcome(run, position) for position in range(len(run.results))]


def first_flagged(run: Run, position: int) -> int | None:
    verdict = run.results[position][1]
    if run.manifest.task != "prmbench" or not verdict.judged:
        return verdict.first_error
    return next((step for step, passed in enumerate(run.decisions(position)) if not passed), -1)


def _outcome(run: Run, position: int) -> str:
    errors, flagged = labelled_errors(run.results[position][0]), first_flagged(run, position)
    if flagged is None:
        return "unjudged"
    if errors is None:
        return "no error found" if flagged == -1 else "flagged"
    if not errors:
        return "clean" if flagged == -1 else "false alarm"
    if flagged == -1:
        return "missed"
    return "found" if flagged == errors[0] else "early" if flagged < errors[0] else "late"
