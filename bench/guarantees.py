"""How often an audit's interval and a false-alarm cap hold, on Qwen2.5-Math-PRM-7B's real scores.

python bench/guarantees.py FOLDER

FOLDER has the 1,000 ProcessBench rows in processbench-1000/, the PRM's step scores in
qwen2.5-math-prm-7b.jsonl, and each solution's lowest score in whole-solutions.jsonl.
"""

import argparse
import random
import tempfile
from pathlib import Path
from statistics import fmean

import misstep
from misstep.analysis.audit.audit import _estimated
from misstep.analysis.audit.truth import Truth
from misstep.analysis.fits import Cap, fit_threshold
from misstep.analysis.judged_run import read_runs
from misstep.benchmarks.metrics.first_error import false_alarms_in
from misstep.support.statistics import shuffled


def run_of(folder, scores, out):
    spec = f"recorded:{folder / scores}"
    misstep.evaluate("processbench", spec, data=folder / "processbench-1000", out=out)
    return read_runs([out], None)[0]


def audits(run, draws, labels=100):
    """The share of intervals that cover the true rate, and their width against the labels' own."""
    is_wrong = [item.labels["label"] != -1 for item, _ in run.results]
    results = []
    for seed in range(draws):
        sample = shuffled(len(run.results), seed)[:labels]
        wrong, clean = ([n for n in sample if is_wrong[n] == kind] for kind in (True, False))
        results.append(_estimated(run, Truth("", wrong, clean))["intervals"])
    ours, alone = ([each[name] for each in results] for name in ("error_rate", "labels_alone"))
    widths = [fmean(high - low for low, high in each) for each in (ours, alone)]
    return fmean(low <= 100 * fmean(is_wrong) <= high for low, high in ours), *widths


def caps(run, splits, confidence, cap=5):
    """The share of splits in which the cap holds on the other half, and on all the rows."""
    places, held = list(range(len(run.results))), []
    for seed in range(splits):
        shuffled, half = random.Random(seed).sample(places, len(places)), len(places) // 2
        fit = fit_threshold(run.results, Cap(cap, confidence), shuffled[:half])
        rates = (fmean(false_alarms_in(fit.decide(own))) for own in (shuffled[half:], places))
        held.append([100 * rate <= cap for rate in rates])
    return tuple(map(fmean, zip(*held, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        whole = run_of(folder, "whole-solutions.jsonl", Path(scratch, "whole"))
        covered, ours, alone = audits(whole, 1_000)
        print(f"Of 1,000 audits with 100 labels, {covered:.1%} cover the true rate.")
        print(f"They are {ours:.1f} points wide, {1 - ours / alone:.0%} less than {alone:.1f}.")
        steps = run_of(folder, "qwen2.5-math-prm-7b.jsonl", Path(scratch, "steps"))
        for confidence in (0.95, 0):
            other, population = caps(steps, 200, confidence)
            print(
                f"With confidence {confidence}, of 200 splits a cap of 5% holds on the other half "
                f"in {other:.1%}, and on all rows in {population:.1%}."
            )


if __name__ == "__main__":
    main()
