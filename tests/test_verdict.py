import pytest

import misstep
from misstep import Finding, Solution, Verdict


def test_a_step_passes_above_the_threshold_or_without_a_score():
    verdict = Verdict(scores=[None, 0.6, 0.5, 0.1])
    assert verdict.first_error == 2
    assert verdict.at_threshold(0.6).first_error == 1
    assert verdict.at_threshold(0.05).first_error == -1
    assert verdict.at_threshold(0.05).at_threshold(0.5) == verdict


def test_json_form():
    verdict = Verdict(id="a", scores=[1, 0, None], findings=[Finding(1, "no", (8, 21))])
    entries = {
        "id": "a",
        "status": "judged",
        "first_error": 1,
        "scores": [1.0, 0.0, None],
        "findings": [{"step": 1, "span": [8, 21], "message": "no"}],
    }
    assert verdict.to_dict() == entries
    assert Verdict.from_dict(entries) == verdict


def test_a_first_error_becomes_scores():
    solution = Solution("p", ["a", "b", "c"])
    assert Verdict.from_first_error(solution, 1).scores == [1, 0, None]
    assert Verdict.from_first_error(solution, -1).scores == [1, 1, 1]
    assert Verdict.from_first_error(solution, 3).status == "unjudged"


def test_one_text_is_no_list_of_steps():
    with pytest.raises(misstep.InputError, match="from_text"):
        Solution("p", "a text")


def test_every_public_name_exists():
    assert all(getattr(misstep, name) for name in misstep.__all__)


def test_its_repr_has_only_what_is_set():
    verdict = Verdict(id=0, scores=[1.0, 0.0], answer_correct=False)
    assert repr(verdict) == "Verdict(id=0, first_error=1, scores=[1.0, 0.0], answer_correct=False)"
    assert repr(Verdict(status="unjudged", scores=[], reason="r")) == (
        "Verdict(status='unjudged', scores=[], reason='r')"
    )


def test_importing_all_names_leaves_pythons_own_filter():
    assert "filter" in dir(misstep) and "filter" not in misstep.__all__
