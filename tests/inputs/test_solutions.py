import csv
import json

import pyarrow
import pyarrow.parquet
import pytest
from support import write_lines

from misstep import InputError, Solution, read_solutions

STEPS = ['It\'s 2 \\times 3,\nor "6".', "So; 6 × 1 😀."]
WANTED = [Solution("p, q", STEPS, "a")]
ROW = {"id": "a", "problem": "p, q", "steps": STEPS}


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_solutions(path, **options))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\ufeff\n" + json.dumps(ROW) + "\r\n\r\n"),
        ("a.jsonl", json.dumps(ROW, indent=1)),
        ("a.JSON", json.dumps([ROW], indent=1)),
        ("a.json", json.dumps({"version": 1, "data": [ROW]})),
        ("a", json.dumps(ROW)),
        ("a.jsonl", json.dumps({"ID": "a", " Question": "p, q", "Response": "\n\n".join(STEPS)})),
    ],
)
def test_json(tmp_path, name, content):
    assert read(tmp_path, name, content) == WANTED


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "cell",
    [json.dumps(STEPS), repr(STEPS), f"[{STEPS[0]!r}\n {STEPS[1]!r}]", "\n\n".join(STEPS)],
)
def test_tables(tmp_path, separator, cell):
    rows = [
        ["My solutions, 2026"],
        [],
        ["Id", "PROBLEM", "Steps"],
        ["", "", ""],
        ["a", "p, q", cell],
    ]
    with (tmp_path / "a.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    assert list(read_solutions(tmp_path / "a.csv")) == WANTED


def test_latex_typed_into_a_cell_keeps_its_backslashes(tmp_path):
    [solution] = read(tmp_path, "a.tsv", "problem\tsteps\np\t['2 \\times 3', '\\frac12']")
    assert solution.steps == ["2 \\times 3", "\\frac12"]


def test_parquet(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([ROW]), tmp_path / "a.parquet")
    assert list(read_solutions(tmp_path / "a.parquet")) == WANTED


def test_chats_and_default_ids(tmp_path):
    user = {"role": "user", "content": [{"type": "text", "text": "p"}]}
    reply = {"role": "assistant", "content": "a\n\nb"}
    rows = [
        {"messages": [{"role": "system", "content": "s"}, user, reply]},
        {"prompt": [user], "completion": [reply]},
    ]
    solutions = read_solutions(write_lines(tmp_path / "a.jsonl", rows))
    assert list(solutions) == [Solution("p", ["a", "b"], 0), Solution("p", ["a", "b"], 1)]


def test_a_text_is_one_solution(tmp_path):
    wanted = [Solution("Why?", ["a", "b"], 0)]
    assert read(tmp_path, "a.txt", "a\n\nb\n", problem="Why?") == wanted
    assert read(tmp_path, "a.md", "## Problem\nWhy?\n\n**Solution:** a\n\nb") == wanted


def test_no_text_is_dropped_or_refused_for_its_looks(tmp_path):
    assert read(tmp_path, "a.md", "1 = 2\nQuestion: q\nSolution: s")[0].steps[0] == "1 = 2"
    content = json.dumps({"response": '["a"] is a list.'}) + '\n{"response": NaN}'
    assert [s.steps for s in read(tmp_path, "a.jsonl", content)] == [['["a"] is a list.'], []]


def test_named_fields(tmp_path):
    content = json.dumps({"n": 7, "Task": "p", "reply": "a", "solution": "the reference"})
    names = {"id_field": "n", "problem_field": "task", "solution_field": "Reply"}
    assert read(tmp_path, "a.jsonl", content, **names) == [Solution("p", ["a"], 7)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"steps": ["a"]}\n\n{"steps": [', "a.jsonl, line 3: not valid JSON"),
        (
            "a.jsonl",
            '{"question": "q", "reply": "r"}',
            '"question" and "reply"; name one with `sol',
        ),
        ("a.jsonl", '{"task": "q", "solution": "r"}', "`problem_field`"),
        ("a.jsonl", '{"solution": "a", "response": "b"}', "could each be the solution"),
        ("a.jsonl", '{"solution": "a", "response": ""}', "could each be the solution"),
        ("a", "question,answer\nq,a\n", "`solution_field`"),
        ("a.jsonl", '{"steps": ["a", 2]}', "line 1: the solution must be"),
        ("a.jsonl", '{"steps": ["a"]}\n3', "line 2: expected an object"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", "\n", "holds no records"),
        ("a.csv", "problem,solution\np,a\np,1,000", "line 3: 3 cells under 2 columns"),
        ("a.csv", 'problem,solution\np,"a\np,b', "line 2: a quote"),
        ("a.csv", "problem,steps\np,['a'", "look like a list"),
        ("a.csv", "problem,solution\né,a".encode("cp1252"), "not UTF-8"),
        ("a.csv", "problem,solution\np,a".encode("utf-16"), "not UTF-8"),
        ("a.parquet", "no", "not a readable Parquet"),
        ("a.xlsx", "PK", "Save the sheet as CSV"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_malformed_files_are_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)
