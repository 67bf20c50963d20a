import json
import os
import random
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import COMMAND, EXAMPLES, cli, parse_lines, read_lines, write_lines

import misstep
from misstep.verifiers.jobs import windows

pytestmark = pytest.mark.slow


def sums(path, count, steps=4):
    """Every second solution is wrong."""
    rows = [
        {"problem": str(n // 8), "steps": [f"{n} + 2 = {n + 2 + n % 2}"] * steps}
        for n in range(count)
    ]
    return write_lines(path, rows), [(n, n % 2 - 1) for n in range(count)]


def found(verdicts):
    return [(verdict["id"], verdict["first_error"]) for verdict in verdicts]


def test_a_window_keeps_a_problems_solutions_together():
    jobs = enumerate(misstep.Solution(str(n // 10), ["a"]) for n in range(100))
    assert [len(window) for window in windows(jobs, 64)] == [70, 30]


def test_workers_give_a_prms_own_scores(tiny):
    command = ["check", EXAMPLES / "solutions.jsonl", "-m", tiny("qwen-prm").folder, "--json"]
    alone, together = (parse_lines(cli(*command, *more).stdout) for more in ([], ["--workers", 2]))
    for first, second in zip(alone, together, strict=True):
        assert first["scores"] == pytest.approx(second["scores"], abs=1e-5)


@pytest.mark.parametrize(
    ("kills", "rows"), [(4, 600), pytest.param(20, 2500, marks=pytest.mark.long)]
)
def test_kills_lose_and_repeat_no_verdict(tmp_path, kills, rows):
    (source, expected), draw = sums(tmp_path / "in.jsonl", rows, steps=2), random.Random(0)
    verdicts = tmp_path / "run" / "verdicts.jsonl"
    command = [*COMMAND, "check", source, "--out", tmp_path / "run", "--json"]

    def kept():
        return verdicts.read_bytes().rpartition(b"\n")[0] if verdicts.exists() else b""

    for turn in range(kills):
        before = kept()
        with subprocess.Popen(
            [*command, "--workers", str(1 + turn % 2)], stdout=subprocess.DEVNULL
        ) as process:
            while turn % 4 and process.poll() is None and len(kept()) == len(before):
                time.sleep(0.01)
            time.sleep(draw.uniform(0, 0.03 if turn % 4 else 0.5))
            process.kill()
        assert set(before.splitlines()) <= set(kept().splitlines())
    assert found(parse_lines(subprocess.check_output(command, text=True))) == expected
    assert found(read_lines(verdicts)) == expected


def test_a_full_disk_loses_and_repeats_no_verdict(tmp_path):
    source, expected = sums(tmp_path / "in.jsonl", 500)
    command = [*COMMAND, "check", source, "--out", tmp_path / "run", "--json"]
    # Writes past this size fail midway, as they do when no space is left.
    room = [source.stat().st_size * 2] * 2
    full = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room),
    )
    assert (full.returncode, full.stdout) == (2, "")
    assert full.stderr.endswith("What was finished is kept.\n")
    assert (tmp_path / "run" / "verdicts.jsonl").stat().st_size == room[0]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    assert found(read_lines(tmp_path / "run" / "verdicts.jsonl")) == expected


# In every Python process of Ray's, this notes and refuses any address but loopback.
WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        target = arguments[1] if event == "socket.connect" else arguments
        if isinstance(target, tuple) and target[0] not in ("127.0.0.1", "::1", "localhost"):
            print(target, file=open(os.environ["OUTSIDE"], "a"), flush=True)
            raise OSError("not loopback")
sys.addaudithook(watch)
"""


@pytest.fixture
def isolated():
    command = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    if sys.platform != "linux" or subprocess.run([*command, "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs a network namespace")
    return command


def test_a_local_ray_stays_on_loopback(isolated, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    (outside := tmp_path / "outside").touch()
    path = os.pathsep.join(map(str, (tmp_path, Path(__file__).parents[1])))
    settings = {"PYTHONPATH": path, "OUTSIDE": str(outside), "HOME": str(tmp_path)}
    done = subprocess.run(
        [*isolated, sys.executable, Path(__file__).with_name("ray_local.py")],
        env=os.environ | settings | {"RAY_worker_niceness": "0"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout.splitlines()[-1])
    assert (report["first_error"], report["homes"]) == (0, [str(tmp_path)] * 2)
    assert set(report["listening"]) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert outside.read_text() == ""


@pytest.mark.long
def test_two_ray_nodes_give_the_local_verdicts_though_a_worker_is_killed(isolated, tmp_path):
    source, expected = sums(tmp_path / "in.jsonl", 3000, steps=6)
    verdicts = tmp_path / "run" / "verdicts.jsonl"
    command = [*COMMAND, "check", source, "--out", tmp_path / "run", "--json", "--workers", "3"]
    script = [sys.executable, Path(__file__).parents[1] / "ray_cluster.py", verdicts]
    done = subprocess.run(
        [*isolated, *script, *command],
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    assert 0 < int(re.search(r"killed a worker after (\d+)", done.stderr)[1]) < 3000
    assert found(read_lines(verdicts)) == expected
    assert done.stdout == cli("check", source, "--json").stdout
