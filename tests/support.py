"""Helpers that several test files use."""

import json
import sys
from pathlib import Path
from urllib.request import urlopen

from typer.testing import CliRunner

import misstep
from misstep.cli.app import app

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMAND = [sys.executable, "-m", "misstep"]


def cli(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def parse_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def read_lines(path):
    return parse_lines(path.read_text())


def fetch_json(url):
    with urlopen(url, timeout=30) as reply:
        return json.load(reply)


class Wrapping:
    """A user's verifier that has nothing but `verify`, and passes the work on."""

    signature = "wrapping"

    def __init__(self, member):
        self.member = member

    def verify(self, solutions):
        return self.member.verify(solutions)


class Spelled:
    """A user's verifier. Each step is the text of its own score."""

    def __init__(self, signature="spelled"):
        self.signature = signature
        self.seen = []

    def verify(self, solutions):
        self.seen += [solution.id for solution in solutions]
        return [misstep.Verdict(scores=list(map(float, s.steps))) for s in solutions]


def labelled(path, rows):
    """A labelled file for `Spelled`, from (scores, label) or (scores, label, other fields)."""
    records = [
        {
            "id": n,
            "problem": f"p{n}",
            "steps": list(map(str, scores)),
            "label": label,
            **dict(*more),
        }
        for n, (scores, label, *more) in enumerate(rows)
    ]
    return write_lines(path, records)
