"""A PRM's step-level AUC on labelled steps, beside that of step length alone.

python bench/step_auc.py prm800k-phase1-test.parquet MODEL
"""

import argparse
from collections import Counter

import numpy as np

import misstep
from misstep.inputs.step_labels import read_examples
from misstep.support.statistics import auc, interval
from misstep.training.dataset import by_problem
from misstep.training.settings import Settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels")
    parser.add_argument("model")
    arguments = parser.parse_args()
    prm = misstep.load(arguments.model)
    problems = []
    for examples in by_problem(
        read_examples(arguments.labels, soft=False), set(), Settings(), Counter()
    ):
        verdicts = prm.verify([example.solution for example in examples])
        rows = [
            (label > 0.5, score, -len(step))
            for (solution, labels), verdict in zip(examples, verdicts, strict=True)
            for step, label, score in zip(solution.steps, labels, verdict.scores, strict=True)
            if label is not None and verdict.judged
        ]
        problems.append(np.array(rows).reshape(-1, 3))

    def figures(chosen):
        correct, scores, shortness = np.concatenate([problems[n] for n in chosen]).T
        ours, length = auc(scores, correct == 1), auc(shortness, correct == 1)
        return ours, length, ours - length

    draws = np.random.default_rng(0).integers(len(problems), size=(2000, len(problems)))
    resampled = np.array([figures(draw) for draw in draws]).T
    print(f"{sum(map(len, problems)):,} judged steps of {len(problems)} problems")
    names = ("the PRM", "shorter is better", "difference")
    for name, value, spread in zip(names, figures(range(len(problems))), resampled, strict=True):
        print("{}: {:.3f} (95% interval {:.3f} to {:.3f})".format(name, value, *interval(spread)))


if __name__ == "__main__":
    main()
