"""Folders of format 2, whose answers were found and whose steps were cut by other rules."""

import shutil
from pathlib import Path

from released_commands import model
from stand_in import serving

import misstep

STORED = Path(__file__).parent / "format-2"


def test_a_folder_keeps_its_steps_and_is_graded_anew(tmp_path):
    run = shutil.copytree(STORED / "runs" / "ruled", tmp_path / "run")
    assert misstep.to_dataframe(run)["answer_correct"].tolist() == [False, False]
    with serving(model) as server:
        critic = f"openai:critic@{server.url}"
        ruled, slip = misstep.check_many(STORED / "inputs" / "ruled.jsonl", critic, out=run)
    assert server.requests == []
    assert (ruled[0].steps[1], ruled[1].scores, slip[1].first_error) == ("---", [1, 1, 1], 0)
    assert misstep.to_dataframe(run)["answer_correct"].tolist() == [True, False]
