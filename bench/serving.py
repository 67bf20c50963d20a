"""`misstep serve` under load, on loopback.

python bench/serving.py                 64 clients and 10,000 requests to the checker
python bench/serving.py --data PRMBENCH  16 clients to a PRM, against its offline speed
"""

import argparse
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

import misstep

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from real_server import started

SERVE = [sys.executable, "-m", "misstep", "serve"]


def one_by_one(url, solutions, clients):
    def ask(solution):
        body = json.dumps({"solutions": [solution.to_dict()]}).encode()
        request = Request(f"{url}/v1/verify", body, {"Content-Type": "application/json"})
        with urlopen(request, timeout=600) as reply:
            return json.load(reply)["verdicts"][0]

    begun = time.perf_counter()
    with ThreadPoolExecutor(clients) as threads:
        return list(threads.map(ask, solutions)), time.perf_counter() - begun


def load():
    solutions = [misstep.Solution("", [f"{n} + 2 = {n + 2 + n % 2}"], n) for n in range(10_000)]
    with started(*SERVE) as server:
        verdicts, seconds = one_by_one(server.url, solutions, 64)
    right = sum((v["id"], v["first_error"]) == (n, n % 2 - 1) for n, v in enumerate(verdicts))
    print(f"{right:,} of {len(solutions):,} replies right, {len(solutions) / seconds:.0f} a second")


def against_offline(data):
    from prm_speed import make_prm, sample, timed

    solutions = sample(data, "prmbench", 4)
    with tempfile.TemporaryDirectory() as folder:
        make_prm(folder)
        prm = misstep.load(folder, cache_bytes=0)
        prm.verify(solutions[:1])
        with started(*SERVE, "-m", folder, "--cache-bytes", "0") as server:
            one_by_one(server.url, solutions[:1], 1)
            rounds = [
                (timed(lambda: prm.verify(solutions)), one_by_one(server.url, solutions, 16))
                for _ in range(2)
            ]
    offline, served = min(r[0][0] for r in rounds), min(r[1][1] for r in rounds)
    pairs = zip(rounds[0][0][1], rounds[0][1][0], strict=True)
    gap = max(abs(a - b) for x, y in pairs for a, b in zip(x.scores, y["scores"], strict=True))
    print(f"{offline / served:.0%} of the offline speed; scores within {gap:.0e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    against_offline(data) if data else load()
