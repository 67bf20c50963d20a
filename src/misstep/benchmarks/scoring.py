"""A run's verdicts → its evaluation, whatever the benchmark."""

from collections import Counter

from misstep.benchmarks import published
from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.evaluation import Evaluation, Figures
from misstep.benchmarks.statistics import Tally
from misstep.benchmarks.step_figures import step_figures, step_note
from misstep.benchmarks.task import Results
from misstep.runs.format import Manifest
from misstep.usage import Usage

_REASONS_SHOWN = 3


def score(benchmark: Benchmark, results: Results, manifest: Manifest, tally: Tally) -> Evaluation:
    figures = Figures(tally)
    summary = benchmark.summarise(results, figures)
    ours = figures.values[benchmark.headline]
    if ours is not None and (known := benchmark.published_beside(figures.to_dict())):
        near = published.nearest(known, ours, manifest.verifier["verifier"])
        summary.extras["published"] = near
        summary.tables.append(
            published.ranking(near, ours, benchmark.metric_title, benchmark.published_in)
        )
    steps = [step for item, verdict in results for step in benchmark.scored_steps(item, verdict)]
    is_whole = all(verdict.stopped_at is None for _, verdict in results)
    if is_whole and (of_steps := step_figures(steps)):
        summary.extras |= {k: v for k, v in of_steps.items() if (k,) not in figures.values}
        summary.notes.append(step_note(of_steps))
    if summary.unjudged:
        reasons = Counter(verdict.reason for _, verdict in results if not verdict.judged)
        summary.notes += [
            f"Unjudged, {count:,}: {why}." for why, count in reasons.most_common(_REASONS_SHOWN)
        ]
    if usage := Usage.total(verdict.usage for _, verdict in results):
        summary.extras["usage"] = usage.to_dict()
        summary.notes += usage.notes()
    if manifest.partial:
        summary.warnings.append("Partial run: these figures are not those of the whole set.")
    if manifest.tuned_on:
        summary.warnings.append(
            f"The threshold was tuned on the problems of {manifest.tuned_on:,} of these "
            f"{len(results):,} solutions, so the figures flatter."
        )
    entries = {
        "benchmark": manifest.task,
        "signature": manifest.signature(),
        "partial": manifest.partial,
        "tuned_on": manifest.tuned_on,
        "items": len(results),
        "unjudged": summary.unjudged,
        "threshold": manifest.threshold,
        **figures.to_dict(),
        **summary.extras,
        "notes": summary.notes,
        "warnings": summary.warnings,
    }
    return Evaluation(entries, summary.tables)
