import random
from collections import Counter

import pytest
from support import Spelled, labelled, read_lines

import misstep


def test_recorded_gemini_verdicts(data):
    spec = f"recorded:{data}/recorded/gemini-processbench-gsm8k.jsonl"
    result = misstep.evaluate("processbench", spec, data=data / "processbench", subset="GSM8K")
    gsm8k = result["subsets"]["gsm8k"]
    assert gsm8k["error_acc"] == pytest.approx(100 * 174 / 207)
    assert gsm8k["correct_acc"] == pytest.approx(100 * 190 / 193)
    assert (round(result["f1"], 1), result["unjudged"], result["partial"]) == (90.7, 0, True)
    assert result["published"]["o1-mini"] == 93.2


@pytest.mark.slow
def test_the_whole_benchmark_through_its_official_files(data, tmp_path):
    class ByLength:
        def verify(self, solutions):
            return [
                misstep.Verdict(scores=[len(step) < 400 for step in s.steps]) for s in solutions
            ]

    options = {"data": data / "processbench"}
    result = misstep.evaluate("processbench", ByLength(), official_out=tmp_path, **options)
    assert (result["items"], result["partial"]) == (3400, False)
    rows = read_lines(tmp_path / "math_error.jsonl")
    assert len(rows) == 594
    share = 100 * sum(row["match"] for row in rows) / 594
    assert result["subsets"]["math"]["error_acc"] == pytest.approx(share)
    again = misstep.evaluate("processbench", f"recorded:{tmp_path}", **options)
    assert (again["subsets"], again["intervals"]) == (result["subsets"], result["intervals"])


@pytest.mark.slow
def test_a_limit_samples_every_subset_and_label(data, tmp_path):
    def drawn(name, seed):
        misstep.evaluate(
            "processbench", data=data / "processbench", limit=16, seed=seed, out=tmp_path / name
        )
        return read_lines(tmp_path / name / "solutions.jsonl")

    rows = drawn("a", 0)
    assert len(rows) == 16
    assert len(Counter((row["subset"], row["label"] == -1) for row in rows)) == 8
    assert rows == drawn("b", 0) != drawn("c", 1)


def test_figures_worked_by_hand(tmp_path):
    right = {"final_answer_correct": True}
    rows = [([1, 0], 1, right), ([0, 0], 1, right), ([1, 1], 0), (["nan"], 0), ([1], -1), ([1], -1)]
    result = misstep.evaluate(labelled(tmp_path / "a.jsonl", rows), Spelled())
    assert result["subsets"] == {
        "all": {"error_acc": 25, "correct_acc": 100, "f1": 40, "detected": 50}
    }
    assert result["unjudged"] == 1
    assert "counted as wrong" in result["warnings"][0]


def test_a_verifier_that_is_always_wrong_scores_0(tmp_path):
    path = labelled(tmp_path / "a.jsonl", [([1], 0), ([0], -1)])
    assert misstep.evaluate(path, Spelled())["f1"] == 0


def test_the_interval_is_the_binomial_one(tmp_path):
    path = labelled(tmp_path / "a.jsonl", [([n % 2], -1) for n in range(400)])
    interval = misstep.evaluate(path, Spelled())["intervals"]["correct_acc"]
    assert interval == pytest.approx([50 - 1.96 * 2.5, 50 + 1.96 * 2.5], abs=0.6)


def test_problems_are_resampled_whole(tmp_path):
    rows = [([n % 2], -1, {"problem": str(n % 100)}) for n in range(400)]
    interval = misstep.evaluate(labelled(tmp_path / "a", rows), Spelled())["intervals"][
        "correct_acc"
    ]
    assert interval == pytest.approx([50 - 1.96 * 5, 50 + 1.96 * 5], abs=1.3)


def test_the_tuned_threshold_is_the_best_on_gsm8k_and_is_named(tmp_path):
    draw = random.Random(0)
    rows = [
        ([draw.randrange(20) / 20 for _ in range(3)], draw.randrange(-1, 3), {"subset": subset})
        for subset in ["gsm8k", "math"] * 40
    ]
    path = labelled(tmp_path / "a.jsonl", rows)
    tuned = misstep.evaluate(path, Spelled(), tune_threshold=True)
    tried = [misstep.evaluate(path, Spelled(), subset="gsm8k", threshold=t / 20) for t in range(20)]
    assert tuned["subsets"]["gsm8k"]["f1"] == max(result["f1"] for result in tried)
    assert f"threshold:{tuned['threshold']} (tuned on gsm8k)" in tuned["signature"]
    assert "threshold:0.05 (given)" in tried[1]["signature"]


def test_a_revised_label_is_other_data(tmp_path):
    path = labelled(tmp_path / "a.jsonl", [([1], 0), ([1], -1)])
    first = misstep.evaluate(path, Spelled(), out=tmp_path / "run")
    labelled(path, [([1], -1), ([1], -1)])
    assert misstep.evaluate(path, Spelled())["signature"] != first["signature"]
    with pytest.raises(misstep.RunError, match="holds a run with data"):
        misstep.evaluate(path, Spelled(), out=tmp_path / "run")


def test_a_label_outside_the_steps_is_named(tmp_path):
    with pytest.raises(misstep.InputError, match="line 2: the label is 1, but there are 1 steps"):
        misstep.evaluate(labelled(tmp_path / "a.jsonl", [([1], 0), ([1], 1)]))


def test_the_download_is_pinned(data, monkeypatch):
    asked = []

    def download(repository, name, **options):
        asked.append((repository, name, options["revision"][:8]))
        return data / "processbench" / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert misstep.evaluate("processbench", subset="math", limit=4)["items"] == 4
    assert asked == [("Qwen/ProcessBench", "math.json", "3bdcd537")]


@pytest.mark.filterwarnings("error")
def test_blank_labels_beside_numbered_clean_ones_are_pointed_out():
    rows = [{"problem": f"p{n}", "steps": ["1 + 1 = 3"], "label": None} for n in range(2)]
    assert misstep.evaluate(rows)["false_alarms"] == 100
    with pytest.warns(UserWarning, match="also has 2 blank labels"):
        misstep.evaluate([*rows, {"problem": "q", "steps": ["a"], "label": -1}])
