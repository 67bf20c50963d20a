import json
import random
import tomllib
from pathlib import Path

import pytest
from support import Spelled, cli, labelled, read_lines, write_lines

import misstep

SPELLED = "py:support:Spelled"


@pytest.fixture
def rows():
    draw = random.Random(0)
    labels = [draw.choice([-1, -1, 0, 1, 2]) for _ in range(80)]
    return [
        ([round(draw.uniform(0.4, 0.8) + 0.2 * (step != label), 2) for step in range(3)], label)
        for label in labels
    ]


@pytest.fixture
def labels(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return labelled(Path("labels.jsonl"), rows)


def naive(rows, threshold):
    """F1 and false alarms."""
    right = {True: [], False: []}
    for scores, label in rows:
        first = next((n for n, score in enumerate(scores) if score <= threshold), -1)
        right[label == -1].append(first == label)
    clean, erroneous = (100 * sum(own) / len(own) for own in right.values())
    return 2 * clean * erroneous / (clean + erroneous), 100 - clean


@pytest.mark.parametrize("most", [None, 30, 10, 0])
def test_the_threshold_is_the_best_of_all(rows, labels, most):
    everywhere = [naive(rows, threshold / 200) for threshold in range(80, 180)]
    best = max(f1 for f1, alarms in everywhere if most is None or alarms <= most)
    cap = {} if most is None else {"false_alarms": most, "confidence": 0}
    result = misstep.calibrate(labels, SPELLED, "tuned.toml", **cap)
    assert naive(rows, result["threshold"]) == pytest.approx((best, result["false_alarms"]))
    assert result["f1"] == pytest.approx(best) == misstep.evaluate(labels, "tuned.toml")["f1"]


def test_cross_validation_keeps_a_problems_solutions_together(tmp_path):
    # Only a problem's own solutions tell where its threshold lies.
    rows = [
        ([n / 10 + (0.06 if label == -1 else 0.02)], label, {"problem": f"p{n}"})
        for n in range(5)
        for label in (-1, 0) * 10
    ]
    result = misstep.calibrate(labelled(tmp_path / "l.jsonl", rows), Spelled())
    assert result["f1"] == pytest.approx(60)
    assert result["cross_validated"]["f1"] <= 50


def test_a_finished_run_needs_no_scoring_and_gives_a_verifier_for_new_data(labels, monkeypatch):
    misstep.evaluate(labels, SPELLED, out="run")
    with monkeypatch.context() as patch:
        patch.setattr(Spelled, "verify", None)
        result = cli("calibrate", "run", "-o", "saved/tuned.toml", "--json")
    threshold = json.loads(result.stdout)["threshold"]
    assert threshold == misstep.calibrate(labels, SPELLED)["threshold"]
    steps = [str(threshold + 0.001), str(threshold)]
    assert misstep.check("new", steps, "saved/tuned.toml").first_error == 1


def test_a_run_that_does_not_name_its_verifier(labels):
    misstep.evaluate(labels, Spelled(), out="run")
    with pytest.warns(UserWarning, match="add `verifier`"):
        misstep.calibrate("run", out="tuned.toml")
    assert tomllib.loads(Path("tuned.toml").read_text())["model"] == "recorded:./run"
    misstep.calibrate("run", SPELLED, "tuned.toml")
    assert tomllib.loads(Path("tuned.toml").read_text())["model"] == SPELLED
    with pytest.raises(misstep.InputError, match="has the scores of spelled"):
        misstep.calibrate("run", "symbolic")


def test_evaluating_on_the_tuning_data_says_so(labels):
    misstep.calibrate(labels, SPELLED, "tuned.toml", limit=40)
    result = misstep.evaluate(labels, "tuned.toml")
    assert result["tuned_on"] == 40 and "40 of these 80" in result["warnings"][-1]
    cascade = misstep.combine(["symbolic", "tuned.toml"], "cascade")
    assert misstep.evaluate(labels, cascade)["tuned_on"] == 40
    assert misstep.evaluate(labels, misstep.load("tuned.toml", threshold=0.5))["tuned_on"] == 0
    others = [row | {"problem": f"other {row['id']}"} for row in read_lines(labels)]
    assert misstep.evaluate(write_lines(labels, others), "tuned.toml")["warnings"] == []


def test_a_cascade_is_tuned_on_what_its_last_member_decides(labels):
    flags = [{"id": n, "first_error": 0 if n % 4 == 0 else -1} for n in range(80)]
    first = f"recorded:{write_lines(Path('first.jsonl'), flags)}"
    result = misstep.calibrate(labels, misstep.combine([first, SPELLED], "cascade"), "tuned.toml")
    everywhere = [misstep.evaluate(labels, "tuned.toml", threshold=t / 20) for t in range(11, 18)]
    assert misstep.evaluate(labels, "tuned.toml")["f1"] == result["f1"]
    assert result["f1"] >= max(each["f1"] for each in everywhere)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give -m"),
        (["--dry-run"], "--dry-run goes with -m"),
        (["-m", SPELLED, "-o", "run"], "FILE.toml"),
        (["-m", SPELLED, "--threshold", 0.5], "Leave out --threshold"),
        (["-m", SPELLED, "--false-alarms", 101], "from 0 to 100"),
        (["-m", SPELLED, "--false-alarms", 5], "59 clean solutions"),
        (["-m", SPELLED, "--false-alarms", 1, "--confidence", 0.9], "230 clean solutions"),
        (["-m", SPELLED, "--false-alarms", 0], "endlessly many"),
        (["-m", SPELLED, "--false-alarms", 5, "--confidence", 95], "such as 0.95"),
        (["-m", SPELLED, "--confidence", 0.9], "goes with --false-alarms"),
        (["-m", SPELLED, "--budget", 20], "--combine escalate"),
    ],
)
def test_bad_usage_is_explained(labels, options, message):
    result = cli("calibrate", labels, *options)
    assert result.exit_code == 2 and message in result.stderr


def test_the_warning_follows_a_tuned_verifier(labels):
    misstep.calibrate(labels, SPELLED, "tuned.toml", limit=40)
    misstep.evaluate(labels, "tuned.toml", out="run")
    assert misstep.evaluate(labels, "recorded:run")["tuned_on"] == 40
    assert "flatter" in misstep.compare("run", "run")["warnings"][0]
    cascade = misstep.combine(["tuned.toml", SPELLED], "cascade")
    assert "The verifier was fitted" in misstep.calibrate(labels, cascade)["warnings"][0]


def test_a_threshold_is_tied_to_the_scores_that_it_was_tuned_for(rows, labels):
    scores = [{"id": n, "scores": own} for n, (own, _) in enumerate(rows)]
    misstep.evaluate(labels, f"recorded:{write_lines(Path('scores.jsonl'), scores)}", out="run")
    write_lines(Path("scores.jsonl"), scores[1:])
    misstep.calibrate("run", out="tuned.toml")
    with pytest.warns(UserWarning, match="Calibrate it again"):
        misstep.load("tuned.toml")
    Path("scores.jsonl").unlink()
    with pytest.raises(misstep.InputError, match="which is not there"):
        misstep.calibrate("run", out="tuned.toml")


def test_an_option_that_is_not_saved_is_missed_aloud(labels):
    Path("own.py").write_text("import support\ndef made(step_token=''): return support.Spelled()")
    misstep.calibrate(labels, misstep.load("py:own.py:made", step_token="<step>"), "tuned.toml")
    assert "<step>" not in Path("tuned.toml").read_text()
    with pytest.warns(UserWarning, match="saved without step_token"):
        misstep.load("tuned.toml")


def test_tuning_is_remembered_through_a_run_of_check(labels):
    misstep.calibrate(labels, SPELLED, "tuned.toml")
    cli("check", labels, "-m", "tuned.toml", "--out", "checked")
    assert misstep.evaluate(labels, "recorded:checked")["tuned_on"] == 80
    assert json.loads(Path("checked/run.json").read_text())["tuned_on"] == 0


def test_only_the_subset_that_was_tuned_on_is_marked(rows, labels):
    parts = [(*row, {"subset": ["gsm8k", "math"][n % 2]}) for n, row in enumerate(rows)]
    labelled(labels, parts)
    misstep.evaluate(labels, SPELLED, tune_threshold=True, out="run")
    [row] = misstep.table("run")["rows"]
    assert [cell["tuned"] for cell in row["cells"]] == [True, False, True]
    assert misstep.evaluate(labels, "recorded:run")["tuned_on"] == 40


@pytest.mark.parametrize(("subset", "count"), [("math", 80), ("gsm8k", 40)])
def test_a_members_tuning_counts_beside_that_of_the_cascade(rows, labels, subset, count):
    parts = [(*row, {"subset": ["gsm8k", "math"][n % 2]}) for n, row in enumerate(rows)]
    labelled(labels, parts)
    misstep.calibrate(labels, SPELLED, "tuned.toml", subset=subset)
    cascade = misstep.combine(["tuned.toml", SPELLED], "cascade")
    for _ in ("begun", "resumed"):
        result = misstep.evaluate(labels, cascade, tune_threshold=True, out="run")
        assert result["tuned_on"] == count
    [row] = misstep.table("run")["rows"]
    assert [cell["tuned"] for cell in row["cells"]] == [True, subset == "math", True]
    assert misstep.evaluate(labels, "recorded:run")["tuned_on"] == count


def test_a_subset_without_an_f1_is_named(rows, labels):
    labelled(labels, [*rows, ([0.9], -1, {"subset": "easy"})])
    assert "easy plays no part" in misstep.calibrate(labels, SPELLED)["warnings"][0]


def test_a_given_threshold_replaces_the_one_that_a_recorded_run_was_tuned_with(tmp_path):
    rows = [([0.9, 0.3], 1, {"subset": "gsm8k"}), ([0.9, 0.8], -1, {"subset": "gsm8k"})] * 3
    file, run = labelled(tmp_path / "labels.jsonl", rows), tmp_path / "run"
    misstep.evaluate(file, Spelled(), tune_threshold=True, out=run)
    replays = [misstep.load(f"recorded:{run}", threshold=given) for given in (None, 0.4)]
    assert [misstep.evaluate(file, replay)["tuned_on"] for replay in replays] == [6, 0]
