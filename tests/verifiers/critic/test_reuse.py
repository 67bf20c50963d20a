"""No reply is paid for twice, and one that was cut off is asked for with more room."""

import itertools
import shutil
from pathlib import Path

import pytest
from provider import providing, rows
from released_commands import FOLDERS, arguments, model
from stand_in import failure, item_of, right, said, serving, skipping_waits, solutions
from support import Wrapping, cli, parse_lines, read_lines, write_lines

import misstep

RELEASE = Path(__file__).parents[2] / "release" / "0.1.0"


def numbering():
    """A model whose every reply is another."""
    numbers = itertools.count()
    return lambda body: said(*[f"{next(numbers)} \\boxed{{0}}" for _ in range(body.get("n", 1))])


def judged(given, spec, out=None, **options):
    return [v for _, v in misstep.check_many(given, misstep.load(spec, **options), out=out)]


def test_ten_more_rows_send_ten_requests_wherever_they_stand(tmp_path):
    with providing() as provider:
        judged(solutions(30), provider.spec, tmp_path / "a")
        provider.live.clear()
        verdicts = judged(
            solutions(40)[::-1], provider.spec, tmp_path / "b", replies=tmp_path / "a"
        )
        assert provider.live_items() == list(range(30, 40))
        shutil.rmtree(tmp_path / "a")
        judged(solutions(40), provider.spec, replies=tmp_path / "b", reading="official")
    assert len(provider.live) == 10
    assert [verdict.first_error for verdict in verdicts[::-1]] == [n % 3 for n in range(40)]


def test_more_votes_cost_only_the_new_ones_even_on_resuming(tmp_path):
    with providing(numbering()) as provider:
        [few] = judged(solutions(1), provider.spec, tmp_path / "a", votes=3)
        for _ in range(2):
            options = {"votes": 5, "replies": [tmp_path / "a", tmp_path / "a"]}
            [more] = judged(solutions(1), provider.spec, tmp_path / "b", **options)
            (tmp_path / "b" / "verdicts.jsonl").unlink()
    assert [body["n"] for body in provider.live] == [3, 2]
    assert more.critiques[:3] == few.critiques and len(set(more.critiques)) == 5


@pytest.mark.parametrize(
    "other",
    [
        {"temperature": 0.5},
        {"extra_body": {"reasoning_effort": "high"}},
        {"protocol": "explain"},
        {"spec": "other"},
    ],
)
def test_a_reply_to_another_request_is_not_reused(tmp_path, other):
    with providing() as provider:
        judged(solutions(1), provider.spec, tmp_path)
        spec = provider.spec.replace(":m@", f":{other.get('spec', 'm')}@")
        options = {name: value for name, value in other.items() if name != "spec"}
        judged(solutions(1), spec, replies=tmp_path, **options)
    assert len(provider.live) == 2


@pytest.mark.parametrize("has_folder", [False, True])
@pytest.mark.parametrize("votes", [1, 4])
def test_identical_requests_are_sent_once(tmp_path, has_folder, votes):
    with providing(numbering()) as provider:
        verdicts = judged(
            solutions(2) * 20, provider.spec, tmp_path if has_folder else None, votes=votes
        )
    assert provider.live_items() == [0, 1]
    assert {len(set(verdict.critiques)) for verdict in verdicts} == {votes}


def test_a_wrapper_that_samples_gets_a_new_reply_each_time():
    class Sampling(Wrapping):
        def verify(self, solutions):
            self.seen = [verdict.critiques[0] for verdict in self.member.verify(solutions * 3)]
            return self.member.verify(solutions)

    with providing(numbering()) as provider:
        wrapper = Sampling(misstep.load(provider.spec, temperature=1))
        last = misstep.check("p", "a", wrapper)
    assert len({*wrapper.seen, *last.critiques}) == 4


def test_a_problem_that_is_listed_twice_gets_other_solutions(tmp_path):
    problems = [{"problem": "item 1."}] * 2
    with providing(numbering()) as provider:
        first = misstep.sample(problems, provider.spec, n=2, out=tmp_path)
        more = misstep.sample(
            [{"problem": "item 2."}, *problems], provider.spec, n=2, replies=tmp_path
        )
    assert len({text for row in first for text in row["candidates"]}) == 4
    assert [row["candidates"] for row in more[1:]] == [row["candidates"] for row in first]
    assert provider.live_items() == [1, 1, 2]


@pytest.mark.parametrize(("name", "requests"), [("critic", 0), ("other", 4)])
def test_an_earlier_releases_folder_lends_its_replies(monkeypatch, name, requests):
    monkeypatch.chdir(RELEASE)
    with serving(model) as server:
        command = arguments(FOLDERS["check-critic"].replace("critic", name), server.url, None)
        assert cli(*command, "--replies", "runs/check-critic").exit_code == 0
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([{"custom_id": "a", "body": {}}], "a batch's output file"),
        ([{"custom_id": "a", "response": {}}], "`requests` has written"),
    ],
)
def test_another_file_is_refused(tmp_path, lines, message):
    with pytest.raises(misstep.InputError, match=message):
        misstep.load(
            "openai:m@http://127.0.0.1:1", replies=write_lines(tmp_path / "a.jsonl", lines)
        )


def thinking(body):
    """Item 1 needs 20,000 tokens, and item 2 needs 50,000."""
    needed = {1: 20_000, 2: 50_000}.get(item_of(body), 0)
    return right(body) if body["max_tokens"] >= needed else said("", finish="length")


def limits(provider):
    asked = sorted((item_of(body), body["max_tokens"]) for body in provider.live)
    provider.live.clear()
    return asked


def test_a_cut_off_reply_is_asked_for_once_more_and_again_with_a_higher_limit(tmp_path):
    with providing(thinking) as provider:
        command = ["check", rows(tmp_path / "a.jsonl", 3), "-m", provider.spec, "--json"]
        command += ["--out", tmp_path / "run"]
        assert [v["first_error"] for v in parse_lines(cli(*command).stdout)] == [0, 1, None]
        assert limits(provider) == [(0, 8_192), (1, 8_192), (1, 32_768), (2, 8_192), (2, 32_768)]
        assert cli(*command).exit_code == 1 and not provider.live
        assert cli(*command, "--max-tokens", 9_000).exit_code == 2
        assert cli(*command, "--max-tokens", 60_000).exit_code == 0
        assert limits(provider) == [(2, 60_000)]
    assert [v["first_error"] for v in read_lines(tmp_path / "run" / "verdicts.jsonl")] == [0, 1, 2]


def test_a_limit_of_the_user_or_of_processbench_is_kept(data):
    with providing(lambda _: said("", finish="length")) as provider:
        judged(solutions(1), provider.spec, max_tokens=8_192)
        options = {"data": data / "processbench", "subset": "gsm8k", "limit": 2}
        misstep.evaluate("processbench", provider.spec, **options)
    assert [body["max_tokens"] for body in provider.live] == [8_192] * 3


def test_only_the_votes_and_samples_that_were_cut_off_are_redone(tmp_path):
    def first_is_long(body):
        reply = said(*[f"{body['max_tokens']} \\boxed{{0}}"] * body.get("n", 1))
        reply["choices"][0]["finish_reason"] = "length" if body["max_tokens"] < 200 else "stop"
        return reply

    with providing(first_is_long) as provider:
        for limit in (100, 200):
            [verdict] = judged(
                solutions(1), provider.spec, tmp_path / "a", votes=3, max_tokens=limit
            )
            options = {"n": 3, "max_tokens": limit, "out": tmp_path / "b"}
            [row] = misstep.sample([{"problem": "p"}], provider.spec, **options)
    assert verdict.critiques == row["candidates"] == [f"{n} \\boxed{{0}}" for n in (200, 100, 100)]
    assert [body.get("n") for body in provider.live] == [3, 3, None, None]


def test_the_second_try_takes_the_highest_limit_that_the_server_has():
    def up_to_25_000(body):
        return failure(400, "too many tokens") if body["max_tokens"] > 25_000 else thinking(body)

    with providing(up_to_25_000) as provider:
        _, second, third = judged(solutions(3), provider.spec)
    assert second.first_error == 1 and "cut off at 24,576" in third.reason


def test_an_earlier_releases_cut_off_reply_is_redone_only_with_a_higher_limit(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "release"))
    folder = Path("runs/check-critic")
    first, *others = read_lines(folder / "replies.jsonl")
    first["replies"][0]["cut_off"] = True
    write_lines(folder / "replies.jsonl", [first, *others])
    (folder / "verdicts.jsonl").unlink()
    with serving(model) as server:
        command = arguments(FOLDERS["check-critic"], server.url, "check-critic")
        cli(*command)
        assert not server.requests
        for _ in range(2):
            assert cli(*command, "--max-tokens", 9_000).exit_code == 0
    assert [(body["max_tokens"], body.get("n")) for body in server.requests] == [(9_000, None)]


def test_a_second_try_that_fails_gives_its_own_reason():
    def down(body):
        return failure(503, "Overloaded") if body["max_tokens"] > 8_192 else thinking(body)

    with providing(down) as provider, skipping_waits():
        _, verdict = judged(solutions(2), provider.spec)
    assert verdict.transient and "Overloaded" in verdict.reason


@pytest.mark.parametrize(("temperature", "requests"), [(0, [0, 1, 1]), (1, [0, 0, 1, 1])])
def test_a_lower_limit_reuses_a_greedy_reply_that_kept_within_it(tmp_path, temperature, requests):
    def writing(body):
        return right(body) | {"usage": {"completion_tokens": 50 + 100 * item_of(body)}}

    with providing(writing) as provider:
        judged(solutions(2), provider.spec, tmp_path, temperature=temperature)
        judged(
            solutions(2), provider.spec, replies=tmp_path, temperature=temperature, max_tokens=99
        )
    assert provider.live_items() == requests
