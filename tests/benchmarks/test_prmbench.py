import json

import pytest
from support import Spelled, write_lines

import misstep


@pytest.mark.slow
def test_recorded_verdicts_give_the_official_scorers_figures(data):
    spec = f"recorded:{data}/recorded/rprm-prmbench.jsonl"
    result = misstep.evaluate("prmbench", spec, data=data / "prmbench")
    expected = json.loads((data / "recorded" / "rprm-prmbench.expected.json").read_text())
    for name, figures in expected.pop("categories").items():
        assert round(result["categories"][name]["prm_score"], 2) == figures["prm_score"]
    assert {name: round(result[name], 2) for name in expected} == expected
    assert result["groups"]["simplicity"] == pytest.approx((52.66 + 64.67) / 2, abs=0.01)
    assert (result["items"], result["unjudged"], result["partial"]) == (6211, 0, False)

    by_score = misstep.evaluate("prmbench", spec, data=data / "prmbench", threshold=0.5)
    assert round(by_score["prm_score"], 2) == 65.96


def test_ten_items_have_a_score_in_every_category(data):
    result = misstep.evaluate("prmbench", data=data / "prmbench", limit=10)
    assert (result["items"], result["partial"], len(result["categories"])) == (10, True, 9)
    assert all(0 <= entry["prm_score"] <= 100 for entry in [result, *result["categories"].values()])


def row(category, scores, errors, idx="a"):
    return {
        "idx": idx,
        "classification": category,
        "modified_question": "q",
        "modified_process": list(map(str, scores)),
        "error_steps": errors,
        "original_question": "q",
        "original_process": ["1", "1"],
    }


def test_figures_worked_by_hand(tmp_path):
    rows = [
        row("redundency", [1, 0, 1, 1], [2, 3]),
        row("redundency", [0], [1]),  # a repeated id: the first row wins
        row("deception", [0, 1], [9]),  # an error outside the solution is ignored
        row("confidence", ["nan"], [1]),
    ]
    result = misstep.evaluate("prmbench", Spelled(), data=write_lines(tmp_path / "a.jsonl", rows))
    assert (result["f1"], result["negative_f1"], result["prm_score"]) == (75, 50, 62.5)
    assert (result["first_error_acc"], result["similarity"]) == (100, 37.5)
    assert result["unjudged"] == 1
    assert "1 of 3 items left out" in result["warnings"][0]


def test_redundancy_replaces_validity_in_two_categories(tmp_path):
    class SecondIsRedundant:
        def verify(self, solutions):
            return [misstep.Verdict(scores=[1, 1], redundancy=[0, 1]) for _ in solutions]

    path = write_lines(
        tmp_path / "a.jsonl", [row(c, [1, 1], [2]) for c in ("circular", "deception")]
    )
    categories = misstep.evaluate("prmbench", SecondIsRedundant(), data=path)["categories"]
    assert categories["circular"]["wrong_step_acc"] == 100
    assert categories["deception"]["wrong_step_acc"] == 0


@pytest.mark.slow
def test_compare_does_not_count_the_clean_twins(data, tmp_path):
    class Constant:
        def __init__(self, score):
            self.signature = self.score = score

        def verify(self, solutions):
            return [misstep.Verdict(scores=[self.score] * len(s.steps)) for s in solutions]

    for score in (0, 1):
        out = tmp_path / str(score)
        misstep.evaluate("prmbench", Constant(score), data=data / "prmbench", limit=10, out=out)
    assert len((tmp_path / "0" / "verdicts.jsonl").read_text().splitlines()) > 10
    assert len(misstep.compare(tmp_path / "0", tmp_path / "1")["disagreements"]) == 10
