"""A saved file of votes, read by something other than `label votes`."""

import pytest
from support import cli, read_lines, write_lines

import misstep
from misstep.inputs.step_labels import read_examples

pytestmark = pytest.mark.filterwarnings("ignore:.*without a label")


def saved(path, *choices):
    """Each choice is a label, and the day on which it was made or None."""
    person = {"votes_format": 2, "annotator": "Ann", "annotator_ids": ["a"]}
    rows = [
        {"id": n, "problem": f"p{n}", "steps": ["a", "b"], "label": label, **person}
        | ({"time": f"2026-01-0{day}T00:00:00Z"} if day else {})
        for n, (label, day) in enumerate(choices)
    ]
    return write_lines(path, rows)


@pytest.fixture
def files(tmp_path):
    """Ann changes her first vote, withdraws her second, keeps her third and casts no fourth."""
    later = saved(tmp_path / "b.jsonl", (1, 2), (None, 2), (-1, 1), (None, None))
    return [later, saved(tmp_path / "a.jsonl", (0, 1), (-1, 1), (-1, 1), (None, None))]


def test_each_reader_takes_the_latest_vote_once(files, tmp_path):
    misstep.evaluate(files, out=tmp_path / "run")
    stored = read_lines(tmp_path / "run" / "solutions.jsonl")
    assert [(row["id"], row["label"]) for row in stored] == [(0, 1), (2, -1)]
    labels = [example.labels for example in read_examples(files, soft=False)]
    assert labels == [[1, 0], [None, None], [1, 1], [None, None]]
    clean = [{"problem": f"p{n}", "steps": ["a", "b"], "label": -1} for n in range(4)]
    assert [row["id"] for row in misstep.label_consensus(files, clean).kept] == [2]


@pytest.mark.parametrize("flag", ["-o", "--pending"])
def test_a_file_of_labels_is_never_emptied(files, tmp_path, flag):
    labels = [{"problem": "p", "steps": ["a"], "label": -1}]
    target = write_lines(tmp_path / "labels.jsonl", labels)
    assert cli("label", "votes", *files, flag, target).exit_code == 2
    assert read_lines(target) == labels
