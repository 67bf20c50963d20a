"""How a report's speed in Chromium changes with ten times the solutions.

python benchmarks/report_size.py RUN
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import misstep


def repeated(run, times, folder):
    """The run's labelled solutions and its verdicts, several times over under new ids."""
    for name in ("solutions.jsonl", "verdicts.jsonl"):
        rows = list(map(json.loads, (run / name).read_bytes().splitlines()))
        lines = [
            json.dumps({**row, "id": f"{row['id']}.{n}"}) for n in range(times) for row in rows
        ]
        (folder / name).write_text("\n".join(lines))
    misstep.evaluate(
        folder / "solutions.jsonl", f"recorded:{folder}/verdicts.jsonl", out=folder / "run"
    )
    return folder / "run"


def measure(browser, path):
    tab = browser.new_page()
    actions = {
        "open": lambda: (tab.goto(path.as_uri()), tab.wait_for_selector(".chart svg")),
        "list": lambda: (tab.click("#to-solutions"), tab.wait_for_selector(".step")),
        "filter": lambda: tab.select_option("#outcome", "missed"),
        "next": lambda: tab.keyboard.press("j"),
        "first search": lambda: tab.fill("#search", "triangle"),
        "later search": lambda: tab.fill("#search", "circle"),
    }
    for name, action in actions.items():
        started = time.perf_counter()
        action()
        yield f"{name} {time.perf_counter() - started:.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    run = parser.parse_args().run
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        browser.new_page().set_content("A browser's first page also pays for its start.")
        for times, source in ((1, run), (10, repeated(run, 10, Path(scratch)))):
            path = misstep.report(source, Path(scratch, f"{times}.html"))
            print(
                f"× {times}, {path.stat().st_size / 1e6:.0f} MB:", ", ".join(measure(browser, path))
            )


if __name__ == "__main__":
    main()
