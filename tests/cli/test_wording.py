"""What `--help` shows first, and how an option is named in each interface."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from support import cli, write_lines

import misstep
from misstep.cli.app import commands
from misstep.server.routes import create_app
from misstep.support.flags import with_flags

COMMANDS = commands()
FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*\b")


def first_options(command):
    printed = cli(*command.split()[1:], "--help").stdout
    before, _, after = printed.partition("For a first run")
    assert f"{command} " in before.partition("Example")[2] and "─ More options" not in before
    return re.findall(r"^\W[ *]+(--[\w-]+|-n)", after.partition("╰")[0], re.MULTILINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_begins_with_an_example_and_a_few_options(command):
    assert 1 <= len(first_options(command)) <= 5


def test_the_first_options_of_check():
    assert set(first_options("misstep check")) == {"--text", "--model", "--out", "--json"}


@pytest.mark.parametrize(
    ("call", "arguments", "keyword", "flag"),
    [
        (lambda: misstep.load(votes=3), "check a.jsonl --votes 3", "`votes`", "--votes does"),
        (lambda: misstep.check_many("a.jsonl"), "check a.jsonl", "`solution_field`", "--solution-"),
        (
            lambda: misstep.load("openai:m", stop_at_error=True),
            "check a.jsonl -m openai:m --stop-at-error",
            "`protocol='logprobs'`",
            "--stop-at-error applies to --protocol logprobs",
        ),
        (lambda: misstep.calibrate("b.jsonl"), "calibrate b.jsonl", "`verifier`", "Give -m, or"),
    ],
)
def test_python_names_the_keyword_and_a_command_the_flag(
    call, arguments, keyword, flag, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_lines(Path("a.jsonl"), [{"problem": "p", "reply": "1"}])
    write_lines(Path("b.jsonl"), [{"problem": "p", "steps": ["1"], "label": 0}])
    with pytest.raises(misstep.InputError, match=keyword) as raised:
        call()
    assert not FLAG.search(str(raised.value))
    printed = cli(*arguments.split()).stderr
    assert flag in printed and "`" not in printed


def test_a_warning_is_worded_in_the_same_way(tmp_path):
    turns = [{"role": role, "content": "1"} for role in ["user", "assistant"] * 2]
    path = write_lines(tmp_path / "chat.jsonl", [{"messages": turns}])
    with pytest.warns(UserWarning, match="`turns='all'`"):
        misstep.read_solutions(path)
    assert "--turns all makes" in cli("check", path).stderr


def test_doctor_is_worded_in_the_same_way():
    assert "`votes` does not" in str(misstep.doctor("symbolic", votes=3).to_dict())
    for form in ([], ["--json"]):
        assert "--votes does not" in cli("doctor", "-m", "symbolic", "--votes", 3, *form).stdout


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: misstep.check("p", "s", "openai:m", max_cost=1), "options to misstep.load"),
        (lambda: misstep.evaluate(["bon", "pool.csv"]), "Name its files with `data`"),
        (lambda: misstep.load("gpt-4o"), "needs openai: before"),
        (lambda: misstep.Reward(answer_field="a"), "Did you mean answer_column"),
        (lambda: misstep.check_many([], problem_col="q"), "Did you mean problem_field"),
    ],
)
def test_a_newcomers_mistake_gets_the_right_advice(call, advice):
    with pytest.raises(misstep.InputError, match=advice):
        call()


def test_values_become_a_flags_values_and_other_words_stay():
    message = "`many=False`, `soft=True`, `lora=8`, `how='min'`, `trust_remote_code=True`, `x`"
    assert with_flags(message, {"many", "soft", "lora"}) == (
        "--no-many, --soft, --lora 8, --combine min, `trust_remote_code=True`, `x`"
    )


def test_a_bad_rows_reason_is_as_released_since_the_data_hash_covers_it(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"problem": "p", "reply": "1"}])
    [solution] = misstep.read_solutions(path, skip_bad=True)
    assert solution.fault.endswith('"problem" and "reply"; name one with --solution-field')


def raised_texts():
    """Each piece of text in a function that raises or warns, outside the command line's code."""
    source = Path(misstep.__file__).parent
    for path in set(source.rglob("*.py")) - set(source.glob("cli/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            parts = list(ast.walk(node)) if isinstance(node, ast.FunctionDef) else []
            if not any(isinstance(p, ast.Raise) or getattr(p, "attr", "") == "warn" for p in parts):
                continue
            docstrings = [part.value for part in parts if isinstance(part, ast.Expr)]
            for part in (each for each in parts if each not in docstrings):
                if isinstance(part, ast.Constant) and isinstance(part.value, str):
                    yield path.name, part.value


def test_no_error_of_the_library_names_a_flag_or_an_unknown_keyword():
    functions = [getattr(misstep, name) for name in (*misstep.__all__, "filter")]
    keywords = {"style", *inspect.signature(misstep.Reward).parameters}.union(
        *(inspect.signature(each).parameters for each in functions if inspect.isfunction(each)),
        *((each.name for each in command.params) for command in COMMANDS.values()),
    )
    # The flags of pip, and of Python; a row's stored reason; errors that only a command raises.
    others = {"checkpoint.py", "helper.py", "rollouts.py", "votes.py"}
    for name, text in raised_texts():
        assert name in others or not re.search(r"(?:^| )(--[a-z]|-[mno]\b)", text), (name, text)
        assert set(re.findall(r"`(\w+)[`=]", text)) <= keywords, (name, text)


def test_a_served_verifiers_reason_names_the_flag():
    critic = misstep.load("openai:m@http://127.0.0.1:1", price="1,1", max_cost=0)
    with TestClient(create_app(critic, None, 10_000, 10, "all")) as client:
        reply = client.post("/v1/verify", json={"solutions": [{"problem": "p", "steps": ["a"]}]})
    assert "more than --max-cost 0" in reply.json()["verdicts"][0]["reason"]
