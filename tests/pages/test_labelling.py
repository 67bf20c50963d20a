import random
import time

import pytest
from browsers import Labeller, watched
from playwright.sync_api import expect
from support import cli, read_lines, write_lines

import misstep

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:3 people must agree")]


def make_page(tmp_path, count=4, steps=3):
    rows = [
        {"id": n, "problem": f"p{n}", "steps": [f"s{k}" for k in range(steps)], "label": 0}
        for n in range(count)
    ]
    return misstep.label_page(write_lines(tmp_path / "a.jsonl", rows), tmp_path / "label.html")


def counted(*files):
    """{(person, id): label}, as `label votes` counts them."""
    votes = misstep.label_votes(files)
    found = {
        (who, row["id"]): label
        for row in votes.settled
        for who, label in row["source"]["votes"].items()
    }
    return found | {
        (vote["annotator"].lower(), row["id"]): vote["label"]
        for row in votes.pending + votes.dropped
        for vote in row["earlier_votes"]
        if vote["label"] is not None
    }


def test_the_page_is_blind_and_keeps_a_large_id(context, tmp_path):
    rows = [{"id": 2**60 + 1, "problem": "p", "steps": ["a", "b"], "answer": "42", "label": 0}]
    source = write_lines(tmp_path / "a.jsonl", rows)
    assert cli("label", "page", source, "-o", tmp_path / "label.html").exit_code == 0
    tab = Labeller(context, tmp_path / "label.html", "a")
    expect(tab.page.locator(".problem")).to_contain_text("Reference answer: 42")
    expect(tab.page.locator(".wrong, .badge")).to_have_count(0)
    tab.press("2")
    assert counted(tab.save()) == {("a", 2**60 + 1): 1}


def test_the_later_save_counts_in_any_order(context, tmp_path):
    tab = Labeller(context, make_page(tmp_path), "x")
    tab.press("1", "2")
    expect(tab.page.locator("#status")).to_have_text("2 of 4 labelled · 2 unsaved changes")
    first = tab.save()
    expect(tab.page.locator("#status")).to_have_text("2 of 4 labelled")
    tab.open(0)
    tab.press("3")
    tab.open(1)
    tab.page.click("text=Withdraw my vote")
    second = tab.save()
    assert second.name == "votes-x (1).jsonl"
    second = second.rename(tmp_path / "another name.jsonl")
    assert counted(first, second) == counted(second, first) == {("x", 0): 2}


def test_a_second_person_is_asked_and_sees_no_votes(context, tmp_path):
    path = make_page(tmp_path)
    first = Labeller(context, path, "a")
    first.press("1", "1")
    second = Labeller(context, path)
    expect(second.page.locator(".wrong, .badge")).to_have_count(0)
    second.press("2")  # Nobody's vote.
    second.enter("b")
    second.expect_at(0)
    second.press("3")
    assert counted(first.save(), second.save()) == {("a", 0): 0, ("a", 1): 0, ("b", 0): 2}


def test_two_tabs_keep_all_votes(context, tmp_path):
    path = make_page(tmp_path, count=10)
    one, two = Labeller(context, path, "a"), Labeller(context, path)
    one.press("1", "1")
    two.enter("a")
    expect(two.page.locator("#status")).to_contain_text("2 of 10")
    two.open(2)
    two.press(*"222222")
    expect(one.page.locator("#status")).to_contain_text("8 of 10")
    one.open(8)
    one.press("3")
    assert counted(one.save()) == {("a", n): int(label) for n, label in enumerate("001111112")}


@pytest.mark.parametrize(
    ("keys", "labels"),
    [
        (["1", "0"], [9]),
        (["1", "2", "0"], [11, -1]),
        (["1", "Enter", "0"], [0, -1]),
        (["1", "j", "2"], [0, 1]),
        (["1", "3"], []),
        (["1", "0", "u"], []),
    ],
)
def test_typing_a_step_among_twelve(context, tmp_path, keys, labels):
    tab = Labeller(context, make_page(tmp_path, steps=12), "a")
    tab.press(*keys)
    assert counted(tab.save()) == {("a", n): label for n, label in enumerate(labels)}


def test_a_double_click_or_a_held_key_is_one_vote(context, tmp_path):
    tab = Labeller(context, make_page(tmp_path), "a")
    tab.page.locator(".step .vote").nth(1).dblclick()
    for _ in range(5):
        tab.page.keyboard.down("0")
    tab.page.keyboard.up("0")
    assert counted(tab.save()) == {("a", 0): 1, ("a", 1): -1}


def test_coming_back_and_undoing(context, tmp_path):
    path = make_page(tmp_path)
    tab = Labeller(context, path, "a")
    tab.press("1", "2")
    tab.open(0)
    tab.press("3")
    tab.page.close()
    tab = Labeller(context, path)
    tab.enter("a")
    tab.expect_at(2)
    tab.open(1)
    tab.press("2")
    assert counted(tab.save()) == {("a", 0): 2, ("a", 1): 1}
    tab.page.click("#undo")
    tab.expect_at(0)
    assert counted(tab.save()) == {("a", 0): 0, ("a", 1): 1}
    for _ in range(2):
        tab.page.click("#undo")
    tab.save()
    assert counted(*tmp_path.glob("votes-*")) == {}


def test_a_click_right_after_the_name_is_a_vote_on_the_open_solution(context, tmp_path):
    path = make_page(tmp_path)
    for step in (0, 2):
        tab = Labeller(context, path)
        tab.page.click("#annotator")
        tab.page.keyboard.type("a")
        tab.page.locator(".step .vote").nth(step).click()
        assert counted(tab.save()) == {("a", 0): step}


def test_a_second_round(context, browser, tmp_path):
    path, files = make_page(tmp_path, count=3), []
    for name, keys in {"a": "11", "b": "11", "c": "12"}.items():
        tab = Labeller(context, path, name)
        tab.press(*keys)
        files.append(tab.save())
    settled, again = tmp_path / "settled.jsonl", tmp_path / "again.jsonl"
    result = cli("label", "votes", *files, "-o", settled, "--pending", again)
    assert "Votes: a (2), b (2), c (2)." in result.stderr
    assert [(row["id"], len(row["voted"])) for row in read_lines(again)] == [(1, 3), (2, 0)]

    path = misstep.label_page(again, tmp_path / "again.html")
    with watched(browser) as elsewhere:
        Labeller(elsewhere, path, "A").expect_at(2)
        tab = Labeller(elsewhere, path, "d")
        expect(tab.page.locator("#reader")).to_contain_text("earlier round: a, b, c")
        expect(tab.page.locator(".wrong, .badge")).to_have_count(0)
        tab.press("1")
        later = tab.save()
    assert [row["id"] for row in misstep.label_votes(later).settled] == [1]
    refused = cli("label", "votes", later, "-o", settled)
    assert refused.exit_code == 2 and "Give the earlier files too" in refused.stderr
    assert [row["id"] for row in read_lines(settled)] == [0]
    assert cli("label", "votes", later, *files, "-o", settled).exit_code == 0
    assert {row["id"] for row in read_lines(settled)} == {0, 1}


def test_a_begun_number_ends_with_a_save_or_another_person(context, tmp_path):
    tab = Labeller(context, make_page(tmp_path, steps=12), "a")
    tab.press("1")
    tab.save()
    tab.press("0", "1")
    first = tab.save()
    tab.press("1")
    tab.enter("b")
    tab.press("2")
    assert counted(first, tab.save()) == {("a", 0): -1, ("a", 1): 0, ("b", 0): 1}


def test_keys_vote_only_on_what_is_shown_and_a_reload_starts_anew(context, tmp_path):
    tab = Labeller(context, make_page(tmp_path), "a")
    tab.press("1", "1")
    tab.page.dblclick("#undo")
    tab.page.set_viewport_size({"width": 600, "height": 700})
    tab.page.click("#to-list")
    tab.press("2")
    assert counted(tab.save()) == {("a", 0): 0}
    tab.page.reload()
    tab.enter("b")
    tab.expect_at(0)


def test_stored_votes_whose_id_holds_the_name_belong_to_that_person(context, tmp_path):
    path = make_page(tmp_path)
    Labeller(context, path).page.evaluate(
        """async () => {
          const { page } = await import("viewer/data.js");
          const { record } = await import("label/events.js");
          const item = page.rows[0].key;
          record({ type: "vote", person: "name:Ada", page: page.hash, item, label: 1 });
        }"""
    )
    assert counted(Labeller(context, path, "ada").save()) == {("ada", 0): 1}


def test_stored_votes_keep_a_name_that_was_corrected(context, tmp_path):
    path = make_page(tmp_path)
    Labeller(context, path).page.evaluate(
        """async () => {
          const { page } = await import("viewer/data.js");
          const { record } = await import("label/events.js");
          record({ type: "name", person: "1-2", name: "typo" });
          const item = page.rows[0].key;
          record({ type: "vote", person: "1-2", page: page.hash, item, label: 1 });
          record({ type: "name", person: "1-2", name: "right" });
        }"""
    )
    files = [Labeller(context, path, name).save() for name in ("typo", "right")]
    assert counted(*files) == {("right", 0): 1}


def test_a_full_storage_is_told_and_loses_nothing(context, tmp_path):
    context.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    tab = Labeller(context, make_page(tmp_path), "a")
    tab.press("2")
    expect(tab.page.locator("#notice")).to_contain_text("save before you close it")
    assert counted(tab.save()) == {("a", 0): 1}


@pytest.mark.parametrize("key", ["PageDown", "ArrowDown", "Space", "End"])
def test_the_keyboard_scrolls_a_long_solution(context, tmp_path, key):
    tab = Labeller(context, make_page(tmp_path, steps=60), "a")
    tab.press(key)
    tab.page.wait_for_function("() => document.getElementById('reader').scrollTop > 0")
    assert counted(tab.save()) == {}


@pytest.mark.parametrize(("seed", "turns"), [(0, 20), pytest.param(1, 90, marks=pytest.mark.long)])
def test_a_random_walk_ends_with_everybodys_last_choices(context, tmp_path, seed, turns):
    chance, path = random.Random(seed), make_page(tmp_path, count=5, steps=12)
    history = {person: [{}] for person in "abc"}
    tabs = [[Labeller(context, path, person), person] for person in "aab"]
    for _ in range(turns):
        seat = chance.choice(tabs)
        tab, person = seat
        tab.page.bring_to_front()
        choices, item = history[person][-1], chance.randrange(5)
        action = chance.choice(["type"] * 4 + "click withdraw undo save reload hand-over".split())
        if action in ("type", "click"):
            label = chance.randrange(-1, 12)
            tab.open(item)
            if action == "click":
                tab.page.locator("#reader .vote").nth(label).click()
            else:
                tab.press(*str(label + 1), "Enter")
            history[person] += [choices | {item: label}] * (choices.get(item) != label)
        elif action == "withdraw" and item in choices:
            tab.open(item)
            tab.page.click("text=Withdraw my vote")
            history[person].append({n: label for n, label in choices.items() if n != item})
        elif action == "undo" and len(history[person]) > 1:
            tab.page.click("#undo")
            history[person].pop()
        elif action == "save":
            tab.save()
        elif action == "reload":
            tab.page.reload()
            expect(tab.page.locator("#notice")).to_contain_text("Who is labelling?")
            seat[1] = chance.choice("abc")
            tab.enter(seat[1])
        elif action == "hand-over":
            tab.answer("Start as someone else")
            seat[1] = chance.choice("abc")
            tab.enter(seat[1])
        time.sleep(0.02)  # No hand is faster than the storage's news between tabs.
    for name in history:
        Labeller(context, path, name).save()
    files = sorted(tmp_path.glob("votes-*"))
    chance.shuffle(files)
    assert counted(*files) == {
        (person, item): label
        for person, states in history.items()
        for item, label in states[-1].items()
    }
