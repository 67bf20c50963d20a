import asyncio
import random
import time
import traceback
from collections import Counter
from email.utils import formatdate
from threading import Event

import pytest
from stand_in import CUT, DROP, failure, item_of, right, said, serving, skipping_waits, solutions
from support import EXAMPLES, cli, read_lines

import misstep
from misstep import ServerError
from misstep.llm.endpoint import Endpoint
from misstep.llm.failures import RequestError

KEY = "sk-0123456789abcdef"


@pytest.fixture(autouse=True)
def waits():
    with skipping_waits() as waits:
        yield waits


def ask(server, **options):
    return Endpoint(server.url, KEY, "MY_KEY").ask("/", {}, dict, **options)


def in_turn(*replies):
    """A server that gives these replies, and then empty results."""
    left = iter(replies)
    return serving(lambda *_: next(left, {}))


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


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "200.5"}, 200.5),
        ({"Retry-After": "7", "retry-after-ms": "6500"}, 6.5),
        ({"Retry-After": "7", "retry-after-ms": "soon"}, 7),
    ],
)
def test_retry_after_is_honoured(waits, status, headers, seconds):
    with in_turn((status, {}, headers)) as server:
        ask(server)
    assert waits == [seconds]


def test_retry_after_may_be_a_date(waits):
    with in_turn((503, {}, {"Retry-After": formatdate(time.time() + 100, usegmt=True)})) as server:
        ask(server)
    assert waits == [pytest.approx(100, abs=10)]


@pytest.mark.parametrize(
    "value", ["0", "-3", "nan", "soon", "", formatdate(0), "Fri, 31 Dec 99999999999 23:59:59 GMT"]
)
def test_a_senseless_retry_after_is_ignored(waits, value):
    with in_turn((429, {}, {"Retry-After": value})) as server:
        ask(server)
    assert waits == [pytest.approx(0.5, rel=0.25)]


@pytest.mark.parametrize(
    ("reply", "patient", "hasty"),
    [
        *[((status, {}), [0.5, 1, 2, 4, 8, 8], [0.5]) for status in (408, 409, 500, 529)],
        (DROP, [0.5, 1, 2, 4, 8, 8], [0.5]),
        ({"error": "upstream"}, [0, 0.25, 1], [0, 0.25, 1]),
        ((503, {}, {"Retry-After": "120"}), [120, 120], []),
        ((429, {}, {"Retry-After": "60"}), [60, 60], [60]),
        ((429, {}, {"Retry-After": "3600"}), [], []),
        ((429, {}, {"Retry-After": "inf"}), [], []),
        ((429, {"error": "Request too large"}, {"x-should-retry": "true"}), [], []),
        ((500, {}, {"x-should-retry": "false"}), [], []),
        ((400, {}), [], []),
    ],
)
@pytest.mark.parametrize("is_control", [False, True])
def test_the_waits_before_a_request_is_given_up(waits, reply, patient, hasty, is_control):
    with serving(lambda *_: reply) as server, pytest.raises(RequestError):
        ask(server, is_control=is_control)
    assert waits == pytest.approx(hasty if is_control else patient, rel=0.25)
    assert len(server.requests) == len(waits) + 1


@pytest.mark.parametrize("reply", [(429, {}), (429, {}, {"retry-after-ms": "1"})])
@pytest.mark.parametrize(("others_get_through", "seconds"), [(False, 90), (True, 300)])
def test_a_rate_limit_is_waited_out_while_others_get_through(
    waits, reply, others_get_through, seconds
):
    def answer(path, body):
        if path == "/other":
            return {}
        if others_get_through:
            endpoint.ask("/other", {}, dict)
        return reply

    with serving(answer) as server, pytest.raises(RequestError):
        endpoint = Endpoint(server.url, None, "MY_KEY")
        endpoint.ask("/", {}, dict)
    assert sum(waits) == pytest.approx(seconds, abs=5)
    assert len(waits) <= 6 + seconds / 3, "a server that asks for tiny waits is not flooded"


def test_one_kind_of_failure_uses_up_no_retries_of_another():
    with in_turn(*[(429, {})] * 10, *[(500, {})] * 6, *[CUT] * 3) as server:
        assert ask(server) == {}


def test_a_timeout_is_retried():
    retried = Event()

    def answer(path, body):
        if len(server.requests) == 1:
            retried.wait(30)
        retried.set()
        return {}

    with serving(answer) as server:
        assert Endpoint(server.url, None, "MY_KEY", timeout=0.2).ask("/", {}, dict) == {}
    assert len(server.requests) > 1


def test_a_server_that_has_answered_gets_time_to_restart(waits):
    with in_turn((200, {}, {"Connection": "close"})) as server:
        endpoint = Endpoint(server.url, None, "MY_KEY")
        endpoint.ask("/", {}, dict)
    with pytest.raises(RequestError, match="the connection failed"):
        endpoint.ask("/", {}, dict)
    assert len(waits) == 6


@pytest.mark.parametrize("status", [200, 400, 401, 429, 500])
def test_the_key_appears_in_no_traceback(status):
    with (
        serving(lambda *_: failure(status, f"I saw {KEY}")) as server,
        pytest.raises((RequestError, ServerError)) as caught,
    ):
        ask(server)
    assert KEY not in "".join(traceback.format_exception(caught.value))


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
def test_a_wrong_setup_stops_the_run_at_once(waits, reply, advice):
    with serving(lambda *_: reply) as server:
        with pytest.raises(ServerError, match=advice):
            critic(server, concurrency=4).verify(solutions(500))
        # Once the server has closed, the requests still in flight fail and wait.
        assert not waits or isinstance(reply, dict)
    assert len(server.requests) <= 20


def test_a_server_that_is_not_there(waits):
    with serving(lambda *_: None) as server:
        pass
    with pytest.raises(ServerError, match="Check the URL"):
        critic(server).verify(solutions(1))
    assert waits == [pytest.approx(0.5, rel=0.25)]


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


def test_a_request_over_the_quota_gets_a_lower_limit_and_no_wait(waits):
    def answer(_, body):
        message = (
            f"Request too large on tokens per min: Limit 5000, Requested {body['max_tokens']}."
        )
        return failure(429, message) if body["max_tokens"] > 5_000 else said("\\boxed{-1}")

    with serving(answer) as server:
        assert misstep.check("p", ["a"], f"openai:m@{server.url}").judged
    assert [body["max_tokens"] for body in server.requests] == [8_192, 8_192, 6_144, 4_096]
    assert not waits
