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


def test_a_cap_on_false_alarms_and_a_budget():
    prm = "recorded:scores/qwen2.5-math-prm-7b.jsonl"
    capped = misstep.calibrate("processbench", prm, data="scores/processbench-1000", false_alarms=5)
    rows = capped["before"], capped, capped["cross_validated"]
    figures = [(round(row["f1"], 1), round(row["false_alarms"], 1)) for row in rows]
    assert figures == [(73.1, 9.6), (62.3, 2.7), (61.7, 3.0)]
    assert round(capped["threshold"], 3) == 0.183
    names = "reasoneval_wizardmath-7b-v1.1", "math-shepherd_mistral-7b"
    both = misstep.combine([f"recorded:mr-gsm8k/{name}.jsonl" for name in names], "escalate")
    fitted = misstep.calibrate("mr-gsm8k/solutions.jsonl", both, budget=20)
    figures = fitted["sent"], fitted["f1"], fitted["cross_validated"]["f1"]
    assert [round(each, 1) for each in figures] == [19.1, 63.8, 64.0]
    assert fitted["doubt"] == pytest.approx([0.5, 0.8276], abs=5e-5)


def test_recorded_scores_become_a_papers_table():
    options = {"data": "mr-math", "subset": "invalid"}
    files = {
        "shepherd": "math-shepherd_mistral-7b",
        "7b": "reasoneval_wizardmath-7b-v1.1",
        "34b": "reasoneval_llemma-34b",
    }
    for run, file in files.items():
        scores = f"recorded:mr-math/invalid/{file}_eval_results.json"
        misstep.evaluate("mr-math", scores, out=run, **options)
    mean = misstep.combine([f"recorded:{run}" for run in files], "mean")
    misstep.evaluate("mr-math", mean, out="mean", **options)
    misstep.calibrate("mean", out="mean.toml")
    tuned = misstep.evaluate("mr-math", "mean.toml", out="tuned", **options)
    assert "tuned on the problems of 159 of these 159" in " ".join(tuned["warnings"])
    runs = dict(zip("ABCDE", [*files, "mean", "tuned"], strict=True))
    table = misstep.table(runs, metric=["first_error_f1", "step_auc"]).to_text("latex")
    assert [line for line in table.splitlines() if line[1:3] == " &"] == [
        r"A & 38.3\S{} (28.2 to 47.8) & 77.2\S{} (71.4 to 82.8) \\",
        r"B & 54.5\S{} (44.2 to 63.6) & 89.5\S{} (85.6 to 92.9) \\",
        r"C & 66.1\dag{}\S{} (58.3 to 73.6) & 92.8\dag{}\S{} (90.1 to 95.4) \\",
        r"D & 63.9\dag{}\S{} (54.9 to 72.1) & \textbf{93.2}\S{} (90.4 to 95.7) \\",
        r"E & \textbf{67.9}\S{}\ddag{} (59.7 to 75.1) & \textbf{93.2}\S{} (90.4 to 95.7) \\",
    ]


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
