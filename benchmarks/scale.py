"""Peak memory and time of `misstep check` as the input grows tenfold, and with two workers.

python benchmarks/scale.py [--count 3400] [options of check, such as -m SPEC]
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


def check(path, *options):
    """Seconds and peak megabytes of one `misstep check` into a new run folder (Linux)."""
    with tempfile.TemporaryDirectory() as run:
        command = [
            sys.executable,
            "-c",
            REPORTING,
            "check",
            path,
            "--json",
            "--out",
            run,
            *map(str, options),
        ]
        started = time.perf_counter()
        done = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        return time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024


def write_solutions(path, count):
    with path.open("w") as file:
        for n in range(count):
            steps = [f"We next find part {k} of order {n}: {n} * {k} = {n * k}." for k in range(8)]
            file.write(json.dumps({"problem": f"Order {n}. " * 40, "steps": steps}) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3400)
    known, options = parser.parse_known_args()
    count = known.count
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small.jsonl"), Path(scratch, "large.jsonl")
        for path, size in ((small, count), (large, 10 * count)):
            write_solutions(path, size)
            pyarrow.parquet.write_table(pyarrow.json.read_json(path), path.with_suffix(".parquet"))
        for suffix in (".jsonl", ".parquet"):
            (time_1, peak_1), (time_10, peak_10) = (
                check(p.with_suffix(suffix), *options) for p in (small, large)
            )
            print(
                f"{suffix:9} ten times the input: {time_10 / time_1:.1f} times the time, "
                f"{peak_10 / peak_1:.2f} times the memory ({peak_1:.0f} to {peak_10:.0f} MB)"
            )
            if suffix == ".jsonl" and not options:
                print(
                    f"{'':9} two workers: {time_10 / check(large, '--workers', 2)[0]:.2f} times "
                    f"the speed"
                )


if __name__ == "__main__":
    main()
