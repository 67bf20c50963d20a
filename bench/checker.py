"""The built-in checker's quality and speed.

python bench/checker.py DATA [--ids even]

DATA holds processbench/ and correct/. Rules are developed on the even ids; the odd ids are for
reporting only. Speed is set against a commit of this repository, in turns.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import misstep


def timed(checker, solution):
    started = time.process_time()
    [verdict] = checker.verify([solution])
    return time.process_time() - started, verdict


TIMING = """
import misstep, sys, time
checker, solutions = misstep.load("symbolic"), list(misstep.read_solutions(sys.argv[1]))
started = time.process_time()
checker.verify(solutions)
print(len(solutions) / (time.process_time() - started))
"""


def speeds(path, commit, rounds=5):
    """Solutions a second at the commit and now: the best of several rounds each."""
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=root)
    subprocess.run(["tar", "x"], input=archive, cwd=path.parent, check=True)

    def speed(tree):
        environment = os.environ | {"PYTHONPATH": str(tree / "src")}
        return float(subprocess.check_output([sys.executable, "-c", TIMING, path], env=environment))

    turns = [(speed(path.parent), speed(root)) for _ in range(rounds)]
    return [max(column) for column in zip(*turns, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ids", choices=["odd", "even"], default="odd")
    parser.add_argument("--against", default="5ce46b4", metavar="COMMIT")
    arguments = parser.parse_args()
    checker = misstep.load("symbolic")
    rows = [
        {**row, "subset": path.stem}
        for path in sorted(arguments.data.glob("processbench/*.json"))
        for row in json.loads(path.read_text())
        if int(row["id"].rpartition("-")[2]) % 2 == (arguments.ids == "odd")
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "half.json")
        path.write_text(json.dumps(rows))
        result = misstep.evaluate(path, checker)
        before, now = speeds(path, arguments.against)
        seconds, verdicts = zip(
            *(timed(checker, s) for s in misstep.read_solutions(path)), strict=True
        )
    flagged = [
        v.first_error != -1 for row, v in zip(rows, verdicts, strict=True) if row["label"] != -1
    ]
    print("Mean F1 {:.1f} ({:.1f} to {:.1f})".format(result["f1"], *result["intervals"]["f1"]))
    print({name: round(subset["f1"], 1) for name, subset in result["subsets"].items()})
    print(f"Clean solutions flagged: {result['false_alarms']:.1f}%")
    print(f"Erroneous solutions with some step flagged: {sum(flagged) / len(flagged):.1%}")
    print(f"{now:.0f} solutions a second, {now / before:.2f} times {arguments.against}'s")
    print(f"The slowest took {max(seconds):.2f} s")

    steps = [step for row in rows for step in row["steps"]]

    def fastest(some):
        return min(timed(checker, misstep.Solution("", some))[0] for _ in range(5))

    parts, whole = sum(fastest(steps[n : n + 30]) for n in range(0, 300, 30)), fastest(steps[:300])
    print(f"300 steps as one solution take {whole / parts:.2f} times as long as in ten")

    for path in sorted(arguments.data.glob("correct/*")):
        alarms = [verdict.first_error not in (-1, None) for _, verdict in misstep.check_many(path)]
        print(f"{path.name}: {sum(alarms) / len(alarms):.2%} of {len(alarms):,} flagged")


if __name__ == "__main__":
    main()
