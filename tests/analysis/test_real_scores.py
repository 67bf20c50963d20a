"""The manual's worked examples, and the guarantees, on scores that real models gave."""

import runpy
from pathlib import Path

import pytest
from manual import follow
from support import EXAMPLES, read_lines, write_lines

import misstep

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def here(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scores").symlink_to(data / "processbench-prm-scores")
    Path("processbench").symlink_to(data / "processbench")
    Path("mr-gsm8k").symlink_to(data / "recorded" / "mr-gsm8k-scores")
    Path("gemini.jsonl").write_bytes(
        (data / "recorded/gemini-processbench-gsm8k.jsonl").read_bytes()
    )
    Path("mr-math").symlink_to(data / "mr-math")


@pytest.mark.long
def test_right_answers_with_a_wrong_step_are_as_in_processbenchs_paper():
    misstep.evaluate("processbench", data="processbench", out="run")
    groups = misstep.breakdown("run")["groups"].values()
    shares = [round(group["right_answer_wrong_step"]["labels"], 1) for group in groups]
    assert shares == [3.5, 18.8, 32.2, 51.8]


@pytest.mark.long
def test_a_cap_on_false_alarms_and_a_budget():
    prm = "recorded:scores/qwen2.5-math-prm-7b.jsonl"
    capped = misstep.calibrate("processbench", prm, data="scores/processbench-1000", false_alarms=5)
    assert capped["false_alarms"] < 5 < capped["before"]["false_alarms"]
    names = "reasoneval_wizardmath-7b-v1.1", "math-shepherd_mistral-7b"
    both = misstep.combine([f"recorded:mr-gsm8k/{name}.jsonl" for name in names], "escalate")
    fitted = misstep.calibrate("mr-gsm8k/solutions.jsonl", both, budget=20)
    assert fitted["sent"] <= 20 and fitted["cross_validated"]["f1"] > 60


def test_the_manuals_measurements():
    rows = {row["id"]: row for row in read_lines(Path("mr-gsm8k/solutions.jsonl"))}
    misstep.check_many(
        list(rows.values()), "recorded:mr-gsm8k/math-shepherd_mistral-7b.jsonl", out="run"
    )
    drawn = misstep.audit("run", draw=100)["rows"]
    write_lines(Path("labelled.jsonl"), [rows[row["id"]] for row in drawn])
    follow("docs/reference/measurements.md")


def test_an_audits_interval_and_a_cap_hold():
    bench = runpy.run_path(str(EXAMPLES.parent / "bench" / "guarantees.py"))
    whole = bench["run_of"](Path("scores"), "whole-solutions.jsonl", "whole")
    covered, ours, alone = bench["audits"](whole, 200)
    assert covered >= 0.93 and ours <= 0.75 * alone
    steps = bench["run_of"](Path("scores"), "qwen2.5-math-prm-7b.jsonl", "steps")
    assert min(bench["caps"](steps, 60, 0.95)) >= 0.93
