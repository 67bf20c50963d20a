from urllib.parse import urlencode

import pytest
from browsers import watched
from playwright.sync_api import expect
from policies import completing, slipping, sums
from support import EXAMPLES, Spelled, cli, labelled, write_lines

import misstep

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror=alert(1)><!--'\""
CASES = [([0.9, 0.2], 1), ([0.1, 0.9], 1), ([0.9, 0.3], 0), ([0.8], 0), ([0.4], -1), ([0.7], -1)]


def opened(page, tmp_path, *runs, fragment=""):
    report = tmp_path / "report.html"
    assert cli("report", *(tmp_path / run for run in runs), "-o", report).exit_code == 0
    page.goto(report.as_uri() + fragment)


def listed(page):
    return page.locator("#list a > :first-child")


def decisions(page):
    expect(page.locator(".step").first).to_be_visible()
    return page.locator(".step").evaluate_all("all => all.map(step => step.dataset.decision)")


@pytest.fixture
def pair(tmp_path):
    rows = [(*case, {"subset": "ab"[n % 2]}) for n, case in enumerate(CASES)]
    path = labelled(tmp_path / "a.jsonl", rows)
    misstep.evaluate(path, Spelled(), out=tmp_path / "usual")
    misstep.evaluate(path, Spelled(), threshold=0.35, out=tmp_path / "lax")
    return "usual", "lax"


def test_filtering_reading_moving_and_linking(page, tmp_path, pair):
    opened(page, tmp_path, *pair)
    curve = page.locator("figure", has_text="F1 against the threshold")
    expect(curve.locator("polyline")).to_have_count(2)
    page.click("#to-solutions")
    page.select_option("#run", "usual")
    for n, outcome in enumerate(["found", "early", "late", "missed", "false alarm", "clean"]):
        page.select_option("#outcome", outcome)
        expect(listed(page)).to_have_text([str(n)])
    page.select_option("#outcome", "runs disagree")
    expect(listed(page)).to_have_text(["4"])
    page.select_option("#outcome", "")
    page.select_option("#subset", "b")
    page.keyboard.press("j")
    expect(page.locator("#reader h2")).to_have_text("3")
    page.keyboard.press("/")
    page.keyboard.type("P1")
    page.reload()
    expect(page.locator("#count")).to_have_text("1 of 6 solutions")
    expect(page.locator("#subset")).to_have_value("b")
    expect(page.locator(".step").nth(0)).to_contain_text("score 0.1 first flagged")
    expect(page.locator(".step").nth(1)).to_contain_text("labelled wrong")


def test_a_link_to_an_unknown_id_names_it(page, tmp_path, pair):
    opened(page, tmp_path, *pair, fragment="#item=nowhere&at=2")
    expect(page.locator("#reader")).to_have_text('This page has nothing with the id "nowhere".')


def test_steps_are_shaded_by_the_runs_own_decisions(page, tmp_path, pair):
    opened(page, tmp_path, *reversed(pair), fragment="#item=4")
    assert decisions(page) == ["passed"]
    page.select_option("#run", "usual")
    assert decisions(page) == ["flagged"]


@pytest.mark.parametrize(
    ("chart", "bar", "ids"),
    [
        ("Outcomes", "lax, clean: 2", "45"),
        ("F1 by subset", "usual, b:", "135"),
        ("By the error's position", "usual, 2: 50", "01"),
    ],
)
def test_a_bar_opens_its_solutions(page, tmp_path, pair, chart, bar, ids):
    opened(page, tmp_path, *pair)
    page.locator("figure", has_text=chart).locator("a", has_text=bar).click()
    expect(listed(page)).to_have_text(list(ids))


def test_findings_are_typeset_searched_and_linked(page, tmp_path):
    misstep.check_many(EXAMPLES / "solutions.jsonl", out=tmp_path / "run")
    opened(page, tmp_path, "run", fragment="#item=fractions")
    expect(page.locator(".step mark [data-mml-node=mfrac]")).to_have_count(3)
    expect(page.locator(".beside").first).to_contain_text("is 7/12, not 2/7")
    page.fill("#search", "is 391")
    expect(listed(page)).to_have_text(["tiles"])
    page.click("text=first flags step 2")
    expect(page.locator(".sought")).to_contain_text("381")


def test_a_wrong_answer_is_typeset_and_a_doubtful_quote_is_not(page, tmp_path):
    steps = ["So $2^23^2 = 37$.", r"$\boxed{\frac{\sqrt{3}}{4}}$"]
    misstep.check_many([{"problem": "p", "steps": steps, "answer": "2"}], out=tmp_path / "run")
    opened(page, tmp_path, "run", fragment="#solutions")
    expect(page.locator(".verdict [data-mml-node=msqrt]")).to_have_count(1)
    expect(page.locator(".beside").first).to_contain_text("2^23^2 is")


def test_unchecked_solutions_right_answers_and_long_ids(page, tmp_path):
    prefix = "a-very-long-name-of-a-data-set/" * 3
    texts = ["It is clear. The answer is 4.", "1 + 1 = 3. The answer is 4.", "1 + 1 = 3"]
    rows = [
        {"id": f"{prefix}{n}", "problem": "p", "steps": [text], "answer": "4"}
        for n, text in enumerate(texts)
    ]
    misstep.check_many(rows, out=tmp_path / "run")
    opened(page, tmp_path, "run", fragment="#solutions")
    expect(page.locator(".verdict")).to_contain_text("nothing could be checked")
    assert listed(page).first.evaluate("id => id.scrollWidth <= id.clientWidth")
    page.select_option("#outcome", "right answer, wrong step")
    expect(listed(page)).to_have_text([f"{prefix}1"])


def test_a_long_trace_has_a_strip_and_two_parts(page, tmp_path):
    reasoning = "\n\n".join(f"${n} + 1 = {n + 1 + (n == 250)}$" for n in range(300))
    row = {"problem": "p", "solution": f"<think>{reasoning}</think>The answer is 3."}
    misstep.check_many([row], out=tmp_path / "run")
    opened(page, tmp_path, "run", fragment="#solutions")
    expect(page.locator(".strip a")).to_have_count(301)
    expect(page.locator(".reasoning .step")).to_have_count(300)
    expect(page.locator(".answer .step")).to_contain_text("The answer is 3.")
    page.click(".strip [data-decision=flagged]")
    expect(page.locator(".sought")).to_be_in_viewport()
    expect(page.locator(".sought mark svg")).to_be_visible()
    expect(page.locator(".sought > :first-child")).to_have_text("251")


def test_prmbench_is_read_by_its_own_rules(page, tmp_path):
    cases = {
        "missed": ("confidence", [0.1, 0.9, 0.9], [2]),
        "early": ("confidence", [0.1, 0.1, 0.9], [2]),
        "label past the end": ("confidence", [0.9, 0.9, 0.9], [4]),
        "found": ("circular", [0.9, 0.9, 0.9], [3]),
    }
    rows = [
        {
            "idx": n,
            "classification": category,
            "modified_question": f"p{n}",
            "modified_process": list(map(str, scores)),
            "error_steps": errors,
        }
        for n, (category, scores, errors) in enumerate(cases.values())
    ]

    class Redundant(Spelled):
        def verify(self, solutions):
            found = super().verify(solutions)
            return [misstep.Verdict(scores=v.scores, redundancy=[0, 0, 0.8]) for v in found]

    data = write_lines(tmp_path / "data.jsonl", rows)
    misstep.evaluate("prmbench", Redundant(), data=data, out=tmp_path / "run")
    opened(page, tmp_path, "run", fragment="#solutions")
    for n, (outcome, (category, *_)) in enumerate(cases.items()):
        page.select_option("#outcome", outcome)
        expect(listed(page)).to_have_text([f"{category}_{n}"])
        expect(page.locator("#reader")).not_to_contain_text("clean")
    assert decisions(page) == ["passed", "passed", "flagged"]


def test_best_of_n_is_read_by_problem(page, tmp_path):
    def problem(name, *candidates):
        texts = [[rf"\boxed{{{answer}}}" if answer else "Hmm"] for answer, _ in candidates]
        scores = [[score] for _, score in candidates]
        return {"id": name, "problem": name, "answer": "1", "candidates": texts, "scores": scores}

    pool = [
        problem("won", (1, 0.9), (2, 0.1)),
        problem("lost", (3, 0.1), (2, 0.70002), (1, 0.70001), (None, 0.9)),
        problem("tied", (2, 0.5), (3, 0.5)),
    ]
    misstep.evaluate("bon", data=pool, out=tmp_path / "run")
    opened(page, tmp_path, "run")
    page.locator(".chart a", has_text="oracle").click()
    expect(listed(page)).to_have_text(["won", "lost"])
    page.select_option("#outcome", "right candidate lost")
    expect(page.locator("#count")).to_have_text("1 of 3 problems")
    why = "chose candidate 1. It has the highest product of step scores. Those without a final"
    expect(page.locator(".verdict").first).to_contain_text(why)
    expect(page.locator(".overview tr").nth(2)).to_have_text("candidate 12wrong0.70002 chosen")
    winner, loser = (page.locator(".candidate").nth(n) for n in (0, 1))
    expect(loser).to_contain_text("candidate 2: 1 rightscore 0.70001")
    assert winner.bounding_box()["y"] == loser.bounding_box()["y"]
    page.select_option("#outcome", "none right")
    expect(page.locator(".verdict").first).to_contain_text("the first of 2 that tie")


class ByLength:
    def __init__(self, modulus):
        self.signature = self.modulus = modulus

    def verify(self, solutions):
        def score(number, step):
            return 0.1 if number == 0 else len(step) % self.modulus / self.modulus

        return [
            misstep.Verdict(scores=[score(*pair) for pair in enumerate(solution.steps)])
            for solution in solutions
        ]


@pytest.mark.parametrize(
    ("benchmark", "source"), [("prmbench", "prmbench"), ("bon", "pools/search-and-learn-x4.jsonl")]
)
def test_runs_disagree_where_compare_says_so(page, data, tmp_path, benchmark, source):
    for modulus in (7, 11):
        folder = tmp_path / str(modulus)
        misstep.evaluate(benchmark, ByLength(modulus), data=data / source, limit=18, out=folder)
    ids = [each["id"] for each in misstep.compare(tmp_path / "7", tmp_path / "11")["disagreements"]]
    assert ids
    opened(page, tmp_path, "7", "11", fragment="#solutions&outcome=runs+disagree")
    expect(listed(page)).to_have_text(ids)


@pytest.mark.parametrize(("width", "height"), [(390, 740), (740, 340)])
def test_a_phone_shows_the_list_or_the_reader(browser, tmp_path, width, height):
    misstep.evaluate(labelled(tmp_path / "a.jsonl", CASES * 5), Spelled(), out=tmp_path / "run")
    size = {"width": width, "height": height}
    with watched(browser, viewport=size, is_mobile=True, has_touch=True) as context:
        page = context.new_page()
        opened(page, tmp_path, "run")
        page.tap("#to-solutions")
        expect(listed(page).nth(6)).to_be_in_viewport()
        listed(page).first.tap()
        for button, id in (("#next", "1"), ("#next", "2"), ("#previous", "1")):
            page.tap(button)
            expect(page.locator("#reader h2")).to_have_text(id)
        assert page.locator("#reader").bounding_box()["height"] > 0.7 * height
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.tap("#to-list")
        expect(listed(page).nth(1)).to_be_in_viewport()


def test_users_text_stays_text(page, tmp_path):
    steps = [HOSTILE, f"${HOSTILE}$", r"$\href{javascript:alert(1)}{x}$ [x](javascript:alert(1))"]
    steps += [r'$\mmlToken{mi}[href="javascript:alert(1)"]{x}$ ![](x.png) $\require{html}$']
    row = dict.fromkeys(["id", "problem", "subset", "generator"], HOSTILE)
    row |= {"steps": steps, "label": 0}
    other = {**row, "id": "b", "label": -1, "subset": "b", "generator": "b"}
    path = write_lines(tmp_path / "a.jsonl", [row, other])
    critique = {"id": HOSTILE, "generated_critique": HOSTILE + r"\boxed{0}"}
    replies = write_lines(tmp_path / "b.jsonl", [critique])
    misstep.evaluate(path, f"recorded:{replies}", out=tmp_path / "<b>run")
    opened(page, tmp_path, "<b>run")
    expect(page.locator(".chart text", has_text=HOSTILE).first).to_be_visible()
    page.goto(f"{page.url}#{urlencode({'item': HOSTILE})}")
    for place in ("#reader h2", ".problem", ".step > .text", ".beside"):
        expect(page.locator(place).first).to_contain_text(HOSTILE)
    expect(page.locator("img, .step a, .step [href]")).to_have_count(0)

    page.goto(misstep.label_page(path, tmp_path / "label.html").as_uri())
    expect(page.locator(".problem")).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("has_answers", [True, False])
def test_a_search_shows_what_it_kept_and_dropped(page, tmp_path, tiny, has_answers):
    problems = [row if has_answers else {"problem": row["problem"]} for row in sums(2)]
    with completing(slipping) as server:
        options = {"tokenizer": tiny("qwen-rm").folder, "out": tmp_path / "search"}
        first, _ = misstep.search(problems, server.spec, **options)
    opened(page, tmp_path, "search")
    marks = page.locator("figure", has_text="against generated tokens").locator(".mark")
    expect(marks).to_have_count(2 * has_answers)
    page.click("#to-solutions")
    listed(page).first.click()
    expect(page.locator(".path").first).to_be_visible()
    fates = page.locator(".path").evaluate_all("all => all.map(path => path.dataset.fate)")
    assert fates == [path["fate"] for path in first.record["search"]]
    expect(page.locator('.path[data-fate="dropped"]').first).to_contain_text(", not ")
