import pytest
from support import cli, read_lines, write_lines

import misstep


def files(tmp_path, ballots):
    """A file for each person, from each item's votes in order."""
    return [
        write_lines(
            tmp_path / f"votes-{person}.jsonl",
            [
                {
                    "id": name,
                    "problem": name,
                    "steps": ["a", "b", "c"],
                    "annotator": f"p{person}",
                    "label": votes[person],
                }
                for name, votes in ballots.items()
                if person < len(votes)
            ],
        )
        for person in range(max(map(len, ballots.values())))
    ]


def test_the_rule(tmp_path):
    ballots = {
        "three": [1, 1, 1],
        "five": [-1, 0, -1, 2, -1],
        "two": [0, 0],
        "split": [0, 0, 1, 1],
        "lost": [0, 0, 1, 1, 2, 0],
    }
    options = ["-o", tmp_path / "settled.jsonl", "--pending", tmp_path / "again.jsonl"]
    result = cli("label", "votes", *files(tmp_path, ballots), *options)
    assert {row["id"]: row["label"] for row in read_lines(tmp_path / "settled.jsonl")} == {
        "three": 1,
        "five": -1,
    }
    assert [row["id"] for row in read_lines(tmp_path / "again.jsonl")] == ["two", "split"]
    assert "Settled 2, dropped 1" in result.stderr
    assert misstep.evaluate(tmp_path / "settled.jsonl")["items"] == 2


def test_one_person_has_one_vote_and_votes_are_never_overwritten(tmp_path):
    [path] = files(tmp_path, {"a": [1]})
    assert misstep.label_votes([path] * 3).settled == []
    assert cli("label", "votes", path, "-o", path).exit_code == 2


def test_agreement_worked_by_hand(tmp_path):
    agreement = misstep.label_votes(files(tmp_path, {"a": [0, 0, 0], "b": [0, 1, 1]})).agreement
    assert agreement == pytest.approx({"pairwise": 200 / 3, "unanimous": 50, "kappa": 0.25})
