"""Folders of format 2, whose answers were found and whose steps were cut by other rules."""

import shutil
from pathlib import Path

import pytest
from released_commands import model
from stand_in import serving

import misstep

STORED = Path(__file__).parent / "format-2"
pytestmark = pytest.mark.filterwarnings("ignore:.*begun by an earlier release")


def test_a_folder_keeps_its_steps_and_is_graded_anew(tmp_path):
    run = shutil.copytree(STORED / "runs" / "ruled", tmp_path / "run")
    assert misstep.to_dataframe(run)["answer_correct"].tolist() == [False, False]
    with serving(model) as server:
        critic = f"openai:critic@{server.url}"
        ruled, slip = misstep.check_many(STORED / "inputs" / "ruled.jsonl", critic, out=run)
    assert server.requests == []
    assert (ruled[0].steps[1], ruled[1].scores, slip[1].first_error) == ("---", [1, 1, 1], 0)
    assert misstep.to_dataframe(run)["answer_correct"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("own", None),
        ("body", {"user": "team-a", "reasoning_effort": "low"}),
        ("hashed-body", {"auth": "another-key"}),
    ],
)
def test_a_folder_resumes_under_its_former_signature(name, options, tmp_path):
    run = shutil.copytree(STORED / "runs" / name, tmp_path / "run")
    with serving(model) as server:
        spec = f"openai:critic@{server.url}" if options else STORED / "code" / "own.toml"
        verifier = misstep.load(spec, extra_body=options)
        results = list(misstep.check_many(STORED / "inputs" / "ruled.jsonl", verifier, out=run))
    assert (len(results), server.requests) == (2, [])
    stored = "".join(path.read_text() for path in run.iterdir())
    assert "stand-in-0123" not in stored and "team-a" not in stored


def test_a_folder_of_todays_is_never_taken_for_an_earlier_one(tmp_path):
    misstep.check_many([{"problem": "p", "steps": ["a", "---", "1 + 1 = 3"]}], out=tmp_path)
    with pytest.raises(misstep.RunError, match="holds a run with data"):
        misstep.check_many([{"problem": "p", "steps": ["a", "1 + 1 = 3"]}], out=tmp_path)


@pytest.mark.parametrize("earlier_resumes", [0, 2])
def test_edited_solutions_do_not_inherit_their_verdicts(earlier_resumes, tmp_path):
    run = shutil.copytree(STORED / "runs" / "ruled", tmp_path / "run")
    with serving(model) as server:
        critic = f"openai:critic@{server.url}"
        for _ in range(earlier_resumes):
            misstep.check_many(STORED / "inputs" / "ruled.jsonl", critic, out=run)
        stored = run / "solutions.jsonl"
        stored.write_bytes(stored.read_bytes().replace(b"= 381", b"= 391"))
        edited = tmp_path / "edited.jsonl"
        edited.write_bytes((STORED / "inputs/ruled.jsonl").read_bytes().replace(b"= 381", b"= 391"))
        with pytest.raises(misstep.RunError, match="holds a run with data"):
            misstep.check_many(edited, critic, out=run)
    assert server.requests == []
