import json

import pytest
from support import EXAMPLES, cli, parse_lines, write_lines
from tiny_models import FAMILIES, build

import misstep
from misstep import InputError, Solution

STEPS = ["So x = 2.", "y = 3.\nThe sum is fine", "\\[ 1 + 1 \\]", "So x = 3.", "a"]
SOLUTIONS = [Solution("What is it?", STEPS[n:] + STEPS[:n]) for n in range(5)]
POOL = [{"problem": "p", "candidates": ["a\n\nb \\boxed{1}", "c\n\nd \\boxed{2}"], "answer": "1"}]


def splitting_threshold(references):
    ranked = sorted(score for scores in references for score in scores)
    return (ranked[len(ranked) // 4] + ranked[len(ranked) // 4 + 1]) / 2


def assert_stops(model, **options):
    references = [model.reference(s.problem, s.steps) for s in SOLUTIONS]
    threshold = splitting_threshold(references)
    prm = misstep.load(
        model.folder, stop_at_error=True, threshold=threshold, **model.options, **options
    )
    verdicts = prm.verify(SOLUTIONS)
    for verdict, scores in zip(verdicts, references, strict=True):
        first = next((n for n, score in enumerate(scores) if score <= threshold), -1)
        scored = len(scores) if first == -1 else first + 1
        assert verdict.first_error == first
        assert verdict.scores[:scored] == pytest.approx(scores[:scored], abs=1e-4)
        assert verdict.scores[scored:] == [None] * (len(scores) - scored)
        assert verdict.stopped_at == (first if scored < len(scores) else None)
    assert any(v.stopped_at is not None and v.outcome is None for v in verdicts)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_first_error_is_that_of_the_recipe(tiny, family):
    assert_stops(tiny(family), batch_tokens=40)


def test_on_a_stock_backbone(tmp_path):
    assert_stops(build("qwen-prm", tmp_path, "gemma2"))


@pytest.mark.slow
def test_workers_stop_at_the_same_threshold(tiny):
    assert_stops(tiny("trl"), workers=2)


@pytest.fixture
def stopping(tiny):
    """It stops at the first step."""
    return misstep.load(tiny("trl").folder, stop_at_error=True, threshold=1)


def test_what_needs_later_scores_refuses(stopping, data):
    gsm8k = {"data": data / "processbench", "subset": "gsm8k", "limit": 4}
    uses = [
        lambda: misstep.check("p", ["a", "b"], stopping, threshold=0.3),
        lambda: misstep.check_many(SOLUTIONS, stopping, threshold=0.3),
        lambda: stopping.verify(SOLUTIONS)[0].at_threshold(0),
        lambda: misstep.evaluate("prmbench", stopping, data=data / "prmbench", limit=4),
        lambda: misstep.Reward(stopping)(["p"], ["a"]),
    ]
    for use in uses:
        with pytest.raises(InputError, match="`stop_at_error`"):
            use()
    assert "|stop-at-error:1.0|" in misstep.evaluate("processbench", stopping, **gsm8k)["signature"]


def test_ranking_and_tuning_refuse_before_any_work(tiny, data, tmp_path):
    pool = write_lines(tmp_path / "pool.jsonl", POOL)
    options = ["-m", tiny("trl").folder, "--stop-at-error", "--out", tmp_path / "run"]
    tuning = ["processbench", "--data", data / "processbench", "--tune-threshold"]
    for command in (["select", pool], ["eval", "bon", "--data", pool], ["eval", *tuning]):
        result = cli(*command, *options)
        assert (result.exit_code, "--stop-at-error" in result.stderr) == (2, True)
    assert not (tmp_path / "run").exists()


def test_stored_verdicts_refuse_another_threshold(tiny, tmp_path):
    check = ["check", EXAMPLES / "solutions.jsonl", "--json"]
    run = [*check, "-m", tiny("trl").folder, "--stop-at-error", "--out", tmp_path / "run"]
    verdicts = parse_lines(cli(*run, "--threshold", 1).stdout)
    assert [verdict["stopped_at"] for verdict in verdicts] == [0] * 4
    assert cli(*run, "--threshold", 0).exit_code == 2
    assert json.loads((tmp_path / "run" / "run.json").read_text())["threshold"] == 1
    for source in (tmp_path / "run", write_lines(tmp_path / "verdicts.jsonl", verdicts)):
        assert parse_lines(cli(*check, "-m", f"recorded:{source}").stdout) == verdicts
        assert "--stop-at-error" in cli(*check, "-m", f"recorded:{source}", "--threshold", 0).stderr
