from stand_in import prompt_of, said, serving
from support import cli, parse_lines, write_lines

import misstep


def test_by_the_rules_other_fields_are_kept(tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl", [{"Problem": "p", "response": "a\n\nb", "answer": "4"}]
    )
    assert parse_lines(cli("split", path, "--json").stdout) == [
        {"id": 0, "problem": "p", "steps": ["a", "b"], "answer": "4", "split": "rules"}
    ]


def test_a_model_may_move_breaks_and_nothing_else(tmp_path):
    texts = ["One. Two\nlines. Three.", "1 + 1 = 3.\nDone."]
    path = write_lines(tmp_path / "a.jsonl", [{"solution": text} for text in texts])

    def editor(path, body):
        text = prompt_of(body).rpartition("\n")[2]
        return said(text.replace(". ", ".\n\n").replace("= 3", "= 2"))

    with serving(editor) as server:
        for _ in range(2):
            kept, changed = misstep.split(path, f"openai:m@{server.url}", out=tmp_path / "run")
    assert (kept["steps"], kept["split"]) == (["One.", "Two\nlines.", "Three."], "model")
    assert (changed["steps"], changed["split"]) == (["1 + 1 = 3.", "Done."], "rules")
    assert changed["reason"] == "the model changed more than the breaks"
    assert len(server.requests) == 2
    assert len(misstep.read_solutions(tmp_path / "run")) == 2


def test_a_users_columns_are_never_taken_for_ours(tmp_path):
    own = {"failed": True, "status": "unjudged", "usage": {"details": {"cached": 1}}}
    path = write_lines(
        tmp_path / "a.jsonl", [{"problem": "p", "solution": "a", "split": "train", **own}] * 2
    )
    result = cli("split", path, "--json")
    assert (result.exit_code, result.stderr) == (0, "")
    ours = {"id": 0, "problem": "p", "steps": ["a"]}
    assert parse_lines(result.stdout)[0] == ours | own | {"split": "rules", "input_split": "train"}
    with serving(lambda *_: said("a")) as server:
        result = cli("split", path, "-m", f"openai:m@{server.url}", "--json")
    row = parse_lines(result.stdout)[0]
    assert (result.exit_code, row["input_usage"], row["usage"]["replies"]) == (0, own["usage"], 1)
