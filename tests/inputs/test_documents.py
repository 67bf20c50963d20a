import pytest
from support import cli, parse_lines

from misstep import Solution, read_solutions


def read(tmp_path, text, **options):
    (tmp_path / "a.md").write_text(text)
    return list(read_solutions(tmp_path / "a.md", **options))


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("1. a\n   more\n2. b\n\nSo c.", ["1. a\n   more", "2. b", "So c."]),
        ("Plan:\n1) a\n    1) inner\n2) b", ["Plan:", "1) a\n    1) inner", "2) b"]),
        ("- a\n- b\n\nc", ["- a", "- b", "c"]),
        ("2x + 3 = 11\n2x = 14\nx = 7\n\nSo 7.", ["2x + 3 = 11", "2x = 14", "x = 7", "So 7."]),
        (
            "Add:\nx = 1\ny = 2\n\nA line\nthat wraps.",
            ["Add:\nx = 1", "y = 2", "A line\nthat wraps."],
        ),
        ("$$\nx = 1\ny = 2\n$$\n\n---\n\n### Next\n\nb", ["$$\nx = 1\ny = 2\n$$", "### Next\n\nb"]),
        ("1.5 + 1 = 2.5\nand so", ["1.5 + 1 = 2.5", "and so"]),
    ],
)
def test_steps_as_people_write_them(tmp_path, text, steps):
    assert read(tmp_path, text)[0].steps == steps


@pytest.mark.parametrize(
    "text",
    [
        "# Homework\n\n**Problem:** p\n\n**Solution:**\n\na\n\nb",
        "Problem: p\n\na\n\nb",
        "Name: Ann\n\n## Problem 1 (5 points)\np\n\na\n\nb",
        "**Problem 3**: p\na\nb",
        "## Question\n\np\n\n## Solution\na\nb",
    ],
)
def test_headings(tmp_path, text):
    assert read(tmp_path, text) == [Solution("p", ["a", "b"], 0)]


def test_no_step_is_taken_for_the_problem(tmp_path):
    [solution] = read(tmp_path, "Problem: p\n1. a\n2. b\n\nc")
    assert (solution.problem, solution.steps) == ("p", ["1. a", "2. b", "c"])


def test_each_problem_of_a_sheet_is_a_solution(tmp_path):
    text = "Problem 1. p\nSolution: a\n\nProblem 2. q\nSolution: b"
    assert read(tmp_path, text) == [Solution("p", ["a"], 0), Solution("q", ["b"], 1)]


def test_records_are_cut_by_paragraphs_unless_told_otherwise():
    def steps(**options):
        return next(
            iter(read_solutions([{"solution": "1. Mr. A. Then b\n2. c\n\nd"}], **options))
        ).steps

    assert steps() == ["1. Mr. A. Then b\n2. c", "d"]
    assert steps(split="lists") == steps(split="lines") == ["1. Mr. A. Then b", "2. c", "d"]
    assert steps(split="sentences") == ["1. Mr. A.", "Then b", "2. c", "d"]


def test_a_text_on_the_command_line():
    result = cli(
        "check", "--text", "1. 2 + 2 = 4\n2. 4 + 4 = 9\n\nDone.", "--json", "--fail-on-error"
    )
    assert (result.exit_code, parse_lines(result.stdout)[0]["first_error"]) == (3, 1)
    assert cli("check", "--text", "2 + 2 = 4", "--fail-on-error").exit_code == 0
    assert "either INPUT or --text" in cli("check").stderr
