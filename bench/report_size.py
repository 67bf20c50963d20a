"""A report's speed in Chromium, against an earlier commit and with ten times the solutions.

python bench/report_size.py PROCESSBENCH [--against COMMIT]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
TURNS = 5
MAKE = """
import misstep, sys
labels, verifier, run = sys.argv[1:]
misstep.evaluate(labels, verifier, out=run)
misstep.report(run, run + ".html")
"""


def report(tree, data, times, run):
    """Of the labelled solutions, several times over, with scores that are only their lengths."""
    rows = [
        row | {"id": f"{row['id']}.{n}", "subset": file.stem}
        for n in range(times)
        for file in sorted(data.glob("*.json"))
        for row in json.loads(file.read_text())
    ]
    scores = [
        {"id": r["id"], "scores": [len(s) % 60 / 100 + 0.4 for s in r["steps"]]} for r in rows
    ]
    labels, recorded = run.with_suffix(".labels.jsonl"), run.with_suffix(".scores.jsonl")
    for path, lines in ((labels, rows), (recorded, scores)):
        path.write_text("\n".join(map(json.dumps, lines)))
    command = [sys.executable, "-c", MAKE, labels, f"recorded:{recorded}", run]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(tree / "src")})
    return run.with_suffix(".html")


def measure(browser, path):
    with browser.new_context() as context:
        tab = context.new_page()
        actions = {
            "first chart": lambda: (
                tab.goto(path.as_uri(), wait_until="commit"),
                tab.wait_for_selector(".chart svg"),
            ),
            "loaded": tab.wait_for_load_state,
            "list": lambda: (tab.click("#to-solutions"), tab.wait_for_selector(".step")),
            "filter": lambda: tab.select_option("#outcome", "missed"),
            "next": lambda: tab.keyboard.press("j"),
            "search": lambda: tab.fill("#search", "triangle"),
        }
        seconds = {}
        for name, action in actions.items():
            started = time.perf_counter()
            action()
            seconds[name] = time.perf_counter() - started
        return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--against", default="5ce46b4", metavar="COMMIT")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        scratch = Path(name)
        archive = subprocess.check_output(["git", "archive", arguments.against, "src"], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=scratch, check=True)
        pages = {
            arguments.against: report(scratch, arguments.data, 1, scratch / "earlier"),
            "now": report(ROOT, arguments.data, 1, scratch / "now"),
            "now, ten times": report(ROOT, arguments.data, 10, scratch / "tenfold"),
        }
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        browser.new_page().set_content("A browser's first page also pays for its start.")
        turns = [{way: measure(browser, path) for way, path in pages.items()} for _ in range(TURNS)]
        typical = {
            way: {action: median(turn[way][action] for turn in turns) for action in turns[0][way]}
            for way in pages
        }
        for way, seconds in typical.items():
            share = seconds["first chart"] / typical[arguments.against]["first chart"]
            each = ", ".join(f"{action} {took:.2f} s" for action, took in seconds.items())
            print(f"{way}, {pages[way].stat().st_size / 1e6:.0f} MB: {each}; chart × {share:.2f}")


if __name__ == "__main__":
    main()
