import pytest
from support import cli, read_lines, write_lines

import misstep

pytestmark = pytest.mark.filterwarnings("ignore:3 people must agree")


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


def vote(label, id="a", **more):
    return {"id": id, "problem": id, "steps": ["a", "b"], "annotator": "x", "label": label, **more}


def test_in_format_1_a_browsers_later_copy_counts(tmp_path):
    names = ["votes-x (10)", "votes-x (2)", "votes-x"]
    rows = [[vote(1)], [vote(0)], [vote(-1), vote(0, "b")]]
    paths = [write_lines(tmp_path / f"{n}.jsonl", r) for n, r in zip(names, rows, strict=True)]
    with pytest.warns(UserWarning, match="lacks 1 vote of an earlier one"):
        pending = misstep.label_votes(paths).pending
    assert [row["earlier_votes"][0]["label"] for row in pending] == [1, 0]


def test_an_empty_file_is_passed_over_unless_all_are(tmp_path):
    (empty := tmp_path / "empty.jsonl").touch()
    result = cli("label", "votes", empty, *files(tmp_path, {"a": [1, 1, 1]}))
    assert result.exit_code == 0 and "empty.jsonl is empty" in result.stderr
    assert cli("label", "votes", empty).exit_code == 2


def test_a_second_round_of_format_1_alone_loses_no_settled_label(tmp_path):
    first, settled = files(tmp_path, {"a": [1, 1, 1], "b": [0, 0]}), tmp_path / "settled.jsonl"
    cli("label", "votes", *first, "-o", settled)
    before = settled.read_bytes()
    for rows in ([vote(0, "b")], [{**read_lines(first[0])[0], "annotator": "y"}]):
        later = write_lines(tmp_path / "later.jsonl", rows)
        assert cli("label", "votes", later, "-o", settled).exit_code == 2
    assert settled.read_bytes() == before


def test_a_round_that_names_its_earlier_voters_needs_their_files():
    later = vote(0, votes_format=2, time="2026-01-01T00:00:00Z", voted=["y"])
    with pytest.raises(misstep.InputError, match="y voted on a in an earlier round"):
        misstep.label_votes([later])
    assert misstep.label_votes([later, vote(0, annotator="Y")]).voters == {"x": 1, "Y": 1}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"votes_format": 3}, "Upgrade"),
        ({"time": "noon"}, "no time"),
        ({"annotator_ids": 5}, "must be a list"),
        ({"voted": [], "earlier_votes": [5]}, "expected an object"),
    ],
)
def test_damaged_votes_are_named(fault, message):
    with pytest.raises(misstep.InputError, match=message):
        misstep.label_votes([vote(0, **fault)])


def line(name, label, **more):
    return {"id": 0, "problem": "p", "steps": ["a", "b"], "annotator": name, "label": label, **more}


def test_a_label_that_two_spellings_settled_can_be_counted_again(tmp_path):
    first = write_lines(tmp_path / "first.jsonl", [line(name, 1) for name in ("a", "aa", "b")])
    settled = tmp_path / "settled.jsonl"
    assert cli("label", "votes", first, "-o", settled).exit_code == 0
    same = {"votes_format": 2, "annotator_ids": ["name:a", "name:aa"], "named": "2026-01-31"}
    joined = write_lines(tmp_path / "joined.jsonl", [line("a", 1, **same)])
    assert cli("label", "votes", first, joined, "-o", settled).exit_code == 0
    assert read_lines(settled) == []


@pytest.mark.parametrize(
    ("later", "warning"),
    [
        (line("a", None, votes_format=2, annotator_ids=["name:a"]), "lacks 1 vote of format 1"),
        (line("b", 0, steps=["a b"]), "same problem and other steps"),
    ],
)
def test_what_the_files_leave_open_is_told(later, warning):
    with pytest.warns(UserWarning, match=warning):
        assert misstep.label_votes([line("a", 1), later]).voters["a"] == 1


def test_fewer_voters_than_must_agree_are_told_what_to_do(tmp_path):
    [path] = files(tmp_path, {"a": [1], "b": [-1]})
    with pytest.warns(UserWarning, match="only 1 has voted.*give `agree=1`"):
        assert misstep.label_votes(path).settled == []
    settled = tmp_path / "settled.jsonl"
    result = cli("label", "votes", path, "--agree", 1, "-o", settled)
    assert "must agree" not in result.stderr
    assert "same --agree" in cli("label", "votes", path, "-o", settled).stderr
    assert [row["label"] for row in read_lines(settled)] == [1, -1]
    assert cli("label", "votes", path, "--agree", 0).exit_code == 2


@pytest.mark.parametrize(
    ("agree", "votes", "outcome"),
    [
        (1, [0, 1], "pending"),
        (1, [0, 1, 1], 1),
        (2, [0, 0, 1, 1], "pending"),
        (2, [0, 0, 1, 1, 2], "dropped"),
        (2, [0, 1, 2, 1], 1),
        (4, [0, 0, 0, 1, 1], "pending"),
        (4, [0, 0, 0, 1, 1, 1, 0], 0),
    ],
)
def test_a_tie_settles_nothing_however_few_must_agree(tmp_path, agree, votes, outcome):
    result = misstep.label_votes(files(tmp_path, {"a": votes}), agree=agree)
    found = [row["label"] for row in result.settled]
    assert found + ["pending"] * len(result.pending) + ["dropped"] * len(result.dropped) == [
        outcome
    ]


def test_a_name_that_was_corrected_in_format_2_takes_its_votes_along():
    def named(name, id, day, **more):
        time = f"2026-01-0{day}"
        return line(name, 1, votes_format=2, annotator_ids=[id], named=time, time=time, **more)

    lines = [named("typo", "x", 1), named("right", "x", 2, problem="q"), named("typo", "y", 3)]
    with pytest.warns(UserWarning, match='"right" was once "typo"'):
        assert misstep.label_votes(lines).voters == {"right": 2, "typo": 1}
