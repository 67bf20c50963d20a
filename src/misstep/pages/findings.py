"""A checker's message, with the TeX that it quotes set as the step's own formulas are."""

import re
from collections.abc import Sequence

from misstep.pages.formulas import stretches
from misstep.pages.markup import Node, Text, rich_text
from misstep.verdict import Finding

# Brackets are matched so that their depth is known. The rest is what a sentence consists of.
_PROSE_OR_BRACKET = re.compile(r"\\.|[({\[\]})]|(?:[,:;](?= )|(?<!\S)[A-Za-z]{2,}(?![^ ,:;]))")


def rich_finding(finding: Finding, steps: Sequence[str], lead: str = "") -> Text:
    source, step = lead + finding.worded, "".join(steps[finding.step : finding.step + 1])
    if not finding.rule or finding.kind == "tool" or not any(stretches(step)):
        return rich_text(source)
    nodes: list[Node] = []
    depth = position = 0
    for match in _PROSE_OR_BRACKET.finditer(source):
        depth += (match[0] in "({[") - (match[0] in ")}]")
        if depth <= 0 and match[0][0] not in "\\({[)}]":
            nodes += [*_as_formula(source[position : match.start()]), match[0]]
            position = match.end()
    return {"source": source, "nodes": nodes + _as_formula(source[position:])}


def _as_formula(text: str) -> list[Node]:
    # The checker may have read 2^23^2 otherwise than TeX does.
    if not re.search(r"[\\^_]", text) or re.search(r"\^\d\d", text):
        return [text]
    before, _, after = text.partition(formula := text.strip())
    return [before, ["math", formula], after]
