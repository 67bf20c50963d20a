"""Runs a check with `ray="local"` in a network namespace, and prints what listens meanwhile."""

import json
import os
from pathlib import Path

import psutil
import ray
from ray_cluster import raise_loopback

import misstep


@ray.remote(num_cpus=0)  # The verifier's own worker may hold every core.
def home_of_a_worker():
    return os.environ["HOME"]


if __name__ == "__main__":
    raise_loopback()
    verifier = misstep.load(ray="local", workers=1)
    [verdict] = verifier.verify([misstep.Solution("p", ["1 + 1 = 3"])])
    report = {
        "first_error": verdict.first_error,
        "listening": sorted({c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN"}),
        "homes": [str(Path.home()), ray.get(home_of_a_worker.remote())],
    }
    print(json.dumps(report))
