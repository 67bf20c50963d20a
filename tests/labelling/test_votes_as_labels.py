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


def by(folder, **labels):
    row = {"id": 0, "problem": "p", "steps": ["a", "b"], "votes_format": 2}
    return [
        write_lines(folder / f"{name}.jsonl", [row | {"annotator": name, "label": label}])
        for name, label in labels.items()
    ]


@pytest.mark.parametrize(
    ("flag", "first", "second"),
    [
        ("-o", {"a": 0, "b": 0, "c": 0}, {"d": 0, "e": 1, "f": -1}),
        ("--pending", {"a": 0}, {"b": 0}),
    ],
)
def test_other_peoples_votes_replace_no_file(tmp_path, flag, first, second):
    target = tmp_path / "target.jsonl"
    assert cli("label", "votes", *by(tmp_path, **first), flag, target).exit_code == 0
    assert cli("label", "votes", *by(tmp_path, **second), flag, target).exit_code == 2
    assert len(read_lines(target)) == 1


@pytest.mark.parametrize(("first", "second", "kept"), [(0, 1, 0), (1, 0, 0), (0, 0, 1)])
def test_people_who_disagree_give_no_consensus(tmp_path, first, second, kept):
    reference = [{"problem": "p", "steps": ["a", "b"], "label": 0}]
    assert len(misstep.label_consensus(by(tmp_path, a=first, b=second), reference).kept) == kept


def test_a_second_download_of_format_1_counts_once(tmp_path):
    row = {"id": 0, "problem": "p", "steps": ["a", "b"], "annotator": "Ann"}
    files = [
        write_lines(tmp_path / name, [row | {"label": label}])
        for name, label in (("votes-ann.jsonl", 0), ("votes-ann (1).jsonl", 1))
    ]
    assert [example.labels for example in read_examples(files, soft=False)] == [[1, 0]]
