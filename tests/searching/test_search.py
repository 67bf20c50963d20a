import json
from collections import Counter
from pathlib import Path
from random import Random
from threading import Barrier

import pytest
from policies import completing, reciting, slipping, sums
from stand_in import said, serving
from support import Spelled, cli, parse_lines, read_lines, write_lines

import misstep
from misstep.llm.stepping import Draft
from misstep.pools.search import methods, paths

METHODS = ["beam", "particles"]


def solved(choices, problems):
    return sum(c.answer == str(p["answer"]) for c, p in zip(choices, problems, strict=True))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_search_solves_most_where_best_of_four_solves_few(search, method):
    problems = sums(30)
    with completing(slipping) as server:
        found = search(problems, server.spec, method=method, n=4)
        pool = misstep.sample(problems, server.spec, n=4, concurrency=1)
    assert solved(found, problems) >= 28 and solved(misstep.select(pool), problems) <= 9
    for choice in found:
        rounds = Counter()
        for path in choice.record["search"]:
            rounds[path["round"]] += path["copies"]
            assert path["fate"] != "kept" or path["score"] == 1 or choice.score == 0
        assert set(rounds.values()) == {4}
        assert len(set(choice.record["candidates"])) == len(choice.record["candidates"])


def scored(*scores):
    return [
        paths.SearchPath(Draft(), "product", verdict=misstep.Verdict(scores=[s])) for s in scores
    ]


def test_a_beam_keeps_the_best_and_all_that_tie_with_them():
    def shares(rivals, **options):
        parents = methods.beam(rivals, 4, Random(0), **options)
        return [parents.count(path) for path in rivals]

    assert shares(scored(0.6, 0.9, 0.7, 0.8)) == [0, 2, 0, 2]
    assert shares(scored(0.6, 0.9, 0.7, 0.8), width=1) == [0, 4, 0, 0]
    assert shares(scored(None, 1, None, 1)) == [1, 1, 1, 1]


def test_particles_follow_the_odds():
    rivals = scored(0.5, 0.75, 0.8)
    assert [methods.particles(rivals, 16, Random(0)).count(path) for path in rivals] == [2, 6, 8]
    ties = scored(None, 1, None, 1)
    assert all(methods.particles(ties, 4, Random(seed)) == ties for seed in range(20))


@pytest.mark.parametrize("method", METHODS)
def test_no_unfinished_path_wins_over_a_finished_one(search, method):
    def write(_, begun, draw):
        return (
            ""
            if begun == "0.6"
            else "\n\n0.99" * 9
            if begun
            else draw.choice(["0.6", "0.99\n\n0.99"])
        )

    with completing(write, "names") as server:
        [found] = search(sums(1), server.spec, Spelled(), method=method, n=8, max_steps=3)
    assert found.record["candidates"] == ["0.6"]


@pytest.mark.parametrize("aggregate", ["product", "last"])
def test_of_ties_the_commonest_answer_wins_and_no_copy_votes(search, aggregate):
    texts = ["2 + 2 = 5\n1 + 1 = 2, \\boxed{9}"] + ["It is \\boxed{1}"] * 5
    texts += ["So \\boxed{2}", "Thus \\boxed{2}"]

    def answer(_, body):
        return {
            "choices": [{"text": t, "finish_reason": "stop", "stop_reason": None} for t in texts]
        }

    with serving(answer) as server:
        [found] = search(sums(1), f"openai:m@{server.url}", n=8, aggregate=aggregate)
    assert (found.answer, len(found.record["candidates"])) == ("2", 3)


@pytest.mark.parametrize("strategy", ["best", "weighted", "majority"])
def test_a_refuted_path_never_wins_over_another(search, strategy):
    texts = ["2 + 2 = 5, \\boxed{5}", "So 2 + 2 = 5, \\boxed{5}", "Hm."]
    with completing(lambda _, begun, draw: draw.choice(texts), "names") as server:
        [found] = search(sums(1), server.spec, n=16, strategy=strategy)
    assert found.solution == "Hm."


def test_an_empty_reply_is_no_solution(search):
    texts = ["", "1 + 1 = 3, so \\boxed{3}"]
    with completing(lambda _, begun, draw: draw.choice(texts), "names") as server:
        assert search(sums(1), server.spec, n=8)[0].answer == "3"


def test_paths_that_end_without_an_answer_do_not_end_the_search(search):
    def answer(_, body):
        done = body["prompt"].count("Go on.")
        steps = [("Hm.", None), ("Go on.", "\n\n")] if done < 4 else [("\\boxed{7}", None)] * 2
        return {
            "choices": [{"text": t, "finish_reason": "stop", "stop_reason": s} for t, s in steps]
        }

    with serving(answer) as server:
        assert search(sums(1), f"openai:m@{server.url}", n=2)[0].answer == "7"


def test_an_unfinished_choice_says_so(search, tmp_path):
    with completing(reciting("Maybe \\boxed{45}.\n\nNo.\n\nSo \\boxed{5}")) as server:
        [found] = search(sums(1), server.spec, max_steps=2, out=tmp_path)
    assert found.to_dict()["finished"] is False
    assert "no path finished" in misstep.evaluate("bon", data=[found.record])["warnings"][0]
    assert "no path finished for 1 problem" in misstep.table(tmp_path)["warnings"][0]
    with pytest.warns(UserWarning, match="no path finished"):
        misstep.select(tmp_path)


def test_problems_run_side_by_side_and_a_round_is_judged_together(search):
    together, calls = Barrier(3), []

    class Noting(Spelled):
        def verify(self, solutions):
            calls.append(Counter(solution.problem for solution in solutions))
            return super().verify(solutions)

    def answer(_, body):
        together.wait(timeout=30)
        return {
            "choices": [
                {"text": f"0.{n}", "finish_reason": "stop", "stop_reason": None} for n in "6789"
            ]
        }

    with serving(answer) as server:
        found = search(sums(3), f"openai:m@{server.url}", Noting())
    assert [choice.score for choice in found] == [0.9] * 3
    assert {count for call in calls for count in call.values()} == {4}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_it_is_seeded_and_resumes_without_asking_twice(search, tmp_path, method):
    def run(**options):
        server.requests.clear()
        critic.requests.clear()
        judge = misstep.combine(["symbolic", f"openai:c@{critic.url}"], "cascade")
        found = search(sums(3), server.spec, judge, method=method, **options)
        return [choice.record["search"] for choice in found], len(server.requests) + len(
            critic.requests
        )

    with completing(slipping) as server, serving(lambda *_: said("\\boxed{-1}")) as critic:
        trees, requests = run(out=tmp_path)
        assert run(concurrency=1)[0] == trees != run(seed=1)[0]
        assert run(out=tmp_path) == (trees, 0)
        lines = (tmp_path / "replies.jsonl").read_text().splitlines(keepends=True)
        (tmp_path / "replies.jsonl").write_text("".join(lines[:20]))
        (tmp_path / "judged.jsonl").unlink()
        assert run(out=tmp_path) == (trees, requests - 20)


def test_a_verifiers_failure_steers_nothing_and_is_tried_again(search, tmp_path):
    class Flaky(Spelled):
        def verify(self, solutions):
            return [misstep.Verdict.unjudged(s, "busy", transient=True) for s in solutions]

    with completing(reciting("0.9\n\n0.8")) as server:
        [failed] = search(sums(1), server.spec, Flaky(), out=tmp_path)
        [found] = search(sums(1), server.spec, Spelled(), out=tmp_path)
    assert (failed.index, failed.record["reason"]) == (None, "the verifier failed: busy")
    assert "curve" not in misstep.evaluate("bon", data=[failed.record])
    assert found.score == pytest.approx(0.72)


@pytest.mark.slow
def test_its_pool_serves_every_other_command(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(Path("sums.jsonl"), sums(12))
    with completing(slipping) as server:
        options = ["--tokenizer", tiny("qwen-rm").folder, "--out", "search", "--json"]
        printed = cli("search", "sums.jsonl", "--policy", server.spec, *options).stdout
        searching = sum(server.spent)
        cli("sample", "sums.jsonl", "-m", server.spec, "-n", 4, "--out", "pool")
        sampling = sum(server.spent) - searching
    assert parse_lines(printed) == parse_lines(cli("select", "search", "--json").stdout)
    assert cli("label", "judge", "search", "--out", "labels").exit_code == 0
    assert len(read_lines(Path("labels/labels.jsonl"))) >= 12

    own = misstep.evaluate("bon", data="search")
    assert own["cost"]["policy_tokens"] == pytest.approx(searching / 12)
    assert own["accuracy"]["pass@1"] is None and "curve" not in own
    assert any("no pass@1" in note for note in own["notes"])
    misstep.evaluate("bon", data="pool", out="bon")
    table = json.loads(cli("table", "Search=search", "Sampled=bon", "--json").stdout)
    costs = {(point["run"], point["n"]): point["tokens"] for point in table["cost"]}
    expected = {("Sampled", str(n)): sampling / 12 * n / 4 for n in (1, 2, 4)}
    assert costs == pytest.approx(expected | {("Search", "all"): searching / 12})
    assert [row["cells"][0]["best"] for row in table["rows"]] == [True, False]
    assert misstep.compare("bon", "search", shared=True)["distinguishable"]
    both = misstep.evaluate("bon", data=["pool", "search"])["sets"]
    assert both["sums (search)"]["accuracy"] == own["accuracy"]
    assert both["sums (pool)"]["accuracy"] == misstep.evaluate("bon", data="pool")["accuracy"]
    few = misstep.evaluate("bon", data=["pool", "search"], limit=3, out="few")
    assert "on 3 problems" in few.to_text() and "rivals" in " ".join(few["warnings"])
    assert few["problems"] == 6


def test_a_prms_tokens_are_counted(search, tiny, tmp_path):
    model, problems = tiny("trl"), [{"problem": "What is it?", "answer": 3}]
    with completing(reciting("So x = 2.\n\ny = 3.")) as server:
        [found] = search(problems, server.spec, model.folder, out=tmp_path)
    parts = [len(model.tokenizer.encode(text)) for text in ("What is it?", "So x = 2.", "y = 3.")]
    read = (parts[0] + parts[1] + 1) + (sum(parts) + 2)
    assert found.record["verifier_usage"] == {"prompt_tokens": read, "completion_tokens": 0}
    table = misstep.table(tmp_path)
    assert table["cost"][0]["verifier_tokens"] == read and "the verifier's" in table.to_text()


def test_replies_that_a_smaller_pool_leaves_out_are_not_its_cost(tmp_path):
    with completing(reciting("It is \\boxed{4}")) as server:  # Five tokens.
        misstep.sample(sums(2), server.spec, n=8, out=tmp_path)
        pool = misstep.sample(sums(2), server.spec, n=2, out=tmp_path)
    assert misstep.evaluate("bon", data=pool)["cost"]["curve"] == {"1": 5, "2": 10}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "mcts"], "beam or particles"),
        (["-n", 0], "at least 1"),
        (["--width", 5], "from 1 to -n"),
        (["--threshold", 0.5], "does not apply"),
    ],
)
def test_bad_usage_is_explained(tmp_path, options, message):
    path = write_lines(tmp_path / "sums.jsonl", sums(1))
    result = cli("search", path, "--policy", "openai:m@http://127.0.0.1:9", *options)
    assert result.exit_code == 2 and message in result.stderr
