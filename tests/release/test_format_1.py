"""Folders of format 1, made from inputs that are read into other steps today."""

import shutil
from pathlib import Path

import pytest
from released_commands import model
from stand_in import failure, is_control, serving, solutions
from support import cli, parse_lines, read_lines, write_lines

import misstep

STORED = Path(__file__).parent / "format-1"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    with serving(model) as server:
        yield server


def resume(server, source, name, command="check"):
    options = ["-m", f"openai:critic@{server.url}", "--out", f"runs/{name}", "--json"]
    return cli(*command.split(), f"inputs/{source}", *options)


@pytest.mark.parametrize(
    ("command", "source", "name"),
    [
        ("check", "mixed.jsonl", "mixed"),
        ("check", "note.md", "note"),
        ("check", "ruled.md", "ruled"),
        ("label judge", "mixed.jsonl", "judge"),
        ("select", "pool.jsonl", "select"),
    ],
)
@pytest.mark.parametrize("has_verdicts", [True, False])
def test_it_resumes_from_its_stored_solutions(server, command, source, name, has_verdicts):
    if not has_verdicts:
        Path("runs", name, "verdicts.jsonl").unlink()
    for _ in range(2):
        result = resume(server, source, name, command)
        assert result.exit_code == 0, result.stderr
        assert "begun by an earlier release" in " ".join(result.stderr.split())
    assert server.requests == []
    for file, key in (("solutions.jsonl", "steps"), ("verdicts.jsonl", "scores")):
        new, old = (read_lines(root / "runs" / name / file) for root in (Path(), STORED))
        assert [row[key] for row in new] == [row[key] for row in old]


def test_its_answers_are_graded_against_todays_references(server):
    verdicts = parse_lines(resume(server, "mixed.jsonl", "mixed").stdout)
    assert [verdict.get("answer_correct") for verdict in verdicts] == [False, True, None, None]


def test_filter_takes_its_verdicts(server):
    result = resume(server, "mixed.jsonl", "mixed", "filter --keep kept.jsonl")
    assert (result.exit_code, server.requests) == (0, [])
    assert [row["id"] for row in read_lines(Path("kept.jsonl"))] == ["apart", "ruled"]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [rows[0] | {"solution": rows[0]["solution"].replace("381", "391")}, *rows[1:]],
        lambda rows: [rows[0] | {"problem": "What is 17 × 24?"}, *rows[1:]],
        lambda rows: [rows[0] | {"id": "other"}, *rows[1:]],
        lambda rows: [
            *rows[:3],
            rows[3] | {"solution": f"<think>2 + 2 = 5</think>{rows[3]['solution']}"},
        ],
        lambda rows: [*rows[:3], rows[3] | {"solution": ["I multiply.", "So \\boxed{391}."]}],
        lambda rows: rows[::-1],
        lambda rows: rows[:-1],
    ],
)
def test_other_data_are_refused_and_change_nothing(server, change):
    write_lines(Path("inputs/mixed.jsonl"), change(read_lines(Path("inputs/mixed.jsonl"))))
    result = resume(server, "mixed.jsonl", "mixed")
    assert result.exit_code == 2 and "holds a run with data" in " ".join(result.stderr.split())
    for file in (STORED / "runs" / "mixed").iterdir():
        assert Path("runs/mixed", file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("words", ["credit balance is too low", "API usage limits are reached"])
def test_only_a_refusal_for_lack_of_credit_is_asked_again(server, words):
    stored = Path("runs/refused/verdicts.jsonl")
    stored.write_text(stored.read_text().replace("credit balance is too low", words))
    verdicts = parse_lines(resume(server, "refused.jsonl", "refused").stdout)
    assert [(v["id"], v["first_error"]) for v in verdicts] == [
        ("paid", -1),
        ("long", None),
        ("broke", 0),
    ]
    assert len(server.requests) == 1


def test_another_way_of_cutting_is_refused(server):
    assert resume(server, "mixed.jsonl", "mixed", "check --split sentences").exit_code == 2


def test_references_that_it_hashed_may_not_change(server):
    rows = read_lines(Path("inputs/mixed.jsonl"))
    write_lines(Path("inputs/mixed.jsonl"), [rows[0] | {"answer": "381"}, *rows[1:]])
    assert resume(server, "mixed.jsonl", "judge", "label judge").exit_code == 2


def test_a_split_that_has_only_its_replies_takes_its_own_data_alone(server):
    def split(source):
        return cli("split", source, "-m", f"openai:editor@{server.url}", "--out", "runs/split")

    Path("runs/split/solutions.jsonl").unlink()
    rows = read_lines(Path("inputs/mixed.jsonl"))
    assert split(write_lines(Path("other.jsonl"), rows[::-1])).exit_code == 2
    assert (split("inputs/mixed.jsonl").exit_code, server.requests) == (0, [])
    assert read_lines(Path("runs/split/solutions.jsonl")) == read_lines(
        STORED / "runs/split/solutions.jsonl"
    )


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_split_of_a_list_of_one_text_resumes(server, is_finished):
    output = Path("runs/listed/solutions.jsonl")
    if not is_finished:
        output.unlink()
    editor = f"openai:editor@{server.url}"
    result = cli("split", "inputs/listed.jsonl", "-m", editor, "--out", output.parent)
    assert (result.exit_code, server.requests) == (0, [])
    assert read_lines(output) == read_lines(STORED / output)


def test_a_refusal_of_todays_stays_final_whatever_it_says(tmp_path):
    def answer(path, body):
        return model(path, body) if is_control(body) else failure(400, "No talk of credit here.")

    with serving(answer) as server:
        for _ in range(2):
            server.requests.clear()
            misstep.check_many(solutions(1), f"openai:m@{server.url}", out=tmp_path)
    assert server.requests == []


@pytest.mark.parametrize("name", ["mixed", "note"])
def test_it_resumes_with_itself_as_the_input(server, name):
    assert (resume(server, f"../runs/{name}", name).exit_code, server.requests) == (0, [])
