import pytest
from playwright.sync_api import expect
from support import EXAMPLES, Spelled, cli, labelled, read_lines, write_lines

import misstep

HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def opened(page, tmp_path, *runs, fragment=""):
    assert cli("report", *runs, "-o", tmp_path / "report.html").exit_code == 0
    page.goto((tmp_path / "report.html").as_uri() + fragment)


def test_filtering_reading_moving_and_linking(page, tmp_path):
    cases = [
        ([0.9, 0.2], 1),
        ([0.1, 0.9], 1),
        ([0.9, 0.3], 0),
        ([0.8], 0),
        ([0.4], -1),
        ([0.7], -1),
    ]
    path = labelled(
        tmp_path / "a.jsonl", [(*case, {"subset": "ab"[n % 2]}) for n, case in enumerate(cases)]
    )
    misstep.evaluate(path, Spelled(), out=tmp_path / "usual")
    misstep.evaluate(path, Spelled(), threshold=0.35, out=tmp_path / "lax")
    opened(page, tmp_path, tmp_path / "usual", tmp_path / "lax")
    expect(page.locator(".chart svg").first).to_be_visible()
    curve = page.locator("figure", has_text="F1 against the threshold")
    curve.scroll_into_view_if_needed()
    expect(curve.locator(".scatterlayer .trace")).to_have_count(2)

    page.click("#to-solutions")
    page.select_option("#run", "usual")
    for n, outcome in enumerate(["found", "early", "late", "missed", "false alarm", "clean"]):
        page.select_option("#outcome", outcome)
        expect(page.locator("#list a > :first-child")).to_have_text([str(n)])
    page.select_option("#outcome", "runs disagree")
    expect(page.locator("#reader h2")).to_have_text("4")
    page.select_option("#outcome", "")
    page.select_option("#subset", "b")
    page.keyboard.press("j")
    expect(page.locator("#reader h2")).to_have_text("3")
    page.keyboard.press("/")
    page.keyboard.type("P1")
    expect(page.locator("#count")).to_have_text("1 of 6 solutions")
    page.reload()
    expect(page.locator("#reader h2")).to_have_text("1")
    expect(page.locator(".step").nth(0)).to_contain_text("score 0.1 first flagged")
    expect(page.locator(".step").nth(1)).to_contain_text("labelled wrong")


def test_mathematics_is_typeset_beside_its_finding(page, tmp_path):
    misstep.check_many(EXAMPLES / "solutions.jsonl", out=tmp_path / "run")
    opened(page, tmp_path, tmp_path / "run", fragment="#item=fractions")
    expect(page.locator(".step mark math mfrac")).to_have_count(3)
    expect(page.locator(".beside").first).to_contain_text("is 7/12, not 2/7")


@pytest.mark.parametrize(
    ("benchmark", "source", "title"),
    [
        ("prmbench", "prmbench", "PRMScore by category"),
        ("bon", "pools/search-and-learn-x4.jsonl", "Accuracy against N"),
    ],
)
def test_the_other_benchmarks(page, data, tmp_path, benchmark, source, title):
    misstep.evaluate(benchmark, data=data / source, limit=9, out=tmp_path / "run")
    opened(page, tmp_path, tmp_path / "run")
    expect(page.locator("figure", has_text=title).locator("svg").first).to_be_visible()
    page.click("#to-solutions")
    expect(page.locator(".step").first).to_be_visible()


def test_users_text_stays_text(page, tmp_path):
    steps = [HOSTILE, f"${HOSTILE}$", r"$\href{javascript:alert(1)}{x}$"]
    row = {
        "id": HOSTILE,
        "problem": HOSTILE,
        "steps": steps,
        "label": 0,
        "subset": HOSTILE,
        "generator": HOSTILE,
    }
    path = write_lines(
        tmp_path / "a.jsonl",
        [row, {**row, "id": "b", "label": -1, "subset": "b", "generator": "b"}],
    )
    replies = write_lines(
        tmp_path / "b.jsonl", [{"id": HOSTILE, "generated_critique": HOSTILE + r"\boxed{0}"}]
    )
    misstep.evaluate(path, f"recorded:{replies}", out=tmp_path / "<b>run")
    opened(page, tmp_path, tmp_path / "<b>run")
    expect(page.locator(".xtick", has_text=HOSTILE).first).to_be_visible()
    page.click("#to-solutions")
    for place in ("#reader h2", ".problem", ".step > .text", ".beside"):
        expect(page.locator(place).first).to_contain_text(HOSTILE)
    expect(page.locator("img, #reader [href]")).to_have_count(0)

    page.goto(misstep.label_page(path, tmp_path / "label.html").as_uri())
    expect(page.locator(".problem")).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)


def test_labelling_three_items_and_saving_the_votes(page, tmp_path):
    rows = [
        {"id": 2**60 + n, "problem": "p", "steps": ["a", "b"], "answer": "42", "label": 0}
        for n in range(4)
    ]
    assert (
        cli(
            "label", "page", write_lines(tmp_path / "a.jsonl", rows), "-o", tmp_path / "label.html"
        ).exit_code
        == 0
    )
    page.goto((tmp_path / "label.html").as_uri())
    expect(page.locator(".problem")).to_contain_text("Reference answer: 42")
    expect(page.locator(".wrong, .badge")).to_have_count(0)
    page.locator(".step .vote").nth(1).click()
    page.keyboard.press("0")
    page.keyboard.press("1")
    page.reload()
    page.click("#save")
    expect(page.locator("#status")).to_contain_text("3 of 4 labelled. Enter your name")
    page.fill("#annotator", "A")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "votes.jsonl")
    votes = read_lines(tmp_path / "votes.jsonl")
    assert [(vote["id"] - 2**60, vote["label"]) for vote in votes] == [(0, 1), (1, -1), (2, 0)]
    assert len(misstep.label_votes(tmp_path / "votes.jsonl").pending) == 3
