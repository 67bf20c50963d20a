import json
import shutil

import pytest
from support import cli, read_lines, write_lines

import misstep

FIGURES = ("solution_f1", "solution_auc", "step_f1", "step_auc")


@pytest.fixture
def folder(data):
    return data / "mr-math"


def results_of(folder, name):
    return f"recorded:{folder / 'invalid' / f'{name}_eval_results.json'}"


@pytest.mark.slow
def test_all_figures_of_the_eight_prms(folder):
    expected = json.loads((folder / "expected.json").read_text())
    assert len(expected["redundant"]) == 8
    for name in expected["redundant"]:
        result = misstep.evaluate("mr-math", results_of(folder, name), data=folder)
        assert (result["partial"], result["unjudged"]) == (False, 0)
        for subset, own in result["subsets"].items():
            for figure in FIGURES:
                assert own[figure] == pytest.approx(expected[subset][name][figure], abs=0.005)
                low, high = result["intervals"]["subsets"][subset][figure]
                assert low < own[figure] < high
        known = expected["invalid"][name]
        assert result["first_error_f1"] == pytest.approx(known["first_error"]["f1"], abs=0.005)
        assert result["step_ece"] == pytest.approx(known["step_ece10"], abs=0.00005)


@pytest.mark.parametrize("name", ["gpt4", "gpt3_5_turbo"])
def test_the_critics_have_the_figures_of_the_authors_scorer(folder, name):
    expected = json.loads((folder / "expected.json").read_text())["authors_scorer"]
    result = misstep.evaluate("mr-math", results_of(folder, name), data=folder)
    for subset, own in result["subsets"].items():
        rounded = {figure: own[figure] and round(own[figure], 1) for figure in FIGURES}
        assert rounded == dict.fromkeys(FIGURES) | expected[subset][name]


def test_a_lone_file_is_never_taken_for_the_other_subset(folder, tmp_path):
    lone = shutil.copy(folder / "redundant" / "reasoneval_llemma-34b_eval_results.json", tmp_path)
    result = misstep.evaluate("mr-math", f"recorded:{lone}", data=folder)
    assert result["unjudged"] == 159
    assert round(result["subsets"]["redundant"]["step_auc"], 1) == 67.3
    assert any("--subset" in note for note in result["notes"])


def test_a_prm_scores_each_line_and_a_step_takes_the_lowest(tiny, tmp_path):
    model, lines = tiny("qwen-prm"), ["So x = 2.", "y = 3.", "It is fine.", "It is bad."]
    row = {"id": 0, "question": "What is it?", "model_output_solution_correctness": "correct"}
    row["model_output_step_format"] = [lines[:3], lines[3:]]
    write_lines(tmp_path / "mr-math_invalid_errors.json", [row])
    misstep.evaluate("mr-math", model.folder, data=tmp_path, subset="invalid", out=tmp_path / "run")
    [verdict] = read_lines(tmp_path / "run" / "verdicts.jsonl")
    *first, second = model.reference("What is it?", lines)
    assert verdict["scores"] == pytest.approx([min(first), second], abs=1e-4)


def test_the_downloads_are_pinned(folder, tmp_path, monkeypatch):
    asked = []

    def fetch(url, timeout):
        asked.append(url)
        return (folder / url.rpartition("/")[2]).open("rb")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("urllib.request.urlopen", fetch)
    assert cli("eval", "mr-math", "--subset", "redundant", "--limit", 3).exit_code == 0
    assert [url.partition(".com/")[2] for url in asked] == [
        "GAIR-NLP/ReasonEval/6c91c7a16e2b0e12ebc89685207cd091fb411478/dataset/"
        "mr-math_redundant_errors.json"
    ]


def test_a_mean_of_critics_that_differ_is_decided_by_its_steps(folder):
    mean = misstep.combine([results_of(folder, n) for n in ("gpt4", "gpt3_5_turbo")], "mean")
    result = misstep.evaluate("mr-math", mean, data=folder, subset="invalid")
    # From the run's first errors, by a script of its own.
    assert result["subsets"]["invalid"]["solution_f1"] == pytest.approx(66.3, abs=0.05)
