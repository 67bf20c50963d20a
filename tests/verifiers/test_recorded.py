import pytest
from support import Spelled, write_lines

import misstep
from misstep import Solution

TWO_STEPS = Solution("p", ["a", "b"], "x")


def recorded(tmp_path, rows, **options):
    path = write_lines(tmp_path / "recorded.jsonl", rows)
    return misstep.load(f"recorded:{path}", **options).verify([TWO_STEPS])[0]


def test_decisions_stand_unless_a_threshold_is_given(tmp_path):
    scores = {"step_level_validity_scores": [0.55, 0.2], "step_level_validity_labels": [0, 1]}
    rows = [{"idx": "x", "scores": scores}]
    assert recorded(tmp_path, rows).first_error == 0
    assert recorded(tmp_path, rows, threshold=0.5).first_error == 1
    assert recorded(tmp_path, [{"id": "x", "prediction": 1.0, "scores": [1, 1]}]).first_error == 1


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([{"id": "y", "prediction": 0}], "no recorded verdict"),
        ([{"id": "x", "prediction": None}], "empty"),
        ([{"id": "x", "status": "unjudged", "first_error": -1}], "no reason"),
        ([{"id": "x", "prediction": 99}], "index 99"),
        ([{"id": "x", "scores": [1, 1, 1]}], "3 scores for 2 steps"),
        ([{"id": "x", "prediction": 0, "steps": ["a", "c"]}], "other steps"),
        ([{"id": "x", "prediction": 0}, {"id": "x", "prediction": 1}], "different verdicts"),
        ([{"idx": "x", "scores": None, "validity": False}], "invalid reply"),
    ],
)
def test_what_does_not_fit_is_unjudged(tmp_path, rows, reason):
    verdict = recorded(tmp_path, rows)
    assert (verdict.first_error, verdict.scores) == (None, [None, None])
    assert reason in verdict.reason


def test_a_row_that_is_no_verdict_is_named(tmp_path):
    with pytest.raises(misstep.InputError, match="line 2: not a readable verdict"):
        recorded(tmp_path, [{"id": "y", "scores": [1]}, {"id": "x", "scores": ["high"]}])


def test_a_run_folder_keeps_its_threshold(tmp_path):
    solution = Solution("p", ["0.9", "0.6"], "x")
    misstep.check_many([solution], Spelled(), threshold=0.7, out=tmp_path)
    assert misstep.load(f"recorded:{tmp_path}").verify([solution])[0].first_error == 1
    assert (
        misstep.load(f"recorded:{tmp_path}", threshold=0.1).verify([solution])[0].first_error == -1
    )
