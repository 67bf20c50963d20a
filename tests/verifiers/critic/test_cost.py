"""The bill, the cap and the dry run, against a stand-in that keeps its own bill."""

import json
import random
import re
import time
from threading import Barrier

import pytest
from provider import PRICE, providing, rows
from stand_in import DROP, failure, item_of, right, said, serving, skipping_waits, solutions
from support import EXAMPLES, cli, read_lines, write_lines

import misstep
from misstep.llm.prices import Price

OPENAI = "https://api.openai.com/v1"


@pytest.fixture(autouse=True)
def waits():
    with skipping_waits():
        yield


def wordy(seed, longest=None):
    """A model whose replies have any length, and some of which are cut off or aborted."""
    draw = random.Random(seed)

    def reply(body):
        time.sleep(draw.random() / 500)
        limit, finish = body["max_tokens"], draw.choice(["stop"] * 8 + ["length", "abort"])
        answer = said(*[f"\\boxed{{{(item_of(body) or 0) % 3}}}"] * body.get("n", 1), finish=finish)
        each = limit if finish == "length" else draw.randint(1, longest or limit)
        answer["usage"]["completion_tokens"] = each * body.get("n", 1)
        return answer

    return reply


@pytest.mark.slow
def test_the_cap_holds_in_fifty_seeded_runs():
    shares = []
    with providing(lambda body: model(body)) as provider:
        for seed in range(50):
            draw, model, provider.dollars = random.Random(seed), wordy(seed), 0
            options = {"votes": draw.choice([1, 3]), "max_tokens": draw.choice([None, 500])}
            cap = draw.uniform(17, 30) * options["votes"] * (options["max_tokens"] or 8192) * 8e-6
            with misstep.Bill() as bill, pytest.raises(misstep.CostLimitError):
                critic = misstep.load(provider.spec, price=PRICE, max_cost=cap, **options)
                critic.verify(solutions(200))
            assert bill.spent.dollars == pytest.approx(provider.dollars)
            shares.append(provider.dollars / cap)
    assert min(shares) > 0.4 and max(shares) <= 1


def test_a_cap_with_room_keeps_sixteen_in_flight():
    together = Barrier(16, timeout=30)
    with providing(lambda body: together.wait() is None or right(body)) as provider:
        verdicts = misstep.load(provider.spec, price=PRICE, max_cost=2).verify(solutions(16))
    assert all(verdict.judged for verdict in verdicts)


def test_a_capped_run_resumes_and_pays_for_nothing_twice(tmp_path):
    def long(body):
        return right(body) | {"usage": {"completion_tokens": 900}}

    with providing(long) as provider:
        command = ["check", rows(tmp_path / "a.jsonl", 40), "-m", provider.spec, "--price", PRICE]
        command += ["--max-tokens", 1000, "--out", tmp_path / "run"]
        stopped = cli(*command, "--max-cost", 0.15)
        first = provider.dollars
        finished = cli(*command)
    assert (stopped.exit_code, finished.exit_code) == (2, 0)
    assert "--max-cost" in stopped.stderr and f"${first:.3f}" in stopped.stderr
    assert 0.13 < first <= 0.15 and provider.live_items() == list(range(40))
    spent, reused = re.findall(r"\$([\d.]*\d)", finished.stderr)
    assert (float(spent), float(reused)) == pytest.approx((provider.dollars - first, first), 0.01)
    assert "max_cost" not in (tmp_path / "run" / "verifier.toml").read_text()


@pytest.mark.parametrize(
    "lost", [DROP, failure(504, "gateway"), {"choices": right({"prompt": ""})["choices"]}]
)
def test_an_answer_that_is_lost_or_has_no_counts_takes_its_most_from_the_cap(lost):
    with serving(lambda *_: lost) as server, pytest.raises(misstep.CostLimitError):
        options = {"price": (0, 1000), "max_tokens": 1000, "max_cost": 3.5}
        misstep.load(f"openai:m@{server.url}", **options).verify(solutions(9))
    assert len(server.requests) == 3


def test_one_cap_covers_all_members():
    with providing(lambda body: right(body) | {"usage": {"completion_tokens": 100}}) as provider:
        specs = [provider.spec, provider.spec.replace(":m@", ":other@")]
        both = misstep.combine(specs, "mean", price=PRICE, max_cost=0.03, max_tokens=100)
        with pytest.raises(misstep.CostLimitError):
            both.verify(solutions(16))
    assert 0.02 < provider.dollars <= 0.03


def test_a_shared_price_is_not_taken_for_a_model_whose_price_is_known():
    specs = ["openai:gpt-4o", "openai:m@http://127.0.0.1:1"]
    both = misstep.combine(specs, "mean", price="0,0", dry_run=True)
    with pytest.raises(misstep.NothingSent) as caught:
        misstep.check_many(solutions(1), both)
    assert caught.value.estimate.requests == 2
    assert caught.value.estimate.most_cost > (8_192 + 32_768) * 10e-6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-cost", 1], "--price"),
        (["--max-cost", -1, "--price", PRICE], "at least 0"),
        (["--max-cost", "nan", "--price", PRICE], "at least 0"),
        *[(["--price", price], "such as 2.5,10") for price in ("3", "1,x", "-1,2", "1,5,2,5")],
        (["--batch", "--requests", "a"], "not both"),
    ],
)
def test_what_is_refused_before_anything_is_sent(flags, message):
    result = cli("check", "--text", "a", "-m", "openai:gpt-4o@http://127.0.0.1:1", *flags)
    assert result.exit_code == 2 and message in result.stderr


def test_listed_prices():
    tokens = {"prompt_tokens": 1_000, "completion_tokens": 100}
    price = Price("gpt-4o", OPENAI)  # $2.50 a million in, $1.25 if cached, and $10 out.
    assert price.of(tokens) == pytest.approx(0.0035)
    assert price.of(tokens | {"cached_tokens": 800}) == pytest.approx(0.0025)
    assert price.of(tokens, in_batch=True) == pytest.approx(0.00175)
    assert Price("gpt-4o", "http://127.0.0.1:1/v1").of(tokens) is None


def test_the_bill_has_cached_and_reasoning_tokens_and_replies_that_were_thrown_away():
    usage = {"prompt_tokens": 1_000, "completion_tokens": 500}
    usage |= {"prompt_tokens_details": {"cached_tokens": 600}}
    usage |= {"completion_tokens_details": {"reasoning_tokens": 450}}
    replies = iter([said("x", finish="abort"), said("\\boxed{-1}")])
    with serving(lambda *_: next(replies) | {"usage": usage}) as server:
        result = cli("check", "--text", "a", "-m", f"openai:m@{server.url}", "--price", PRICE)
    assert "2,000 in, 1,000 out, with 1,200 cached and 900 of reasoning" in result.stderr
    assert "$0.012 for 2 requests." in result.stderr


def yes(body):
    reply = said("Yes", finish="length")
    rivals = [{"token": "Yes", "logprob": -0.1}, {"token": "No", "logprob": -3}]
    reply["choices"][0]["logprobs"] = {"content": [rivals[0] | {"top_logprobs": rivals}]}
    return reply


def always_cut_off(body):
    count = body.get("n", 1)
    reply = said(*["Let me see"] * count, finish="length")
    return reply | {"usage": {"completion_tokens": body["max_tokens"] * count}}


@pytest.mark.parametrize(
    ("model", "command", "requests"),
    [
        (always_cut_off, ["check"], 6),
        (always_cut_off, ["check", "--votes", 3, "--protocol", "explain"], 6),
        (always_cut_off, ["label", "judge", "--max-tokens", 50], 6),
        (always_cut_off, ["select"], 6),
        (always_cut_off, ["split"], 6),
        (always_cut_off, ["sample", "-n", 3], 6),
        (always_cut_off, ["sample", "-n", 6, "--until-agreed", 0.95], 18),
        (yes, ["check", "--protocol", "logprobs", "--stop-at-error"], 18),
    ],
)
def test_a_dry_run_sends_and_writes_nothing_and_bounds_the_bill(tmp_path, model, command, requests):
    given = [{"problem": f"item {n}. 数", "steps": [f"a{n}", "b", "c"]} for n in range(6)]
    with providing(model) as provider:
        command = [*command, write_lines(tmp_path / "a.jsonl", given), "-m", provider.spec]
        command += ["--price", PRICE, "--out", tmp_path / "run", "--json"]
        before = json.loads(cli(*command, "--dry-run").stdout)
        assert not provider.live and not (tmp_path / "run").exists()
        assert "This command: $" in cli(*command).stderr
        after = json.loads(cli(*command, "--dry-run").stdout)
    assert (before["requests"], after["requests"], after["most_cost"]) == (requests, 0, 0)
    assert provider.dollars <= before["most_cost"] < 8 * provider.dollars


def test_a_dry_run_needs_no_key_and_shows_the_first_prompt(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    flags = ["-m", "openai:gpt-4o", "--dry-run", "--api-key-env", "NOT_SET"]
    result = cli("check", EXAMPLES / "solutions.jsonl", *flags)
    assert result.exit_code == 0
    assert "17 × 23 = 381" in result.stdout and "4 requests" in result.stdout


def test_a_dry_run_counts_only_what_a_cascade_passes_on():
    flags = ["-m", "symbolic", "-m", "openai:m@http://127.0.0.1:1", "--combine", "cascade"]
    result = cli("check", EXAMPLES / "solutions.jsonl", *flags, "--dry-run", "--json")
    assert json.loads(result.stdout).keys() >= {"input_tokens"} and "most_cost" not in result.stdout
    assert json.loads(result.stdout)["requests"] == 2


def test_a_dry_run_of_genprm_allows_for_replies_in_later_prompts():
    def longest(body):
        if "logprobs" not in body:
            choice = {"text": "abc" * body["max_tokens"], "finish_reason": "length"}
        else:
            rivals = {"tokens": ["Yes"], "top_logprobs": [{"Yes": -0.1, "No": -3}]}
            choice = {"text": "{Yes}", "finish_reason": "stop", "logprobs": rivals}
        count = body.get("n", 1)
        usage = {"completion_tokens": body["max_tokens"] * count}
        return {"choices": [choice] * count, "usage": usage}

    with providing(longest) as provider:
        options = {"base_url": provider.url, "price": PRICE, "votes": 2}
        with pytest.raises(misstep.NothingSent) as caught:
            misstep.check_many(solutions(2), misstep.load("genprm:m", dry_run=True, **options))
        misstep.load("genprm:m", **options).verify(solutions(2))
    assert caught.value.estimate.requests == len(provider.live) == 18
    assert provider.dollars <= caught.value.estimate.most_cost < 2 * provider.dollars


def test_a_dry_run_never_turns_into_a_real_one(tmp_path):
    with providing() as provider:
        for options in ({"dry_run": True}, {"requests": tmp_path / "a"}, {"batch": True}):
            with pytest.raises(misstep.InputError, match="known beforehand"):
                misstep.load(provider.spec, **options).verify(solutions(1))
    assert not provider.live


def test_a_dry_run_leaves_a_folder_as_it_is(tmp_path):
    with providing(always_cut_off) as provider:
        command = ["check", rows(tmp_path / "a.jsonl", 2), "-m", provider.spec, "--json"]
        cli(*command, "--max-tokens", 10, "--out", tmp_path / "run")
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    result = cli(*command, "--max-tokens", 20, "--out", tmp_path / "run", "--dry-run")
    assert json.loads(result.stdout)["most_output_tokens"] == 40
    assert {path: path.read_bytes() for path in (tmp_path / "run").iterdir()} == before
    assert len(read_lines(tmp_path / "run" / "replies.jsonl")) == 2


def test_a_dry_run_counts_both_new_samples_and_those_that_were_cut_off(tmp_path):
    with providing(always_cut_off) as provider:
        given = [{"problem": "item 1."}], provider.spec
        misstep.sample(*given, n=7, max_tokens=100, out=tmp_path)
    with pytest.raises(misstep.NothingSent) as caught:
        misstep.sample(*given, n=8, max_tokens=4_000, out=tmp_path, dry_run=True)
    assert caught.value.estimate.most_output_tokens == 8 * 4_000


def test_a_request_that_is_dearer_than_the_whole_cap_is_named():
    options = {"price": "0,10", "max_cost": 0.3}
    with (
        providing(always_cut_off) as provider,
        pytest.raises(misstep.CostLimitError, match="328, which is more"),
    ):
        misstep.load(provider.spec, **options).verify(solutions(1))


def test_a_wrapper_must_pass_a_dry_run_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with providing() as provider:
        (tmp_path / "own.py").write_text(
            "import misstep, support\n"
            f"def made(**more): return support.Wrapping(misstep.load({provider.spec!r}, **more))\n"
            "def deaf(**options): return made()\n"
        )
        command = ["check", "--text", "a", "--out", "run", "--json", "-m"]
        assert "has not reached" in cli(*command, "py:own.py:deaf", "--dry-run").stderr
        assert not provider.live and cli(*command, "py:own.py:made").exit_code == 0
    assert json.loads(cli(*command, "py:own.py:made", "--dry-run").stdout)["requests"] == 0
