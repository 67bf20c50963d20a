"""Following a page of the manual, as its reader would."""

import doctest
import re
import shlex
from pathlib import Path

from support import cli

ROOT = Path(__file__).parents[1]


def save_files(page):
    """Each block that comes after "Save this as `NAME`:" becomes a file in the working folder."""
    text = (ROOT / page).read_text()
    for name, content in re.findall(r"as\s`([\w.]+)`:\n\n```\w+\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(content)


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def follow(page):
    """Runs the page's commands and Python, and checks the lines that it shows of their output."""
    save_files(page)
    console = "".join(blocks(page, "console")).replace("\\\n  ", " ")
    sessions = re.split(r"^\$ misstep ", console, flags=re.MULTILINE)[1:]
    for command, *shown in map(str.splitlines, sessions):
        result = cli(*shlex.split(command))
        assert result.exit_code == 0, result.output
        both = f"{result.stdout}\n{result.stderr}"  # Mixed, a progress bar may run into a line.
        printed = [" ".join(line.split()) for line in both.splitlines()]
        for line in (" ".join(line.split()) for line in shown):
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, each) for each in printed), (line, result.output)
    python = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page, page, 0
    )
    assert not doctest.DocTestRunner().run(python).failed
    assert sessions or python.examples
