"""The real server, with clients that ask too much or never finish."""

import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest
from real_server import started
from support import COMMAND

import misstep
from misstep.server.queue import Queue

# A score is the number of solutions that were judged before.
COUNTING = """
import pathlib, time, misstep
class Counting:
    seen = 0
    def verify(self, solutions):
        pathlib.Path(__file__).with_suffix(".busy").touch()
        time.sleep(600 if solutions[0].problem == "endless" else 0.005 * len(solutions))
        self.seen += len(solutions)
        return [misstep.Verdict(scores=[self.seen]) for _ in solutions]
"""


@pytest.fixture
def counting(tmp_path):
    (tmp_path / "own.py").write_text(COUNTING)
    return [*COMMAND, "serve", "-m", f"py:{tmp_path}/own.py:Counting"]


def verify(server, count, problem="p"):
    body = {"solutions": [{"problem": problem, "steps": ["a"]}] * count}
    return httpx.post(f"{server.url}/v1/verify", json=body, timeout=120)


def wait_for(path):
    while not path.exists():
        time.sleep(0.01)


@pytest.mark.slow
def test_a_small_request_does_not_wait_for_a_large_one(counting, tmp_path):
    with started(*counting) as server, ThreadPoolExecutor() as clients:
        large = clients.submit(verify, server, 1_000)
        wait_for(tmp_path / "own.busy")
        [small] = verify(server, 1).json()["verdicts"]
        verdicts = large.result().json()["verdicts"]
    assert [verdict["id"] for verdict in verdicts] == list(range(1_000))
    assert small["scores"] < verdicts[-1]["scores"] == [1_001]


def test_a_verifier_without_batches_turns_after_each_solution():
    entered, released, seen = Event(), Event(), []

    class OneByOne(misstep.BaseVerifier):
        batch_size = 1

        def verify(self, solutions):
            entered.set(), released.wait()
            seen.extend(solution.problem for solution in solutions)
            return [misstep.Verdict(scores=[1]) for _ in solutions]

    batcher = Queue(OneByOne(), 100)
    large = batcher.submit([misstep.Solution("large", ["a"])] * 9)
    entered.wait()
    batcher.submit([misstep.Solution("small", ["a"])])
    released.set()
    large.result()
    assert seen.index("small") <= 2


def test_junk_counts_and_malformed_bodies_are_422():
    with started(*COMMAND, "serve", "--max-queue", 5) as server:
        url, as_json = f"{server.url}/v1", {"Content-Type": "application/json"}
        junk = [{"steps": ["a"]}, *[0] * 5]
        assert httpx.post(f"{url}/verify", json={"solutions": junk}).status_code == 413
        assert (
            httpx.post(f"{url}/select", json={"problem": "", "candidates": junk}).status_code == 413
        )
        for body in (b'{"solutions": ["\xff"]}', b"[" * 100_000, b'{"a": 1%s}' % (b"0" * 9_999)):
            assert httpx.post(f"{url}/verify", content=body, headers=as_json).status_code == 422


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_sigterm_ends_it_despite_a_stalled_client_and_endless_work(counting, tmp_path):
    with started(*counting, "--grace", 1) as server, ThreadPoolExecutor() as clients:
        port = int(server.url.rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)) as stalled:
            stalled.sendall(b"POST /v1/verify HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{")
            endless = clients.submit(verify, server, 1, "endless")
            wait_for(tmp_path / "own.busy")
            server.terminate()
            assert server.wait(60) == 0
        assert endless.result().status_code == 503
