from functools import partial

import pytest
from policies import OPENING, completing, reciting
from stand_in import failure, serving
from support import read_lines, write_lines
from tokenizers import Tokenizer

import misstep
from misstep.llm.checkpoint import Checkpoint

PROBLEM = [{"problem": "What is it?"}]
TEXT = "First, 1 + 1 = 2.\n\nThen \\boxed{2} is no end. \n\n3. More\nlines:\n\n\n\nSo \\boxed{4}."


@pytest.mark.parametrize("kind", ["drops", "names", "keeps", "ignores"])
@pytest.mark.slow
def test_the_steps_add_up_to_one_plain_completion(real_tokenizer, kind):
    with completing(reciting(TEXT), kind) as server:
        [found] = misstep.search(PROBLEM, server.spec, n=1, temperature=0, tokenizer=real_tokenizer)
    assert (found.solution, found.answer, found.record["finished"]) == (TEXT, "4", True)
    assert found.record["usage"]["completion_tokens"] == sum(server.spent)


def test_each_prompt_is_tokenised_as_it_is_within_the_whole_reply(real_tokenizer):
    text = TEXT.replace("\n\n\n\n", "\n\n")
    with completing(reciting(text)) as server:
        misstep.search(PROBLEM, server.spec, n=1, temperature=0, tokenizer=real_tokenizer)
    checkpoint = Checkpoint(str(real_tokenizer))
    tokenizer = checkpoint.tokenizer().backend_tokenizer
    if (saved := checkpoint.folder / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(saved))
    whole = tokenizer.encode(server.requests[0]["prompt"] + text).ids
    steps = [tokenizer.encode(body["prompt"]).ids for body in server.requests if "stop" in body]
    assert len(steps) == 4 and all(ids == whole[: len(ids)] for ids in steps)


def test_a_step_that_was_cut_off_is_neither_continued_nor_finished(search):
    def write(_, begun, draw):
        rest = draw.choice(["\\boxed{1} " * 200, "So \\boxed{2}"])
        return "" if begun else rest

    with completing(write) as server:
        [found] = search(PROBLEM, server.spec, n=8, max_tokens=100)
    assert found.record["candidates"] == ["So \\boxed{2}"]
    assert sorted(path["fate"] for path in found.record["search"]) == ["cut off", "finished"]
    assert not any("{1}" in body["prompt"].partition(OPENING)[2] for body in server.requests)


def test_a_server_that_gives_one_choice_gets_another_seed_each_time(search):
    with completing(lambda _, begun, draw: "" if begun else str(draw.random()), most=1) as server:
        [found] = search(PROBLEM, server.spec, n=4)
    assert len(found.record["candidates"]) == 4


@pytest.mark.parametrize("kind", ["drops", "names", "keeps", "ignores"])
@pytest.mark.slow
def test_a_solution_may_end_in_a_blank_line(real_tokenizer, kind):
    with completing(reciting("So \\boxed{4}.\n\n"), kind) as server:
        [found] = misstep.search(PROBLEM, server.spec, n=1, temperature=0, tokenizer=real_tokenizer)
    assert found.solution == "So \\boxed{4}."


def test_what_is_less_likely_than_the_end_can_still_be_drawn(search):
    texts = ["We compute"] * 3 + ["We compute\n\nSo \\boxed{4}"] * 2

    def write(_, begun, draw):
        return draw.choice([text for text in texts if text.startswith(begun)]).removeprefix(begun)

    with completing(write) as server:
        assert search(PROBLEM, server.spec, n=16)[0].answer == "4"


def with_a_small_context(_, body):
    begun = body["prompt"].partition(OPENING)[2]
    if "long" in begun or body["max_tokens"] > 512:
        return failure(400, "maximum context length")
    texts, stop = (["So \\boxed{4}"], None) if begun else (["long", "short"], "\n\n")
    return {"choices": [{"text": t, "finish_reason": "stop", "stop_reason": stop} for t in texts]}


def test_a_path_that_the_server_refuses_costs_only_itself(search, tmp_path):
    with serving(with_a_small_context) as server:
        run = partial(search, PROBLEM, f"openai:m@{server.url}", n=2, out=tmp_path)
        [found] = run()
        server.requests.clear()
        assert run() == [found] and not server.requests
        # As if it had been interrupted just before the refusal.
        log = tmp_path / "replies.jsonl"
        write_lines(log, [entry for entry in read_lines(log) if "refusal" not in entry])
        assert run() == [found]
    assert found.solution == "short\n\nSo \\boxed{4}"
    assert "maximum context" in found.record["search"][2]["remark"]
    assert not found.record["usage"].get("cut_off")


def test_a_refused_look_ahead_costs_no_sibling(search):
    def answer(_, body):
        begun = body["prompt"].partition(OPENING)[2]
        if "long" in begun:
            return failure(400, "maximum context length")
        steps = [("So \\boxed{4}", {"stop_reason": None}), ("long", {})] if begun else []
        steps = steps or [("First", {"stop_reason": "\n\n"})] * 2
        return {"choices": [{"text": text, "finish_reason": "stop", **why} for text, why in steps]}

    with serving(answer) as server:
        [found] = search(PROBLEM, f"openai:m@{server.url}", n=2)
    assert (found.answer, found.record["search"][-1]["fate"]) == ("4", "cut off")
