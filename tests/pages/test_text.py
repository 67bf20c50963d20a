"""What the pages show is what the text says."""

import unicodedata

import pytest
from browsers import Labeller, watched
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import misstep
from misstep.pages.formulas import stretches
from misstep.pages.markup import rich_text

pytestmark = pytest.mark.slow

DRAWN = {
    r"$25% \times 80 = 20$": "25%×80=20",
    r"$\boxed{$14}$": "$14",
    r"\( $5 + \$3 = $8 \)": "$5+$3=$8",
    r"\[ \text{a $5 fee, 10% off} \]": "a $5 fee, 10% off",
    r"**\boxed{4 blue boxes and 6 red boxes}**": "4 blue boxes and 6 red boxes",
    r"$\frac 1 2 + 1 000$": "12+1 000",
    r"$# = 3$": "#=3",
    r"\[\begin{aligned} [ABC] &= 12 \end{aligned}\]": "[ABC]=12",
    r"$2^3 \pmod 10$": "23(mod10)",
    r"$\bold{v} \equal{} 1 \plus{} 2 \minus{} 3$": "v=1+2−3",
    r"\[\begin{aligned} x \tag{1} \\ \cline{1-1} y \tag{2} \end{aligned}\]": "x(1)y(2)",
    r"$\renewcommand{\arraystretch}{1.5} \root{4}{5}$": "54√",
    r"$a \pmod{7} + b \bmod 2$": "a(mod7)+bmod2",
}
OTHERS = {
    "overline": r"$0.\overline{35625}$",
    "cancel": r"$\cancel{3}$",
    "fonts": r"$\mathbb{R}\mathbf{v}$",
    "rules": r"\[\begin{array}{c|c} 1 & 2 \\ \hline 3 & 4 \end{array}\]",
    "align": r"\begin{align} 1000 + x &= 2 \\ y &= 3 + 4000 \end{align}",
    "lines": r"\[ x = 1 \\ 2y = 3 \]",
    "boxed lines": r"$\boxed{0} + \boxed{1 \\ 2}$",
    "braced lines": r"$\left\{ x = 1 \\ 2y = 3 \right.$",
    "equation lines": r"\begin{equation} x = 1 \\ 2y = 3 \end{equation}",
    "redefined": r"$\DeclareMathOperator{\sin}{cos}$ $\def\sin{7}$ $\sin$",
    "markdown": "### Sum\n**Bold**, `a*b`, 2*3*4 and <b>raw</b>\n"
    "- 5 + 3\n\n7. seven\n\na|b\n-|-\n1|2",
    "long": "$" + " + ".join(["1234"] * 80) + "$ and $$" + " + ".join(["1234"] * 80) + "$$",
}


@pytest.fixture(scope="module")
def shown(browser, tmp_path_factory):
    steps = [*DRAWN, *OTHERS.values()]
    rows = [{"problem": "p", "steps": steps, "answer": "50%"}]
    path = misstep.label_page(rows, tmp_path_factory.mktemp("text") / "label.html")
    with watched(browser) as context:
        page = Labeller(context, path, "a").page
        names = [*DRAWN, *OTHERS]
        yield page, lambda name: page.locator(".step > .text").nth(names.index(name))


def glyphs(node):
    codes = node.locator("svg [data-c]").evaluate_all("all => all.map(g => g.dataset.c)")
    return "".join(chr(int(code, 16)) for code in codes)


def box(node, code, number=0):
    return node.locator(f'[data-c="{ord(code):X}"]').nth(number).bounding_box()


@pytest.mark.parametrize("source", DRAWN)
def test_every_sign_is_drawn(shown, source):
    assert unicodedata.normalize("NFKC", glyphs(shown[1](source))) == DRAWN[source]


def test_a_reference_keeps_its_percent_sign(shown):
    expect(shown[0].locator(".problem")).to_contain_text("Reference answer: 50%")


def test_bars_strokes_fonts_and_rules(shown):
    _, step = shown
    bar = step("overline").locator('[data-mml-node="mover"] > [data-mml-node="mo"]').bounding_box()
    assert bar["width"] > 4 * box(step("overline"), "3")["width"]
    expect(step("cancel").locator("svg line")).to_have_count(1)
    assert glyphs(step("fonts")) == "ℝ𝐯"
    expect(step("rules").locator("svg line")).to_have_count(2)


def test_lines_line_up_and_stay_apart(shown):
    _, step = shown
    upper, lower = (box(step("align"), "=", n) for n in (0, 1))
    assert upper["x"] == pytest.approx(lower["x"], abs=0.5) and upper["y"] < lower["y"]
    for name in (name for name in OTHERS if name.endswith("lines")):
        assert box(step(name), "2")["y"] > box(step(name), "1")["y"] + 10


def test_a_formula_cannot_change_another(shown):
    assert glyphs(shown[1]("redefined")).startswith("sin")
    expect(shown[1]("redefined").locator(".untypeset")).to_have_count(2)


def test_markdown_is_set_and_html_is_not(shown):
    step = shown[1]("markdown")
    for tag, texts in {
        "h4": ["Sum"],
        "strong": ["Bold"],
        "code": ["a*b"],
        "td": ["1", "2"],
    }.items():
        expect(step.locator(tag)).to_have_text(texts)
    expect(step).to_contain_text("2*3*4 and <b>raw</b>")
    assert step.locator("li").evaluate_all("all => all.map(li => li.dataset.marker)") == ["-", "7."]


def test_a_long_formula_scrolls_and_covers_nothing(shown):
    beside = shown[1]("long").locator("+ .beside").bounding_box()
    for formula in shown[1]("long").locator(".formula").all():
        expect(formula).to_contain_class("cut")
        own = formula.bounding_box()
        assert own["x"] + own["width"] <= beside["x"]
        assert formula.evaluate("node => { node.scrollLeft = 500; return node.scrollLeft; }") == 500


def test_one_key_shows_the_source(shown):
    page, step = shown
    page.keyboard.press("s")
    assert step("markdown").text_content() == OTHERS["markdown"]
    expect(page.locator("#reader svg")).to_have_count(0)
    page.keyboard.press("s")


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("It costs $5 and $6.", []),
        ("It costs $ 5 and $ 6.", []),
        ("5 $ + 6 $ = 11 $", []),
        ("He earns $$5 and she earns $$6", []),
        ("5$ for one and 6$ for two", []),
        ("$.50 + $.25", []),
        ("$5 each, so $x$ of them", ["x"]),
        ("$5, $x$", ["x"]),
        ("$X a day and $Y a week", []),
        ("$3 * 2 = $<<3*2=6>>6", []),
        (r"\$5 and $2 + 3$ and $ y $", ["2 + 3", " y "]),
        (r"$\(20\) + $\(5\)", ["20", "5"]),
        ("2$x$ and $y$", ["x", "y"]),
        (r"$1 + \pi =$ $\mbox{if $k$ is odd}$", [r"1 + \pi =", r"\mbox{if $k$ is odd}"]),
        ("$X a day and so $y$", ["y"]),
        (r"a total of $\boxed{18}", [r"\boxed{18}"]),
        ("`$a$` and\n```\n$b$\n```", []),
        (r"\begin{itemize} \item $a$ \end{itemize}", ["a"]),
    ],
)
def test_prices_are_not_formulas(text, formulas):
    assert [stretch.content for stretch in stretches(text)] == formulas


def strings(nodes):
    return "".join(node if isinstance(node, str) else strings(node[1:]) for node in nodes)


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4",
        "(a+b)*(c+d)*e",
        "2**3 + 4**2",
        "3 *4* 5",
        "2*-3*-4",
        "(x)*-y + (z)*-w",
        "(3)*.2+(4)*.3",
        "(1/2)*|AB|*|AC|*sin(A)",
        "f'*g + g'*f",
        "By (*) we get x. From (*) y",
        "[*] one [*] two",
        "stars **|***|**",
        "z^* + w^*",
        "x_{1} + y_{1}",
        r"\{1, 2\} \\ [0,1](x) &lt; 3",
        "> 5",
        "# of apples = 5",
        "a | b\n--|--\n1 | 2 | 3",
    ],
)
def test_mathematics_is_not_taken_for_markdown(text):
    assert strings(rich_text(text).get("nodes", [text])) == text


def test_emphasis_may_hold_a_product_or_a_formula():
    [paragraph] = rich_text("**Total: 2*3** is *very* **$x$**.")["nodes"]
    assert [node for node in paragraph if isinstance(node, list)] == [
        ["strong", "Total: 2*3"],
        ["em", "very"],
        ["strong", ["math", "x"]],
    ]


PIECES = [*"12x $*`|#-+_{}\n\ue000", "**", "$$", "```", "3. ", r"\(", r"\)", r"\boxed{", "\n\n"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=30), st.lists(st.tuples(*[st.integers(0, 60)] * 2))
)
def test_no_digit_or_letter_is_lost_or_moved(pieces, marks):
    text = "".join(pieces)
    shown = strings(rich_text(text, marks).get("nodes", [text]))
    assert [c for c in shown if c.isalnum()] == [c for c in text if c.isalnum()]
