import shutil
from itertools import count

import pytest
from stand_in import prompt_of, said, serving
from support import cli, read_lines, write_lines

import misstep

FIRST_ANSWERS = {
    "gsm8k": "18",
    "math": r"\left( 3, \frac{\pi}{2} \right)",
    "minerva_math": "1.6",
    "gaokao2023en": r"\{x|-2\leq x < 1\}",
    "olympiadbench": "2",
    "college_math": "10-4 n",
    "mmlu_stem": "C",
}


def test_qwens_seven_sets_by_name(data, tmp_path, monkeypatch):
    remote = (
        tmp_path / "QwenLM/Qwen2.5-Math/a45202bd16f1ec06f433442dc1152d0074773465/evaluation/data"
    )
    for name in FIRST_ANSWERS:
        (remote / name).mkdir(parents=True)
        shutil.copy(data / "problems" / f"{name}.jsonl", remote / name / "test.jsonl")
    monkeypatch.setattr("misstep.support.downloads._GITHUB", tmp_path.as_uri())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving(lambda *_: said("a")) as server:
        pool = misstep.sample(list(FIRST_ANSWERS), f"openai:m@{server.url}", n=1)
    assert {row["set"]: row["answer"] for row in pool[::20]} == FIRST_ANSWERS
    assert all(row["answer"] for row in pool)
    assert "\nAnswer Choices: (A) " in pool[-1]["problem"]


def test_a_larger_n_adds_to_the_pool(tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl", [{"question": "1", "answer": 1}, {"question": "2", "answer": 0}]
    )
    with serving(lambda _, body: said(f"\\boxed{{{prompt_of(body)}}}")) as server:
        for n in (2, 3):
            result = cli(
                "sample", path, "-m", f"openai:m@{server.url}", "-n", n, "--out", tmp_path / "run"
            )
            assert result.exit_code == 0
    assert len(server.requests) == 6
    assert read_lines(tmp_path / "run" / "pool.jsonl")[1]["candidates"] == [r"\boxed{2}"] * 3
    assert misstep.evaluate("bon", data=tmp_path / "run")["accuracy"]["majority"] == 50


def test_a_server_that_stays_greedy_is_noticed(recwarn):
    problems, numbers = [{"problem": str(n)} for n in range(5)], count()
    with serving(lambda *_: said(str(next(numbers)))) as server:
        misstep.sample(problems, f"openai:m@{server.url}", n=2)
    with serving(lambda *_: said("the same")) as server:
        misstep.sample(problems, f"openai:m@{server.url}", n=2, temperature=0)
        assert not [each for each in recwarn if "identical" in str(each.message)]
        with pytest.warns(UserWarning, match="all samples were identical"):
            misstep.sample(problems, f"openai:m@{server.url}", n=2)


def test_a_problem_with_an_empty_reference_counts_as_unsolved(tmp_path):
    problems = [{"question": "a", "answer": "1"}, {"question": "b", "answer": ""}]
    with serving(lambda *_: said("\\boxed{1}")) as server:
        misstep.sample(problems, f"openai:m@{server.url}", n=1, out=tmp_path)
    with pytest.warns(UserWarning, match="reference is empty for 1 problem"):
        result = misstep.evaluate("bon", data=tmp_path)
    assert (result["problems"], result["accuracy"]["oracle"]) == (2, 50)


@pytest.mark.parametrize(
    "text",
    [
        "<answer>2</answer> <reasoning>a</reasoning>",
        "Use a <think> tag.",
        "<reasoning>2</reasoning>",
    ],
)
def test_a_reply_that_ends_in_reasoning_is_kept(text):
    choices = [{"message": {"content": text}, "finish_reason": "stop"}]
    with serving(lambda *_: {"choices": choices}) as server:
        [row] = misstep.sample([{"problem": "p"}], f"openai:m@{server.url}", n=1)
    assert [each.strip() for each in row["candidates"]] == [text]


def test_a_pool_keeps_each_reply_whole_with_how_it_ended():
    choices = [
        {"message": {"reasoning_content": "a", "content": "So 1."}, "finish_reason": "stop"},
        {"message": {"content": "<think>So 2."}, "finish_reason": "length"},
    ]
    with serving(lambda *_: {"choices": choices}) as server:
        [row] = misstep.sample([{"problem": "p"}], f"openai:m@{server.url}", n=2)
    assert row["candidates"] == ["<think>\na\n</think>\n\nSo 1.", "<think>\nSo 2."]
    assert row["finish_reasons"] == ["stop", "length"]
