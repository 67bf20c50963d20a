import asyncio
import random
from collections import Counter
from threading import Event

import pytest
from stand_in import DROP, failure, item_of, right, said, serving, solutions
from support import EXAMPLES, cli, read_lines

import misstep
from misstep import ServerError

KEY = "sk-0123456789abcdef"


def critic(server, **options):
    return misstep.load("openai:m", base_url=server.url, **options)


def test_every_item_gets_its_verdict_once_despite_failures(tmp_path):
    draw, answered = random.Random(0), Counter()

    def flaky(path, body):
        if draw.random() < 0.1:
            return draw.choice([failure(429, "slow down"), failure(500, "oops"), DROP])
        answered[item_of(body)] += 1
        return right(body)

    with serving(flaky) as server:
        misstep.check_many(solutions(400), critic(server, concurrency=64), out=tmp_path)
    verdicts = read_lines(tmp_path / "verdicts.jsonl")
    assert [(v["id"], v["first_error"]) for v in verdicts] == [(n, n % 3) for n in range(400)]
    assert set(answered.values()) == {1}


def test_a_slow_request_holds_up_no_other():
    last_asked = Event()

    def answer(path, body):
        if item_of(body) == 99:
            last_asked.set()
        return right(body) if item_of(body) or last_asked.wait(30) else said("too late")

    with serving(answer) as server:
        assert critic(server, concurrency=2).verify(solutions(100))[0].first_error == 0


def test_retry_after_is_honoured(monkeypatch):
    waits, refusals = [], [(429, {}, {"Retry-After": "7"})]
    monkeypatch.setattr("time.sleep", waits.append)
    with serving(lambda _, body: refusals.pop() if refusals else right(body)) as server:
        assert critic(server).verify(solutions(1))[0].judged
    assert waits == [7]


@pytest.mark.parametrize(
    "refusal",
    [
        None,
        failure(400, "Unsupported", param="n"),
        failure(500, "Only one completion choice is allowed"),
    ],
)
def test_a_server_that_ignores_or_refuses_n(refusal):
    with serving(lambda _, body: refusal if refusal and "n" in body else right(body)) as server:
        verdicts = critic(server, votes=3).verify(solutions(2))
    assert [len(verdict.critiques) for verdict in verdicts] == [3, 3]


def test_a_model_that_refuses_temperature_and_max_tokens():
    def picky(path, body):
        for name in ("max_tokens", "temperature"):
            if name in body:
                return failure(400, f"Unsupported parameter: '{name}'", param=name)
        return right(body)

    with serving(picky) as server:
        result = cli(
            "check", "-", "-m", f"openai:m@{server.url}", "--problem", "item 0.", stdin="a"
        )
    assert result.exit_code == 0
    assert server.requests[-1]["max_completion_tokens"] == 8192
    assert "The server refused temperature" in result.stderr


def test_a_small_context_limits_the_reply_or_leaves_one_item_unjudged():
    def cramped(path, body):
        if item_of(body) == 1:
            return failure(400, "This model's maximum context length is 4096 tokens.")
        return (
            failure(400, "'max_tokens' is too large: 8192")
            if body["max_tokens"] > 3_000
            else right(body)
        )

    with serving(cramped) as server:
        assert [v.first_error for v in critic(server).verify(solutions(3))] == [0, None, 2]


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (failure(401, "bad key"), "OPENAI_API_KEY"),
        (failure(404, "no such thing"), "the model's name"),
        (failure(400, "The model `m` does not exist"), "the model's name"),
        (failure(429, "no credit", code="insufficient_quota"), "no credit"),
        (failure(400, "never"), "fails on any request"),
        ({"hello": 1}, "Check the URL"),
    ],
)
def test_a_wrong_setup_stops_the_run_at_once(reply, advice):
    with serving(lambda *_: reply) as server, pytest.raises(ServerError, match=advice):
        critic(server, concurrency=4).verify(solutions(500))
    assert len(server.requests) <= 20


def test_a_server_that_is_not_there():
    with serving(lambda *_: None) as server:
        pass
    with pytest.raises(ServerError, match="Check the URL"):
        critic(server).verify(solutions(1))


def test_resuming_asks_only_for_the_replies_that_are_missing(tmp_path):
    answered, broken = Counter(), True

    def answer(path, body):
        item = item_of(body)
        if broken and item == 2 and answered[item] == 2:
            return failure(503, "down")
        answered[item] += 1
        return said("unreadable") if item == 0 else right(body)

    def run():
        return [v.first_error for _, v in misstep.check_many(solutions(3), verifier, out=tmp_path)]

    with serving(answer) as server:
        verifier = critic(server, votes=3)
        assert run() == [None, 1, None]
        broken = False
        assert run() == [None, 1, 2]
    assert answered == {0: 3, 1: 3, 2: 3}
    assert len(read_lines(tmp_path / "verdicts.jsonl")) == 3


def test_it_works_inside_an_event_loop():
    async def cell():
        return critic(server).verify(solutions(2))[1].first_error

    with serving(lambda _, body: right(body)) as server:
        assert asyncio.run(cell()) == 1


@pytest.mark.parametrize("status", [400, 401, 500])
def test_the_key_appears_in_no_file_or_message(tmp_path, monkeypatch, status):
    monkeypatch.setenv("MY_KEY", KEY)
    with serving(lambda *_: failure(status, f"I saw {KEY}")) as server:
        flags = ["-m", f"openai:m@{server.url}", "--api-key-env", "MY_KEY", "--out", tmp_path]
        result = cli("check", EXAMPLES / "solutions.jsonl", *flags)
    assert server.keys == {f"Bearer {KEY}"}
    assert "[key]" in result.output
    assert KEY not in result.output + "".join(path.read_text() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    "content",
    [
        "[THINK]Is it \\boxed{0}?[/THINK]No error.",
        "<thought>Is it \\boxed{0}?</thought>No error.",
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "Is it \\boxed{0}?"}]},
            {"type": "text", "text": "No error."},
        ],
    ],
)
def test_a_thought_is_no_verdict(content):
    reply = {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
    with serving(lambda *_: reply) as server:
        verdict = misstep.check("p", ["a"], f"openai:m@{server.url}")
    assert (verdict.judged, verdict.reasoning) == (False, ["Is it \\boxed{0}?"])


def test_thinking_that_shows_only_in_the_total_is_counted():
    usage = {"prompt_tokens": 200, "completion_tokens": 50, "total_tokens": 3_250}
    with serving(lambda *_: said("\\boxed{-1}") | {"usage": usage}) as server:
        verdict = misstep.check("p", ["a"], f"openai:m@{server.url}")
    assert (verdict.usage["prompt_tokens"], verdict.usage["completion_tokens"]) == (200, 3_050)


def test_a_request_over_the_quota_gets_a_lower_limit_and_no_wait():
    def answer(_, body):
        message = (
            f"Request too large on tokens per min: Limit 5000, Requested {body['max_tokens']}."
        )
        return failure(429, message) if body["max_tokens"] > 5_000 else said("\\boxed{-1}")

    with serving(answer) as server:
        assert misstep.check("p", ["a"], f"openai:m@{server.url}").judged
    assert [body["max_tokens"] for body in server.requests] == [8_192, 8_192, 6_144, 4_096]
