from collections import Counter

import pytest
from support import read_lines, write_lines

import misstep


@pytest.fixture
def rows(data):
    return read_lines(data / "socratic-prmbench" / "first25-per-class.jsonl")


def prm_score(rows):
    """Of a verifier that flags every third step."""
    pairs = Counter(
        (number in row["error_steps"], number % 3 == 0)
        for row in rows
        for number in range(1, len(row["modified_process"]) + 1)
    )
    mistakes = pairs[True, False] + pairs[False, True]
    return sum(
        100 * pairs[same, same] / (2 * pairs[same, same] + mistakes) for same in (True, False)
    )


class EveryThird:
    signature = "third"

    def verify(self, solutions):
        return [
            misstep.Verdict(scores=[n % 3 != 2 for n in range(len(s.steps))]) for s in solutions
        ]


def test_the_figures_from_the_authors_twenty_files(data, rows, tmp_path):
    classes = {row["classification"]: [] for row in rows}
    for row in rows:
        classes[row["classification"]].append(row)
    for name, own in classes.items():
        write_lines(tmp_path / f"test_{name}.jsonl", own)
    result = misstep.evaluate("socratic-prmbench", EveryThird(), data=tmp_path)
    assert (result["items"], result["partial"]) == (500, True)
    assert result["prm_score"] == pytest.approx(prm_score(rows))
    scores = {name: own["prm_score"] for name, own in result["categories"].items()}
    assert scores == pytest.approx({name: prm_score(own) for name, own in classes.items()})
    verification = (scores["detection_error"] + scores["correction_error"]) / 2
    assert result["groups"]["verification"] == pytest.approx(verification)
    assert any("unconfirmed" in note for note in result["notes"])
    joined = misstep.evaluate("socratic-prmbench", EveryThird(), data=data / "socratic-prmbench")
    assert joined["signature"] == result["signature"]


def test_a_group_is_a_subset(data):
    folder = data / "socratic-prmbench"
    result = misstep.evaluate("socratic-prmbench", EveryThird(), data=folder, subset="Deduction")
    assert {name.partition("_")[0] for name in result["categories"]} == {"premise", "conclusion"}
