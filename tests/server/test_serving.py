"""Against the real server, in a process of its own."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from real_server import started
from support import COMMAND, EXAMPLES, cli

import misstep

KEY = "a-secret-key"

# Its score is the size of its batch. It holds a batch until the file that a problem names exists.
GATED = """
import pathlib, sys, time, misstep
class Gated:
    def verify(self, solutions):
        for solution in solutions:
            if solution.problem == "crash":
                raise KeyError
            if solution.problem:
                pathlib.Path(solution.problem + ".entered").touch()
                while not pathlib.Path(solution.problem).exists():
                    time.sleep(0.01)
        return [misstep.Verdict(scores=[len(solutions)]) for _ in solutions]
misstep.serve(Gated(), port=int(sys.argv[-1]), max_queue=5)
"""


@pytest.fixture(scope="module")
def server():
    with started(*COMMAND, "serve", "--max-bytes", 900, MISSTEP_API_KEY=KEY) as process:
        yield process


def post(server, route, body=None, **options):
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    options = options or {"content": json.dumps(body)}
    return httpx.post(f"{server.url}/v1/{route}", headers=headers, timeout=120, **options)


def test_one_bad_solution_never_fails_its_neighbours(server):
    solutions = [
        {"solution": "17 × 23 = 381"},
        {"id": "\ud800", "steps": [1]},
        None,
        {"steps": []},
        {"steps": ["a"]},
    ]
    verdicts = post(server, "verify", {"solutions": solutions}).json()["verdicts"]
    assert [(v["id"], v["first_error"]) for v in verdicts] == [
        (0, 0),
        ("\ud800", None),
        (2, None),
        (3, None),
        (4, -1),
    ]


def test_selecting(server):
    record = {"id": "a", "problem": "p", "candidates": [r"2 + 2 = \boxed{5}", r"2 + 2 = \boxed{4}"]}
    choice = post(server, "select", record).json()
    assert (choice["id"], choice["index"], choice["answer"]) == ("a", 1, "4")
    assert post(server, "select", {**record, "strategy": "luck"}).status_code == 422


@pytest.mark.parametrize(
    ("content", "status"),
    [
        ("{", 422),
        ("[]", 422),
        ('{"solutions": NaN}', 422),
        ('{"solutions": [{}]}', 422),
        (" " * 901, 413),
        (iter([b" " * 500] * 2), 413),
    ],
    ids=range(6),
)
def test_bad_bodies(server, content, status):
    assert post(server, "verify", content=content).status_code == status


def test_the_key_guards_every_route_but_health(server):
    statuses = [
        httpx.get(server.url + path).status_code
        for path in ("/health", "/docs", "/openapi.json", "/v1/verifier")
    ]
    assert statuses == [200, 401, 401, 401]
    schema = httpx.get(
        f"{server.url}/openapi.json", headers={"Authorization": f"Bearer {KEY}"}
    ).json()
    assert {"/v1/verify", "/v1/select"} <= schema["paths"].keys()
    with pytest.raises(misstep.ServerError, match="MISSTEP_API_KEY"):
        misstep.load(server.url, api_key="another-key")


def test_the_server_is_a_verifier_and_batches_fit_its_limits(server, monkeypatch):
    monkeypatch.setenv("MISSTEP_API_KEY", KEY)
    command = ["check", EXAMPLES / "solutions.jsonl", "--json"]
    assert cli(*command, "-m", server.url).stdout == cli(*command).stdout
    assert "Cannot listen" in cli("serve", "--port", server.url.rpartition(":")[2]).stderr


def test_requests_merge_a_full_queue_refuses_and_sigterm_drains(tmp_path):
    def ask(*problems):
        return post(
            process, "verify", {"solutions": [{"problem": p, "steps": ["a"]} for p in problems]}
        )

    gate = tmp_path / "gate"
    with started(sys.executable, "-c", GATED) as process, ThreadPoolExecutor(6) as clients:
        assert [v["status"] for v in ask("", "crash").json()["verdicts"]] == ["judged", "unjudged"]
        try:
            first = clients.submit(ask, str(gate))
            while not gate.with_suffix(".entered").exists():
                time.sleep(0.01)
            others = [clients.submit(ask, "") for _ in range(5)]
            while not any(other.done() for other in others):
                time.sleep(0.01)
            process.terminate()
        finally:
            gate.touch()
        refused, *served = sorted(
            (other.result() for other in others), key=lambda r: -r.status_code
        )
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert [reply.json()["verdicts"][0]["scores"] for reply in [first.result(), *served]] == [
            [1]
        ] + [[4]] * 4
        assert process.wait(60) == 0


def test_traces_and_references(server):
    row = {"problem": "p", "answer": 72, "solution": "<think>8 × 9 = 74.</think>The answer is 72."}
    keys = ("first_error", "answer_starts", "answer_correct")
    for options, wanted in (({}, [0, 1, True]), ({"part": "answer"}, [-1, 0, True])):
        [verdict] = post(server, "verify", {"solutions": [row], **options}).json()["verdicts"]
        assert [verdict[key] for key in keys] == wanted
    pool = {"problem": "p", "candidates": [row["solution"], "#### 7"]}
    chosen = [post(server, "select", pool | {"part": p}).json()["index"] for p in ("all", "answer")]
    assert chosen == [1, 0]
    assert post(server, "verify", {"solutions": [row], "part": "some"}).status_code == 422
