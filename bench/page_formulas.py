"""How many formulas a page fails to set, and how many lose a digit, in Chromium.

python bench/page_formulas.py FILE... [--show]

The digits of each text are held against the glyphs and the text that the page shows for it.
"""

import argparse
import re
import shutil
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

from playwright.sync_api import sync_playwright

import misstep

READ = """
async (position) => {
  const { detailOf } = await import("viewer/data.js");
  const { text } = await import("viewer/text.js");
  const { typesetWithin } = await import("viewer/formulas.js");
  const { problem, steps, answer } = detailOf(position);
  return [problem, ...steps, ...(answer ? [answer] : [])].map((content) => {
    const node = text(content);
    const formulas = node.querySelectorAll(".formula").length;
    while (node.querySelector(".waiting")) typesetWithin(node);
    const failed = [...node.querySelectorAll(".untypeset")].map((n) => [n.textContent, n.title]);
    for (const hidden of node.querySelectorAll("mjx-assistive-mml")) hidden.remove();
    const codes = [...node.querySelectorAll("[data-c]")].map((n) => parseInt(n.dataset.c, 16));
    const markers = [...node.querySelectorAll("li")].map((n) => n.dataset.marker);
    const shown = [node.textContent, String.fromCodePoint(...codes), ...markers].join("");
    return { source: content.source, formulas, failed, shown };
  });
}
"""
# Digits that give a length or a number of columns, and are not meant to be seen.
LAYOUT = re.compile(
    r"\\(?:[hv]space\*?|[hv]?phantom|cline|multicolumn|label|begin\{alignat\*?\})\s*\{[^{}]*\}"
    r"|\\renewcommand\{\\arraystretch\}\{[^{}]*\}"
    r"|\\\\\[[^\]]*\]|\\rule(?:\[[^\]]*\])?\{[^{}]*\}\{[^{}]*\}"
)


def digits(text):
    return Counter(c for c in unicodedata.normalize("NFKC", text) if c.isdigit())


def summary(total):
    return (
        f"{total['count']:,} solutions, {total['formulas']:,} formulas; "
        f"{total['failed']} shown as source, in {total['solutions']} solutions "
        f"({total['solutions'] / total['count']:.2%}); {total['lossy']} texts lose a digit"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each fault")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        overall = Counter()
        for file in arguments.files:
            tab, total = browser.new_page(), Counter()
            tab.goto(misstep.label_page(file, Path(scratch, "page.html")).as_uri())
            tab.wait_for_selector("#reader h2")
            count = tab.evaluate("import('viewer/data.js').then(({ page }) => page.rows.length)")
            for position in range(count):
                texts = tab.evaluate(READ, position)
                failed = [fault for text in texts for fault in text["failed"]]
                lossy = [
                    text["source"]
                    for text in texts
                    if digits(LAYOUT.sub("", text["source"])) - digits(text["shown"])
                ]
                total.update(formulas=sum(text["formulas"] for text in texts), lossy=len(lossy))
                total.update(failed=len(failed), solutions=bool(failed))
                for fault in [*failed, *lossy] if arguments.show else []:
                    print(f"  {position}: {fault!r}")
            total["count"] = count
            overall += total
            print(f"{file.name}: {summary(total)}", flush=True)
            tab.close()
        print(f"In all: {summary(overall)}")


if __name__ == "__main__":
    main()
