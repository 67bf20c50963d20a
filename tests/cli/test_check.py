import json
import subprocess
import sys

from support import EXAMPLES, cli, labelled, parse_lines, write_lines


def test_a_flag_reads_like_a_compiler_error():
    result = cli("check", EXAMPLES / "solutions.jsonl")
    assert result.exit_code == 0
    assert result.stdout.startswith(
        "tiles: error in step 2 of 3\n"
        "  │ That makes 17 × 23 = 381 tiles.\n"
        "  │            ^^^^^^^^^^^^^\n"
        "  = 17 × 23 is 391, not 381\n"
    )
    assert "discount: no error found (3 of 3 steps could be checked)" in result.stdout


def test_json_from_standard_input_and_the_status_for_unjudged():
    result = cli("check", "-", "--json", stdin='{"solution": "1 + 1 = 3"}\n{"solution": ""}')
    assert result.exit_code == 1
    assert [(v["id"], v["first_error"]) for v in parse_lines(result.stdout)] == [(0, 0), (1, None)]


def test_a_malformed_file_is_refused_before_any_verdict(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"solution": "a"}, {"reply": "b"}])
    result = cli("check", path, "--json", "--out", tmp_path / "run")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "line 2: no solution text" in result.stderr
    assert not (tmp_path / "run").exists()


def test_users_text_stays_text(tmp_path):
    row = {"id": "[red]\x1b[2J\ud800", "steps": ["[/b] :smile: \x1b]0;x\x07 so 1 + 1 = 3"]}
    path = write_lines(tmp_path / "a.jsonl", [row])
    shown = cli("check", path).stdout
    assert "\x1b" not in shown
    assert "[red]" in shown
    assert "[/b] :smile:" in shown
    assert json.loads(cli("check", path, "--json").stdout)["id"] == row["id"]


def test_eval_prints_a_table_or_one_object(tmp_path):
    path = labelled(tmp_path / "a.jsonl", [(["1 + 1 = 3"], 0), (["1 + 1 = 2"], -1)])
    assert "100.0 to 100.0" in cli("eval", path).stdout
    assert json.loads(cli("eval", path, "--json").stdout)["f1"] == 100
    assert cli("eval", "procesbench").exit_code == 2


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "misstep", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "sympy", "numpy", "pyarrow", "transformers", "openai"}


STEPS = "Fine.\n\nDay 1 = 2 + 3 = 5 and 2 * 3 = 7."


def test_explain_tells_what_became_of_each_claim():
    [row] = parse_lines(cli("check", "--text", STEPS, "--explain", "--json").stdout)
    assert [(claim["step"], claim["text"], claim["outcome"]) for claim in row["claims"]] == [
        (1, "1 = 2 + 3", "left alone"),
        (1, "2 + 3 = 5", "confirmed"),
        (1, "2 * 3 = 7", "refuted"),
    ]
    shown = cli("check", "--text", STEPS, "--explain").stdout
    assert "step 1: no claim was checked" in shown
    assert "1 = 2 + 3  (the words beside it may be part of it)" in shown


def test_explain_needs_the_checker():
    result = cli("check", "--text", STEPS, "--explain", "-m", "openai:x@http://127.0.0.1:9/v1")
    assert (result.exit_code, "built-in checker" in result.stderr) == (2, True)


def test_the_summary_gives_the_share_of_steps_that_were_checked():
    shown = cli("check", "--text", "Fine.\n\n1 + 1 = 2\n\nGood.\n\nDone.").stdout
    assert "1 of 4 steps (25%) could be checked" in " ".join(shown.split())
