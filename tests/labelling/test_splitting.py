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
