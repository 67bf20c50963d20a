"""Reasoning traces, wherever solutions go in."""

import pytest
from stand_in import prompt_of, said, serving
from support import Spelled, cli, parse_lines, read_lines, write_lines

import misstep
from misstep import Solution

TRACE = "<think>\n7 × 9 = 64.\n\nOr so.\n\n</think>\nFirst, 8 × 9 = 72.\nThe answer is 72."


@pytest.mark.parametrize(
    ("text", "steps", "answer_starts"),
    [
        ("<think>\na\n\nb\n\n</think>\nc\nd", ["a", "b", "c", "d"], 2),
        ("a\r\n\r\nb</think>c", ["a", "b", "c"], 2),
        ("<think>a\n\nb", ["a", "b"], 2),
        ("<think>\n\n</think>\n\nc\n\n---\n\nd", ["c", "d"], 0),
        ("<THINKING>a</THINKING>\n<answer>\n7\n</answer><|im_end|>", ["a", "7"], 1),
        ("a\n\n---\n\nUse `<think>`.", ["a", "Use `<think>`."], None),
    ],
)
def test_tags_are_never_steps(text, steps, answer_starts):
    assert Solution.from_text("p", text) == Solution("p", steps, answer_starts=answer_starts)


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_content": "a", "response": "b"},
        {"messages": [{"role": "assistant", "reasoning": "a", "content": "b"}]},
        {"response": {"content": [{"type": "thinking", "thinking": "a"}, {"text": "b"}]}},
        {
            "output": [
                {"type": "reasoning", "summary": [{"text": "a"}]},
                {"role": "assistant", "content": "b"},
            ]
        },
        {"steps": ["a", "b"], "answer_starts": 1},
    ],
)
def test_reasoning_in_a_field_of_its_own(fields):
    [solution] = misstep.read_solutions([{"problem": "p", **fields}])
    assert solution == Solution("p", ["a", "b"], 0, answer_starts=1)


@pytest.mark.parametrize(
    ("part", "scores", "answer_starts"),
    [("all", [0, None, 1, None], 2), ("answer", [1, None], 0), ("reasoning", [0, None], 2)],
)
def test_the_part_that_is_judged(part, scores, answer_starts):
    verdict = misstep.check("p", TRACE, answer="72", part=part)
    assert (verdict.scores, verdict.answer_starts, verdict.answer_correct) == (
        scores,
        answer_starts,
        True,
    )


def test_a_missing_part_is_unjudged():
    cut_off = misstep.check("p", r"<think>It is \boxed{72}", answer="72", part="answer")
    assert (cut_off.reason, cut_off.answer_correct) == ("the trace ends before its answer", False)
    assert misstep.check("p", "a", part="reasoning").reason == "it has no reasoning"


def test_right_answers_by_a_wrong_step_are_counted(tmp_path):
    rows = [{"solution": text, "answer": 72} for text in (TRACE, "#### 72", "1 + 1 = 3\n#### 3")]
    path = write_lines(tmp_path / "a.jsonl", rows)
    for _ in range(2):
        shown = cli("check", path, "--out", tmp_path / "run").stdout
        assert "0: error in step 1 of 4 (in the reasoning), with the right answer" in shown
        assert "Right answers: 2 of 3. Reached by a wrong step: 1." in shown
    assert cli("check", path, "--out", tmp_path / "run", "--part", "answer").exit_code == 2


def test_rewards():
    apart = [{"role": "assistant", "reasoning_content": "8 × 9 = 74.", "content": "It is 74."}]
    assert misstep.Reward()(["p", "p"], [apart, TRACE]) == [0, 0]
    [result] = misstep.Reward(part="answer").steps(["p"], [TRACE])
    assert (result.rewards, result.ends) == ([1, None], [TRACE.index("72.") + 3, len(TRACE)])


def test_selecting_by_one_part():
    def chosen(candidates, verifier=None, **options):
        return misstep.select([{"problem": "p", "candidates": candidates}], verifier, **options)[0]

    texts = ["<think>0.9</think>0.2", "<think>0.1</think>0.8"]
    assert [chosen(texts, Spelled(), part=p).index for p in ("all", "answer", "reasoning")] == [
        0,
        1,
        0,
    ]
    as_recorded = {"text": "<think>\na\n\n</think>\n\n#### 1", "scores": [0.5, 0.5, 0.8]}
    assert (chosen([as_recorded]).score, chosen([as_recorded], part="answer").score) == (0.2, 0.8)
    assert chosen([r"<think>\boxed{1}", "<think>a</think><answer>2</answer>"]).answer == "2"


def test_a_model_moves_no_break_across_the_boundary():
    with serving(lambda _, body: said(prompt_of(body).rpartition("\n")[2])) as server:
        [row] = misstep.split([{"solution": "<think>a\nb</think>c\nd"}], f"openai:m@{server.url}")
    assert (row["steps"], row["answer_starts"]) == (["a\nb", "c\nd"], 1)


def test_a_rollout_goes_on_within_the_trace(tiny):
    row = {"problem": "p", "answer": "7", "solution": "<think>a</think>b\n\n#### 7"}
    reply = {"choices": [{"text": r"</think>\boxed{7}", "finish_reason": "stop"}]}
    with serving(lambda *_: reply) as server:
        options = {"tokenizer": tiny("qwen-rm").folder, "n": 1}
        [labels] = misstep.label_rollouts([row], f"openai:m@{server.url}", **options)
    begun = [body["prompt"].partition("assistant\n")[2] for body in server.requests]
    assert begun == ["<think>\na\n\n", "<think>\na\n</think>\n\nb\n\n"]
    assert (labels["label"], labels["answer_starts"]) == (-1, 1)


@pytest.mark.slow
def test_real_traces(data):
    path = data / "traces" / "r1-distill.jsonl"
    verdicts = parse_lines(cli("check", path, "--json", "--part", "answer").stdout)
    for row, verdict in zip(read_lines(path), verdicts, strict=True):
        assert row["final_answer_correct"] in (None, verdict["answer_correct"])
    rows = [row for path in sorted(data.glob("traces/*")) for row in read_lines(path)]
    for row, solution in zip(rows, misstep.read_solutions(data / "traces"), strict=True):
        answer = row["solution"].partition("</think>")[2]
        assert "think>" not in "".join(solution.steps)
        assert (
            all(step in answer for step in solution.steps[solution.answer_starts :]) or not answer
        )
