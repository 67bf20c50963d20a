"""The built-in checker's quality and speed.

python benchmarks/checker.py DATA [--ids even]

DATA holds processbench/ and correct/. Rules are developed on the even ids; the odd ids are for
reporting only.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import misstep


def timed(checker, solution):
    started = time.process_time()
    [verdict] = checker.verify([solution])
    return time.process_time() - started, verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ids", choices=["odd", "even"], default="odd")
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
    print(
        f"{len(rows) / sum(seconds):.0f} solutions a second; the slowest took {max(seconds):.2f} s"
    )

    steps = [step for row in rows for step in row["steps"]]
    parts = sum(
        timed(checker, misstep.Solution("", steps[n : n + 100]))[0] for n in range(0, 1000, 100)
    )
    whole, _ = timed(checker, misstep.Solution("", steps[:1000]))
    print(f"1,000 steps as one solution take {whole / parts:.2f} times as long as in ten")

    for path in sorted(arguments.data.glob("correct/*")):
        alarms = [verdict.first_error not in (-1, None) for _, verdict in misstep.check_many(path)]
        print(f"{path.name}: {sum(alarms) / len(alarms):.2%} of {len(alarms):,} flagged")


if __name__ == "__main__":
    main()
