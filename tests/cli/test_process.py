"""Pipes, disks and terminals."""

import os
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, EXAMPLES

CHECK = [*COMMAND, "check", EXAMPLES / "solutions.jsonl"]
TABLE = [*COMMAND, "eval", EXAMPLES / "labelled.jsonl"]


@pytest.mark.parametrize("command", [CHECK, [*CHECK, "--json"], TABLE])
@pytest.mark.parametrize("both", [False, True])
@pytest.mark.slow
def test_a_closed_pipe(command, both):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command, stdout=writer, stderr=writer if both else subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr or b"") == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", [CHECK, [*CHECK, "--json"]])
def test_output_to_a_full_disk(command):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (2, b"No space left on device.\n")


def test_a_terminal_that_lacks_characters():
    result = subprocess.run(
        [*COMMAND, "check", "--text", "With π in mind, 17 × 23 = 381."],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert result.returncode == 0
    assert "  | With \\u03c0 in mind, 17 × 23 = 381." in result.stdout.decode("cp1252")
