import json
import re
from io import BytesIO

import pytest
from pypdf import PdfReader
from support import EXAMPLES, Spelled, cli, labelled

import misstep

pytestmark = pytest.mark.slow

CASES = [([0.9, 0.2], 1), ([0.1, 0.9], 1), ([0.9, 0.3], 0), ([0.8], 0), ([0.4], -1), ([0.7], -1)]
LISTED = "#list a > :first-child"


def opened(tab, tmp_path, *runs, fragment=""):
    tab.goto(misstep.report([tmp_path / run for run in runs], tmp_path / "r.html"), fragment)
    tab.see("#reader h2, #list a" if fragment else ".chart svg")


def read(tab, tmp_path, *solutions, fragment="#item=0"):
    misstep.check_many([{"problem": "p", "steps": s} for s in solutions], out=tmp_path / "run")
    opened(tab, tmp_path, "run", fragment=fragment)


def evaluated(tmp_path, **thresholds):
    rows = [(*case, {"subset": f"subset-number-{n % 2}"}) for n, case in enumerate(CASES)]
    path = labelled(tmp_path / "a.jsonl", rows)
    for name, threshold in thresholds.items():
        misstep.evaluate(path, Spelled(), threshold=threshold, out=tmp_path / name)
    return thresholds


def scripts_in(tab, step):
    """Each base with its power or index, as digits."""
    return tab.js(
        f"[...shown('.step > .text')[{step}].querySelectorAll("
        "'[data-mml-node=msup], [data-mml-node=msub]')].map((node) => [...node.children].map("
        "(part) => [...part.querySelectorAll('[data-c]')].map("
        "(glyph) => String.fromCodePoint(parseInt(glyph.dataset.c, 16))).join('')).join(' '))"
    )


def test_valid_tex_is_followed_and_a_doubtful_formula_is_shown_whole(tab, tmp_path):
    doubtful = ["2^13 + 2^3", r"\log_10 5", r"\log_16(4)", "10^-3", "x^(n+1)", r"\sqrt 16", "a_10"]
    doubtful += [r"\frac 22 7", r"\binom 10 2", r"\frac 1 10", r"0.\overline36"]
    valid = ["2^{2}3^35^57^711^{11}", r"\log_264 = 6", r"\sin^215^\circ", r"\frac12"]
    read(tab, tmp_path, [f"${formula}$" for formula in valid + doubtful])
    assert scripts_in(tab, 0) == ["2 2", "3 3", "5 5", "7 7", "11 11"]
    assert scripts_in(tab, 1) == ["log 2"]
    assert scripts_in(tab, 2) == ["sin 2", "15 ∘"]
    assert tab.texts(".step > .text .untypeset") == doubtful
    assert "as typed" in tab.js("getComputedStyle(shown('.untypeset')[0], '::after').content")


def test_it_says_all_that_the_terminal_says(tab, tmp_path):
    rows = [
        {"problem": "p", "steps": ["It is clear.", "2 + 2 = 4", "The answer is 5."], "answer": "4"},
        {"problem": "p", "steps": ["1 + 1 = 3. The answer is 4."], "answer": "4"},
    ]
    source = tmp_path / "own.json"
    source.write_text(json.dumps(rows))
    printed = cli("check", source, "--out", tmp_path / "run").stdout
    opened(tab, tmp_path, "run")
    summary = " ".join(tab.texts(".summary"))
    assert "Right answers: 1 of 2" in summary and "1 of 3 steps (33%)" in summary
    assert summary.split() == printed[printed.index("2 solutions:") :].split()
    tab.click("#to-solutions")
    tab.see(".verdict", "(1 of 3 steps could be checked), with the wrong answer 5")


def test_each_run_of_best_of_n_has_one_colour_and_no_two_lines_look_alike(tab, tmp_path):
    for name, scores in {"good": [0.1, 0.9, 0.2, 0.3], "poor": [0.9, 0.1, 0.2, 0.3]}.items():
        texts = [[rf"\boxed{{{n}}}"] for n in range(4)]
        row = {"problem": "p", "answer": "1", "candidates": texts, "scores": [[s] for s in scores]}
        misstep.evaluate("bon", data=[row], out=tmp_path / name)
    opened(tab, tmp_path, "good", "poor")
    looks = tab.js(
        "shown('figure').filter((f) => f.textContent.startsWith('Accuracy')).map((figure) =>"
        "Object.fromEntries([...figure.querySelectorAll('.legend > span')].map((entry) => {"
        "const { stroke, strokeDasharray } = getComputedStyle(entry.querySelector('line'));"
        "return [entry.textContent, [stroke, strokeDasharray]]; })))"
    )
    bars, lines = looks[0], looks[1]
    assert len({tuple(look) for look in lines.values()}) == len(lines) == 8
    for run in ("good", "poor"):
        assert {n for n, look in lines.items() if look[0] == bars[run][0]} == {
            f"{run}: {way}-product" for way in ("best", "weighted", "plain")
        }


def test_a_run_named_like_a_published_model_has_its_own_rank(tab, tmp_path, data):
    name = "Qwen2.5-Math-PRM-72B"
    misstep.evaluate("processbench", data=data / "processbench", limit=40, out=tmp_path / name)
    opened(tab, tmp_path, name)
    ranks = tab.texts("figure:first-child text[text-anchor=end]")
    assert ranks.index(f"{name} (published)") < 5 < ranks.index(name)


def test_any_two_runs_are_compared_and_their_disagreements_are_a_link(tab, tmp_path):
    opened(tab, tmp_path, *evaluated(tmp_path, usual=0.5, lax=0.35, laxer=0.15))
    assert tab.texts(".pair a") == ["1 item"]
    tab.js("shown('.pairs select')[0].focus()")
    tab.press("End")
    tab.see(".pair th", "laxer")
    assert "usual" not in tab.texts(".pair")[0]
    tab.js("scrollTo(0, 300)")
    tab.click(".pair a", "2 items")
    tab.until(lambda: tab.texts(LISTED) == ["0", "2"])
    tab.back()
    tab.until(lambda: tab.js("scrollY") == 300)


def test_a_copy_has_its_formulas_and_a_finding_is_typeset(tab, tmp_path):
    read(tab, tmp_path, ["So $x^2$ costs $5:\n\n- $\\sqrt{16} + 2^{3} = 13$\n- done"])
    assert tab.js("shown('.beside [data-mml-node=msqrt]').length") == 1
    tab.see(".beside", "is 12, not 13")
    assert "\\" not in tab.texts(".beside")[0]
    tab.js("getSelection().selectAllChildren(shown('.step > .text')[0])")
    tab.press("Control+c")
    tab.js("document.body.appendChild(document.createElement('textarea')).focus()")
    tab.press("Control+v")
    pasted = tab.until(lambda: tab.js("shown('textarea')[0].value"))
    assert [line for line in pasted.splitlines() if line] == [
        r"So \(x^2\) costs $5:",
        r"- \(\sqrt{16} + 2^{3} = 13\)",
        "- done",
    ]


def test_a_link_keeps_its_step(tab, tmp_path):
    read(tab, tmp_path, ["Fine."] * 40 + ["1 + 1 = 3"] + ["Fine."] * 20, ["Fine."])
    tab.click(".verdict a", "step 41")
    tab.see(".sought", "1 + 1")
    tab.goto(tmp_path / "r.html", tab.js("location.hash"))
    tab.see(".sought", "1 + 1")
    assert "step=41" in tab.js("location.hash")
    tab.press("j")
    assert "step" not in tab.js("location.hash")


def test_a_phone_shows_the_f1_and_back_returns_to_the_list(tab, tmp_path):
    tab.resize(390, 740)
    opened(tab, tmp_path, *evaluated(tmp_path, run=0.5))
    assert tab.js("[innerWidth, document.documentElement.scrollWidth <= 390]") == [390, True]
    assert re.match(r"F1: \d", tab.texts(".summary")[0])
    heading = "shown('th').find((cell) => cell.textContent === 'F1')"
    assert tab.js(f"{heading}.getBoundingClientRect().right") < 390
    tab.click("#to-solutions")
    tab.click("#list a", "3")
    tab.see("#reader h2", "3")
    tab.back()
    tab.see("#list a")
    assert tab.texts("#reader h2") == []
    tab.back()
    tab.see(".chart svg")


def test_the_figures_scroll_by_keyboard_and_print_whole(tab, tmp_path):
    opened(tab, tmp_path, *evaluated(tmp_path, usual=0.5, lax=0.35))
    top = "shown('#figures-view h2')[0].getBoundingClientRect().top"
    tab.press("PageDown")
    tab.until(lambda: tab.js(top) < -200)
    pages = [page.extract_text() for page in PdfReader(BytesIO(tab.pdf())).pages]
    assert len(pages) > 1 and "threshold" in pages[-1]


def test_search_takes_words_in_any_order(tab, tmp_path):
    misstep.check_many(EXAMPLES / "solutions.jsonl", out=tmp_path / "run")
    opened(tab, tmp_path, "run", fragment="#solutions")
    tab.press("/", *"391 tiles That")
    assert tab.texts(LISTED) == ["tiles"]
    tab.press("Control+a", *'"makes That"')
    assert tab.texts(LISTED) == []


def test_prmbenchs_own_reason_is_shown(tab, tmp_path):
    row = {"idx": 0, "classification": "circular", "modified_question": "p", "error_steps": [1]}
    (path := tmp_path / "data.jsonl").write_text(json.dumps(row | {"modified_process": ["a"]}))
    misstep.evaluate("prmbench", data=path, out=tmp_path / "run")
    row |= {"modified_process": ["a"], "reason": "Step 1 assumes its result."}
    path.write_text(json.dumps(row))
    misstep.evaluate("prmbench", data=path, out=tmp_path / "run")  # It is still the same data.
    opened(tab, tmp_path, "run", fragment="#solutions&q=assumes")
    tab.see(".why", "Step 1 assumes its result.")


def test_a_notebooks_html_marks_the_step_and_keeps_text_as_text(tab, tmp_path):
    from IPython.core.formatters import DisplayFormatter

    def displayed(result):
        html = DisplayFormatter().format(result)[0]["text/html"]
        (path := tmp_path / "cell.html").write_text(f'<meta charset="utf-8">{html}', "utf-8")
        tab.goto(path)

    steps = ["<img src=x> costs $5 and $6.", "So 17 × 23 = 381 <b>tiles.", "Done."]
    [pair] = misstep.check_many([{"problem": "<i>p", "steps": steps}])
    for result in (misstep.check("<i>p", steps), pair):
        displayed(result)
        assert tab.texts("tr[style] mark") == ["17 × 23 = 381"]
        assert tab.texts("td:nth-child(2) > pre") == steps
        tab.see("tr[style]", "is 391, not 381")
        assert tab.texts("img, b, i") == []
    displayed(pair[1])
    tab.see("pre", "error in step 2 of 3")
    displayed(misstep.evaluate(labelled(tmp_path / "a.jsonl", CASES), Spelled()))
    assert "F1" in tab.texts("th") and "33.3" in tab.texts("td")
