import sys

import pytest
from support import cli, parse_lines, read_lines, write_lines

import misstep


def scored(answer, *scores):
    last = "Hmm" if answer is None else f"\\boxed{{{answer}}}"
    return {"steps": ["a"] * (len(scores) - 1) + [last], "scores": list(scores)}


def chosen(candidates, verifier=None, **options):
    return misstep.select([{"problem": "p", "candidates": candidates}], verifier, **options)[0]


def test_strategies():
    pool = [scored(1, 0.1), scored(1, 0.2), scored(1, 0.1), scored("1/2", 0.5), scored(0.5, 0.6)]
    pool += [scored(3, 0.9), scored(None, 1.0)]
    picks = {name: chosen(pool, strategy=name).index for name in ("best", "weighted", "majority")}
    assert picks == {"best": 5, "weighted": 4, "majority": 1}


@pytest.mark.parametrize(
    ("aggregate", "index", "score"),
    [("product", 0, 0.5), ("min", 1, 0.6), ("last", 2, 0.95), ("mean", 3, 0.8)],
)
def test_aggregates(aggregate, index, score):
    pool = [
        scored(0, 1, 0.5),
        scored(1, 0.6, None, 0.6),
        scored(2, 0.1, 0.95),
        scored(3, 1, 1, 0.4),
    ]
    choice = chosen(pool, aggregate=aggregate)
    assert (choice.index, choice.answer, choice.score) == (index, str(index), pytest.approx(score))


@pytest.mark.parametrize("strategy", ["best", "weighted"])
def test_long_products_do_not_underflow(strategy):
    assert (
        chosen([scored(1, *[0.01] * 900), scored(2, *[0.02] * 900)], strategy=strategy).index == 1
    )


@pytest.mark.parametrize("strategy", ["best", "weighted", "majority"])
def test_ties_go_to_the_earliest_and_unjudged_ranks_last(strategy):
    assert chosen([scored(1, 0.0), scored(2, 0.0)], strategy=strategy).index == 0
    choice = chosen([r"\boxed{1}", scored(1, 0.0)], strategy=strategy)
    assert (choice.index, choice.unjudged) == (1, 1)


def test_a_verifier_replaces_the_pools_scores():
    pool = [
        {"steps": [r"2 + 2 = \boxed{5}"], "scores": [1]},
        {"steps": [r"2 + 2 = \boxed{4}"], "scores": [0]},
    ]
    assert (chosen(pool).answer, chosen(pool, "symbolic").answer) == ("5", "4")


def test_flat_rows_with_outcome_scores(tmp_path):
    path = tmp_path / "pool.csv"
    path.write_text("Question;Response;Score\np;#### 1;-3\nq;#### 7;1\np;#### 2;-0.5\n")
    choices = parse_lines(cli("select", path, "--json").stdout)
    assert [(c["index"], c["answer"], c["score"]) for c in choices] == [(1, "2", -0.5), (0, "7", 1)]


def test_search_and_learns_layout(data):
    path = data / "pools" / "search-and-learn-x4.jsonl"
    for choice, row in zip(misstep.select(path, aggregate="last"), read_lines(path), strict=True):
        assert choice.score == row["agg_scores"][choice.index]


def test_scores_that_do_not_fit_are_named(tmp_path):
    row = {"problem": "p", "candidates": ["a", {"steps": ["a", "b"], "scores": [1]}]}
    result = cli("select", write_lines(tmp_path / "a.jsonl", [row]))
    assert result.exit_code == 2
    assert "line 1, candidate 1: 1 scores for 2 steps" in result.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_only_a_spec_replaces_the_pools_scores(tmp_path, workers):
    row = {"problem": "p", "answer": "2", "candidates": [scored(1, 0.1), scored(2, 0.9)]}
    pool = write_lines(tmp_path / "pool.jsonl", [row])
    assert parse_lines(cli("select", pool, "--workers", workers, "--json").stdout)[0]["index"] == 1
    assert "verifier:pool#" in cli("eval", "bon", "--data", pool, "--workers", workers).stdout
    assert "--votes does not apply" in cli("select", pool, "--votes", 3).stderr
    assert "--threshold does not apply" in cli("select", pool, "--threshold", 0.3).stderr


def test_a_step_flagged_without_a_score_counts_as_0():
    class Terse:
        def verify(self, solutions):
            flagged = misstep.Verdict(scores=[None], first_error=0)
            return [
                flagged if "1" in s.steps[0] else misstep.Verdict(scores=[0.9]) for s in solutions
            ]

    assert chosen([r"\boxed{1}", r"\boxed{2}"], Terse()).index == 1
    assert misstep.Reward(Terse())(["p", "p"], ["1", "2"]) == [0, 0.9]
    assert misstep.check("p", "1", Terse(), threshold=0.3).first_error == 0


@pytest.mark.parametrize("strategy", ["best", "weighted"])
def test_negative_scores_do_not_multiply_to_a_good_one(strategy):
    with pytest.warns(UserWarning, match="negative"):
        assert chosen([scored(2, -5, -5), scored(1, 2, 2)], strategy=strategy).index == 1
        assert chosen([scored(2, -5, -5), scored(1, -1, 9)], strategy=strategy).index == 1


@pytest.mark.parametrize(
    ("scores", "aggregate", "score"),
    [
        ((1e200, 1e200), "product", sys.float_info.max),
        ((1e200, 1e200, 1e-300), "product", 1e100),
        ((1e200, 1e200, 0), "product", 0),
        ((1e308, 1e308), "mean", 1e308),
    ],
)
def test_huge_scores_stay_finite(scores, aggregate, score):
    assert chosen([scored(1, *scores)], aggregate=aggregate).score == pytest.approx(score)


def test_select_finds_the_verdicts_that_check_stored(tmp_path):
    rows = [
        {"id": name, "problem": "17 × 23?", "solution": f"17 × 23 = {n}.\n\nThe answer is {n}."}
        for name, n in (("a", 381), ("b", 391))
    ]
    misstep.check_many(rows, out=tmp_path)
    [choice] = misstep.select(rows, f"recorded:{tmp_path}")
    assert (choice.index, choice.unjudged) == (1, 0)


def test_a_candidate_that_the_server_cut_off_has_no_answer():
    row = {
        "problem": "p",
        "candidates": ["So 1 + 1 = 2", "So 3"],
        "finish_reasons": ["length", "stop"],
    }
    assert misstep.select([row])[0].answer == "3"


@pytest.mark.parametrize("strategy", ["best", "weighted"])
@pytest.mark.parametrize("aggregate", ["product", "last", "mean"])
def test_a_refuted_candidate_loses_among_raw_rewards(strategy, aggregate):
    class Raw:
        def verify(self, solutions):
            return [misstep.Verdict(scores=[None] * len(s.steps), outcome=-0.5) for s in solutions]

    pool = [
        {
            "problem": "p",
            "candidates": [f"17 × 23 = {n}.\n\n1 + 1 = 2, so \\boxed{{{n}}}" for n in (381, 391)],
        }
    ]
    cascade = misstep.combine(["symbolic", Raw()], "cascade")
    assert misstep.select(pool, cascade, strategy=strategy, aggregate=aggregate)[0].answer == "391"


@pytest.mark.parametrize(("column", "is_said"), [("rm_score", True), ("score", False)])
def test_it_is_said_when_the_checker_stands_in_for_scores(tmp_path, column, is_said):
    rows = [{"problem": "p", "solution": f"It is {n}.", column: n / 10} for n in (1, 2)]
    printed = cli("select", write_lines(tmp_path / "pool.jsonl", rows)).stderr
    assert ("the built-in checker judges it" in printed) == is_said
