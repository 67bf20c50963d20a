import re
import runpy
import shlex
from pathlib import Path

import pytest
from manual import ROOT, blocks, follow, save_files
from support import read_lines

from misstep.cli.app import commands
from misstep.cli.help import examples_in, options_of

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]
TUTORIAL, TRAINING = "docs/tutorial.md", "docs/guides/train.md"
# tests/analysis/test_real_scores.py follows the measurements, which need the public data.
APART = TUTORIAL, TRAINING, "docs/reference/measurements.md"
COMMANDS = commands()


def has_examples(page):
    return re.search(r"^(\$ misstep|>>>) ", (ROOT / page).read_text(), re.MULTILINE)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def test_the_tutorial_runs_in_an_empty_folder():
    follow(TUTORIAL)
    assert [row["id"] for row in read_lines(Path("good.jsonl"))] == ["coat"]
    reasons = [row["misstep"]["reason"] for row in read_lines(Path("bad.jsonl"))]
    assert reasons == ["flagged", "wrong answer", "wrong answer"]
    assert all(tab in Path("report.html").read_text() for tab in (">Figures<", ">Solutions<"))


@pytest.mark.parametrize(
    "page",
    [
        *(page for page in PAGES if has_examples(page) and page not in APART),
        pytest.param(TRAINING, marks=[pytest.mark.slow, pytest.mark.long]),
    ],
)
def test_a_page_needs_only_the_tutorials_file(page):
    if page != "README.md":
        save_files(TUTORIAL)
    follow(page)


def test_commands_that_are_shown_and_not_run_have_such_options():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.split("\n")]
    lines += [line for command in COMMANDS.values() for line in examples_in(command.help)]
    shown = [line.rstrip("\\") for line in lines if line.startswith("misstep ")]
    assert len(shown) > 50
    for line in shown:
        [command] = [each for name, each in COMMANDS.items() if f"{line} ".startswith(f"{name} ")]
        known = {flag for option in options_of(command) for flag in option.opts}
        assert {word for word in shlex.split(line) if word.startswith("-")} <= known, line


def test_the_generated_pages_are_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "tools/write_reference.py"))["pages"]().items():
        assert path.read_text() == text, "Run make docs."


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md"])
def test_links_from_outside_the_site_lead_somewhere(page):
    """`make docs` checks the links within the site."""
    links = re.findall(r"\]\((?!http)([^)]+)\)", (ROOT / page).read_text())
    assert links and [link for link in links if not (ROOT / link).is_file()] == []


def test_the_contents_and_the_sites_menu_list_every_page():
    contents, menu = (ROOT / "docs/README.md").read_text(), (ROOT / "zensical.toml").read_text()
    for page in {page.removeprefix("docs/") for page in PAGES} - {"README.md"}:
        assert f"({page})" in contents and f'"{page}"' in menu, page
