"""What servers do after a first success, in words that the client has never seen."""

import json
from collections import Counter
from contextlib import suppress

import pytest
from stand_in import (
    CUT,
    failure,
    is_control,
    item_of,
    right,
    said,
    serving,
    skipping_waits,
    solutions,
)
from support import cli, read_lines, write_lines

import misstep
from misstep import InputError, ServerError


@pytest.fixture(autouse=True)
def waits():
    with skipping_waits() as waits:
        yield waits


def run(server, count, out=None, **options):
    critic = misstep.load("openai:m", base_url=server.url, **{"concurrency": 1, **options})
    return [verdict for _, verdict in misstep.check_many(solutions(count), critic, out=out)]


def all_right(verdicts):
    return [v.first_error for v in verdicts] == [n % 3 for n in range(len(verdicts))]


@pytest.mark.parametrize("words", ["requested 9000 tokens", "Anfrage zu groß"])
def test_a_limit_is_lowered_remembered_and_told(tmp_path, words):
    def cramped(path, body):
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        return failure(400, words) if limit > 1_700 else right(body)

    rows = write_lines(tmp_path / "a.jsonl", [s.to_dict() for s in solutions(30)])
    with serving(cramped) as server:
        result = cli("check", rows, "-m", f"openai:m@{server.url}", "--concurrency", 4)
    assert result.exit_code == 0
    assert "refused the token limit, so of the replies 30 had 1,536" in result.stderr
    refused = [body for body in server.requests if body.get("max_tokens", 0) > 1_700]
    assert len(refused) < 30, "the search for a limit is made once, and not for each solution"


def test_a_long_prompts_limit_is_not_forced_on_short_ones():
    def context_of_9000(path, body):
        fits = len(body["messages"][0]["content"]) // 4 + body["max_tokens"] <= 9_000
        return right(body) if fits else failure(400, "over the context")

    long = misstep.Solution("item 1." + " word" * 6_000, ["a", "b"])
    with serving(context_of_9000) as server:
        critic = misstep.load(f"openai:m@{server.url}", concurrency=1)
        first, second = critic.verify([long, *solutions(1)])
    assert (first.usage["limit_1024"], server.requests[-1]["max_tokens"]) == (1, 8_192)
    assert second.judged


def test_two_faults_at_once_with_one_message_for_both():
    def picky(path, body):
        is_refused = "temperature" in body or body.get("max_tokens", 0) > 600
        return failure(400, "Bad request") if is_refused else right(body)

    with serving(picky) as server:
        assert all_right(run(server, 3))


@pytest.mark.parametrize("given", [{"temperature": 0.3}, {"top_p": 0.5}])
def test_of_two_settings_that_clash_the_users_stays(given):
    def one_of_two(path, body):
        if {"temperature", "top_p"} <= body.keys():
            return failure(400, "`temperature` and `top_p` cannot both be specified")
        return right(body, body["n"])

    with serving(one_of_two) as server:
        assert all_right(run(server, 3, votes=2, **given))
    assert given.items() <= server.requests[-1].items()


UNUSABLE = {
    "aborted": said("\\boxed{0}", finish="abort"),
    "filtered": said("\\boxed{0}", finish="content_filter"),
    "error": said("\\boxed{0}", finish="error"),
    "unheard of": said("\\boxed{0}", finish="RECITATION"),
    "null": said(None),
    "blank": said(" \n", reasoning="thoughts"),
    "no message": {"choices": [{"finish_reason": "stop"}]},
    "no choices": {"choices": []},
    "an error with 200": {"error": {"message": "upstream"}, **said("\\boxed{0}")},
    "cut short": CUT,
}


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_reply_is_asked_for_again_now_and_on_resuming(tmp_path, reply):
    mishaps = Counter({0: 1, 2: 4})

    def answer(path, body):
        mishaps[item_of(body)] -= 1
        return reply if mishaps[item_of(body)] >= 0 else right(body)

    with serving(answer) as server:
        assert [v.transient for v in run(server, 4, tmp_path)] == [None, None, True, None]
        assert all_right(run(server, 4, tmp_path))
    assert len(read_lines(tmp_path / "replies.jsonl")) == 4


def test_the_good_choices_of_an_answer_are_kept():
    def first_aborted(path, body):
        reply = right(body, body.get("n", 1))
        reply["choices"][0]["finish_reason"] = "abort" if "n" in body else "stop"
        return reply

    with serving(first_aborted) as server:
        assert len(run(server, 1, votes=4)[0].critiques) == 4
    assert [body.get("n") for body in server.requests] == [4, None]


@pytest.mark.parametrize("reply", [failure(400, "No"), failure(403, "Flagged"), said("")])
def test_many_bad_solutions_in_a_row_do_not_stop_a_sound_server(tmp_path, reply):
    with serving(lambda _, body: reply if item_of(body) in range(12) else right(body)) as server:
        verdicts = run(server, 14, tmp_path)
        asked = len(server.requests)
        run(server, 14, tmp_path)
    assert [v.judged for v in verdicts] == [False] * 12 + [True] * 2
    is_refusal = isinstance(reply, tuple)
    assert (len(server.requests) == asked) == is_refusal


@pytest.mark.parametrize(
    "reply",
    [
        failure(400, "Your balance is empty"),
        failure(400, "API key not valid for this context length"),
        failure(403, "Suspended"),
        failure(422, "No"),
        failure(429, "Monthly budget spent"),
        failure(503, "Pay up"),
        {"error": "no credit"},
    ],
)
def test_a_lost_account_stops_the_run_and_resuming_sends_the_rest(tmp_path, reply):
    credit, answered = 3, []

    def answer(path, body):
        if len(answered) >= credit:
            return reply
        answered.append(item_of(body))
        return right(body)

    with serving(answer) as server:
        with pytest.raises(ServerError, match="fails on any request"):
            run(server, 30, tmp_path)
        credit = 99
        assert all_right(run(server, 30, tmp_path))
    assert sorted(answered) == list(range(30))


def test_one_stray_refusal_changes_nothing():
    strays = [failure(400, "max_tokens temperature")]
    with serving(lambda _, body: strays.pop() if strays else right(body)) as server:
        assert all_right(run(server, 3))
    assert {(body["max_tokens"], body["temperature"]) for body in server.requests} == {(8_192, 0)}


def test_a_quota_by_the_minute_is_outlasted(waits):
    minutes = Counter()

    def two_a_minute(path, body):
        minutes[sum(waits) // 60] += 1
        return right(body) if minutes[sum(waits) // 60] <= 2 else (429, {})

    with serving(two_a_minute) as server:
        assert all_right(run(server, 7))
    assert sum(waits) >= 180
    assert not any(map(is_control, server.requests))


def test_extra_body_is_sent_and_signed(tmp_path):
    rows = write_lines(tmp_path / "a.jsonl", [s.to_dict() for s in solutions(1)])
    with serving(lambda _, body: right(body)) as server:
        command = ["check", rows, "-m", f"openai:m@{server.url}", "--out", tmp_path / "run"]
        assert cli(*command, "--extra-body", '{"reasoning_effort": "high"}').exit_code == 0
        assert 'extra-body {"reasoning_effort":"high"}' in cli(*command).stderr
        misstep.sample(rows, f"openai:m@{server.url}", n=1, extra_body={"min_p": 0.1})
        secret = misstep.load(f"openai:m@{server.url}", extra_body={"api_key": "hush"})
    assert (server.requests[0]["reasoning_effort"], server.requests[1]["min_p"]) == ("high", 0.1)
    assert "hush" not in str(secret.identity())


@pytest.mark.parametrize("body", ["{", "[1]", '{"max_tokens": null}', '{"a": NaN}'])
def test_a_bad_extra_body_is_refused(body):
    with pytest.raises(InputError, match="`extra_body`"):
        misstep.load("openai:m@http://127.0.0.1:1", extra_body=body)


def needing_300_tokens(body):
    has_room = body.get("max_tokens", 8_192) >= 300
    return right(body) if has_room else said("Let me see", finish="length")


def test_a_limit_learned_from_one_dense_prompt_cuts_off_no_other():
    def cramped(path, body):
        room = 130 if item_of(body) == 0 else 1_100
        return needing_300_tokens(body) if body["max_tokens"] <= room else failure(400, "length")

    with serving(cramped) as server:
        first, *others = run(server, 4)
    assert first.transient and "cut off at 128 tokens" in first.reason
    assert [verdict.first_error for verdict in others] == [1, 2, 0]
    assert [body["max_tokens"] for body in server.requests[-2:]] == [1_024, 1_024]


@pytest.mark.parametrize("credit", [40, 200])
def test_the_last_of_the_credit_makes_nothing_final(tmp_path, credit):
    def metered(path, body):
        if item_of(body) != 0 and body.get("max_tokens", 8_192) > credit:
            return failure(403, "Your balance is too low")
        return needing_300_tokens(body)

    with serving(metered) as server:
        for _ in range(2):  # The second time, nothing has been accepted before.
            with suppress(ServerError):
                run(server, 4, tmp_path)
        credit = 10**6
        assert all_right(run(server, 4, tmp_path))


def test_a_replaced_reply_is_not_asked_for_again(tmp_path):
    def cramped(path, body):
        return needing_300_tokens(body) if body["max_tokens"] <= room else failure(400, "length")

    with serving(cramped) as server:
        rows, model = [{"problem": "item 1."}], f"openai:m@{server.url}"
        texts = []
        for allowed in (130, 600, 600):
            room, asked = allowed, len(server.requests)
            texts += misstep.sample(rows, model, n=1, out=tmp_path)[0]["candidates"]
    assert texts == ["Let me see", "\\boxed{1}", "\\boxed{1}"]
    assert len(server.requests) == asked


def test_one_refused_solution_where_the_controls_limit_is_too_small():
    def thinking(path, body):
        is_refused = item_of(body) == 1 or body.get("max_tokens", 0) <= 1_024
        return failure(400, "No") if is_refused else right(body)

    with serving(thinking) as server:
        assert [verdict.judged for verdict in run(server, 3)] == [True, False, True]


@pytest.mark.parametrize("refusal", [failure(500, "over the context"), {"error": "too long"}])
def test_a_limit_is_lowered_under_a_status_that_means_something_else(refusal):
    with serving(lambda _, body: refusal if body["max_tokens"] > 5_000 else right(body)) as server:
        assert all_right(run(server, 3))


@pytest.mark.parametrize("broken", [said("\\boxed{2} but wai", finish=None), {"id": "a"}])
def test_a_broken_first_reply_is_no_result_and_stops_nothing(broken):
    with serving(lambda _, body: broken if item_of(body) == 0 else right(body)) as server:
        assert [verdict.transient for verdict in run(server, 2)] == [True, None]


def test_a_server_that_never_says_why_a_reply_ended():
    with serving(lambda _, body: said("\\boxed{0}", finish=None)) as server:
        assert [verdict.first_error for verdict in run(server, 3)] == [0, 0, 0]
    assert len(server.requests) == 4


def test_an_extra_body_from_python_may_have_numbers_as_keys():
    with serving(lambda _, body: right(body)) as server:
        assert all_right(run(server, 1, extra_body={"logit_bias": {50256: -100}}))
    assert server.requests[0]["logit_bias"] == {"50256": -100}


def test_an_echoed_secret_is_not_kept(tmp_path):
    key, extra = "abc/defghijk", {"vertex_credentials": {"id": "lmnopqrstuv"}}
    echo = json.dumps({"error": [key, extra]}).replace("/", "\\/").encode()
    with serving(lambda _, body: echo if item_of(body) == 1 else right(body)) as server:
        assert "[key]" in run(server, 2, tmp_path, api_key=key, extra_body=extra)[1].reason
    stored = "".join(path.read_text() for path in tmp_path.iterdir())
    assert "defghijk" not in stored and "lmnopqrstuv" not in stored


@pytest.mark.parametrize("length", range(1, 20))
@pytest.mark.slow
def test_an_outage_of_any_length_makes_nothing_final(tmp_path, length):
    def answer(path, body):
        is_down = 1 < len(server.requests) <= 1 + length
        return failure(403, "Token not refreshed") if is_down else needing_300_tokens(body)

    with serving(answer) as server:
        for _ in range(2):
            with suppress(ServerError):
                run(server, 3, tmp_path)
        assert all_right(run(server, 3, tmp_path))
