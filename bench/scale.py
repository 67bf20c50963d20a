"""Peak memory and time of `misstep check` or `filter` as the input grows tenfold.

python bench/scale.py [--filter] [--count 3400] [options of the command, such as -m SPEC]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.json
import pyarrow.parquet

# A child's own ru_maxrss would start from this process's, so the command reports its peak itself.
REPORTING = """
import atexit, re, sys
status = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(status(), file=sys.stderr))
from misstep.cli.app import main
main()
"""


def measured(name, path, *options):
    """Seconds and peak megabytes of one command, with a new run folder (Linux)."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-c", REPORTING, name, path, "--json", "--out", f"{scratch}/run"]
        if name == "filter":
            command += [f"--{kind}={scratch}/{kind}{path.suffix}" for kind in ("keep", "drop")]
        command += map(str, options)
        started = time.perf_counter()
        done = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        return time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024


def write_solutions(path, count):
    with path.open("w") as file:
        for n in range(count):
            steps = [f"We next find part {k} of order {n}: {n} * {k} = {n * k}." for k in range(8)]
            steps.append(f"The answer is {n + n % 2}.")
            row = {"problem": f"Order {n}. " * 40, "steps": steps, "answer": str(n)}
            file.write(json.dumps(row) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3400)
    parser.add_argument("--filter", action="store_true")
    known, options = parser.parse_known_args()
    count, name = known.count, "filter" if known.filter else "check"
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small.jsonl"), Path(scratch, "large.jsonl")
        for path, size in ((small, count), (large, 10 * count)):
            write_solutions(path, size)
            pyarrow.parquet.write_table(pyarrow.json.read_json(path), path.with_suffix(".parquet"))
        for suffix in (".jsonl", ".parquet"):
            (time_1, peak_1), (time_10, peak_10) = (
                measured(name, p.with_suffix(suffix), *options) for p in (small, large)
            )
            print(
                f"{suffix:9} ten times the input: {time_10 / time_1:.1f} times the time, "
                f"{peak_10 / peak_1:.2f} times the memory ({peak_1:.0f} to {peak_10:.0f} MB)"
            )
            if suffix == ".jsonl" and not options:
                with_two, _ = measured(name, large, "--workers", 2)
                print(f"{'':9} two workers: {time_10 / with_two:.2f} times the speed")


if __name__ == "__main__":
    main()
