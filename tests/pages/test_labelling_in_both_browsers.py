import pytest
from support import cli, read_lines, write_lines

import misstep

pytestmark = pytest.mark.slow


def opened(tab, tmp_path, *options, count=4, steps=3):
    rows = [
        {"id": n, "problem": f"p{n}", "steps": [f"s{k}" for k in range(steps)]}
        | {"subset": "ab"[n % 2], "generator": f"g{n}"}
        for n in range(count)
    ]
    source, path = write_lines(tmp_path / "own.jsonl", rows), tmp_path / "label.html"
    assert cli("label", "page", source, "-o", path, *options).exit_code == 0
    reopen(tab, path)
    return path


def reopen(tab, path):
    tab.goto(path)
    tab.see("#notice", "Who is labelling?")


def labels_in(path):
    return [line["label"] for line in read_lines(path)]


def test_one_person_labels_a_sample_and_the_figures_rest_on_exactly_that(tab, tmp_path):
    opened(tab, tmp_path, "--limit", 10, "--seed", 3, count=50)
    tab.press(*"Ann", "Enter")
    ids = [int(id) for id in tab.texts("#list a > :first-child")]
    tab.press(*"0001230000")
    tab.click("#finish")
    tab.see("#notice", "--agree 1")
    votes, settled = tab.downloaded("votes-Ann.jsonl"), tmp_path / "settled.jsonl"
    assert cli("label", "votes", votes, "--agree", 1, "-o", settled).exit_code == 0
    assert [(r["id"], r["label"], r["generator"]) for r in read_lines(settled)] == [
        (id, int(key) - 1, f"g{id}") for id, key in zip(ids, "0001230000", strict=True)
    ]
    for labels in (settled, votes):
        result = misstep.evaluate(labels)
        assert (result["items"], set(result["subsets"])) == (10, {"a", "b"})

    misstep.check_many(tmp_path / "own.jsonl", out=tmp_path / "run")
    audit = misstep.audit(tmp_path / "run", labels=votes, seed=3)
    assert (audit["labelled"], audit["labels_alone"]) == (10, 30)
    assert not any("drawn" in warning for warning in audit["warnings"])


@pytest.mark.parametrize("way", ["types over her name", "starts as someone else", "she finishes"])
def test_the_next_person_neither_sees_nor_takes_her_votes(tab, tmp_path, way):
    opened(tab, tmp_path)
    tab.press(*"Ann", "Enter", "2", "3", "k")
    tab.see(".step.wrong")
    if way == "she finishes":
        tab.click("#finish")
    else:
        tab.press("Control+s")
        tab.click(*["#annotator"] if way == "types over her name" else ["#notice button", "else"])
    hers = tab.downloaded("votes-Ann.jsonl")
    tab.press("Control+a", "B")
    assert tab.texts(".wrong, .badge, .vote[aria-pressed=true], #notice button") == []
    tab.press(*"ob", "Enter", "u", "0", "Control+s")
    his = tab.downloaded("votes-Bob.jsonl")
    assert (labels_in(hers), labels_in(his)) == ([1, 2, None, None], [-1, None, None, None])
    assert misstep.label_votes([hers, his], agree=1).voters == {"Ann": 2, "Bob": 1}


def test_a_name_typed_on_opening_is_no_shortcut_and_nothing_is_called_saved(tab, tmp_path):
    opened(tab, tmp_path)
    tab.press(*"jus1", "Enter")
    tab.see("#notice", "Labelling as jus1")
    assert tab.texts("#reader h2, #status") == ["0 of 4 labelled", "0"]
    assert tab.texts(".source") == []
    tab.press("2", "Control+s")
    tab.see("#notice", "Look for votes-jus1.jsonl")
    assert "saved" not in tab.js("document.body.innerText").lower()
    assert labels_in(tab.downloaded("votes-jus1.jsonl")) == [1, None, None, None]


def test_escape_cancels_a_begun_number(tab, tmp_path):
    opened(tab, tmp_path, steps=12)
    tab.press("a", "Enter", "1", "Escape", "j", "5", "k", "1", "Escape", "j", "2", "Control+s")
    assert labels_in(tab.downloaded("votes-a.jsonl")) == [None, 4, 1, None]


def test_reopening_goes_on_after_the_last_vote_and_a_trace_opens_at_its_mark(tab, tmp_path):
    path = opened(tab, tmp_path, steps=90)
    tab.press("a", "Enter", "j", "7", "5")
    reopen(tab, path)
    tab.see("#notice", "a (unsaved)")
    tab.press("a", "Enter")
    assert tab.texts("#reader h2") == ["2"]
    tab.press("k")
    assert tab.texts(".step.wrong > :first-child") == ["75"]
    assert 0 < tab.js("shown('.step.wrong')[0].getBoundingClientRect().top") < 500


def test_a_name_typed_outside_its_field_undoes_no_saved_vote(tab, tmp_path):
    opened(tab, tmp_path)
    tab.press("Enter", *"Ann", "Enter", "2", "Control+s")
    tab.downloaded("votes-Ann.jsonl")
    tab.press(*"Lukas", "Enter")
    assert tab.texts("#status") == ["1 of 4 labelled"]


def test_a_click_in_the_list_after_a_name_opens_that_solution(tab, tmp_path):
    opened(tab, tmp_path)
    tab.press(*"Ann")
    tab.click("#list a", "2")
    tab.see("#reader h2", "2")
    tab.see("#notice", "Labelling as Ann")
