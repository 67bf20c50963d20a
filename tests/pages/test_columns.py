"""What a labelling page passes on of its input."""

import json
import re

import pytest

import misstep


def votes_from(source, tmp_path, **options):
    """As the page saves them, with "no error" for each."""
    html = misstep.label_page(source, tmp_path / "label.html", **options).read_text("utf-8")
    chunks = re.findall(r'class="chunk">(.*?)</script>', html)
    records = [json.loads(each["record"]) for chunk in chunks for each in json.loads(chunk)]
    return [record | {"annotator": "a", "label": -1} for record in records]


def test_columns_outlast_a_second_round_and_labels_and_keys_stay_at_home(tmp_path):
    row = {"problem": "p", "steps": ["a"], "answer": 4, "label": 0, "source": "mine", "time": [1]}
    row |= {"request": {"api_key": "hunter2"}, "url": "https://me:hunter2@example.org"}
    with pytest.warns(UserWarning, match='leave out "request" and "url"'):
        votes = votes_from([row], tmp_path)
    assert "hunter2" not in (tmp_path / "label.html").read_text("utf-8")
    assert votes[0]["columns"] == {"source": "mine", "time": [1]}
    with pytest.warns(UserWarning, match="must agree"):
        pending = misstep.label_votes(votes).pending
    [settled] = misstep.label_votes(votes_from(pending, tmp_path), agree=1).settled
    assert (settled["input_source"], settled["time"], settled["answer"]) == ("mine", [1], "4")


@pytest.mark.parametrize(
    "name",
    [
        "pools/search-and-learn-x4.jsonl",
        "pools/qwen-math-rm-x8.jsonl",
        "wild/lm-eval-samples.jsonl",
        "wild/inspect-log.json",
        "wild/nemo-gym-rollouts.jsonl",
        "wild/llama-factory-dpo.json",
        "labelled/mr-gsm8k.jsonl",
    ],
)
def test_no_column_is_later_taken_for_the_solution(data, tmp_path, name):
    votes = votes_from(data / name, tmp_path, limit=3)
    settled = misstep.label_votes(votes, agree=1).settled
    for labels in (settled, votes):
        assert [list(each.steps) for each in misstep.read_solutions(labels)] == [
            vote["steps"] for vote in votes
        ]
        assert misstep.evaluate(labels)["items"] == 3


def test_a_status_cancels_no_vote_and_a_named_label_is_left_out(tmp_path):
    row = {"question": "p", "steps": ["a"], "status": "unjudged", "Verdict": 0}
    [vote] = votes_from([row], tmp_path, label_field="verdict")
    assert vote["columns"] == {"input_status": "unjudged"}
    assert misstep.evaluate(misstep.label_votes([vote], agree=1).settled)["items"] == 1
