import json

import pytest
from stand_in import prompt_of, said, serving
from support import EXAMPLES, cli, write_lines

import misstep
from misstep import InputError

STEPS = list("abcde")


def judged(reply, steps=STEPS, **options):
    with serving(lambda *_: reply) as server:
        verdict = misstep.check("p", steps, misstep.load(f"openai:m@{server.url}", **options))
    return verdict, server.requests


@pytest.mark.parametrize(
    ("text", "official", "lenient"),
    [
        (r"\boxed{0}, no: \boxed{ 2 }", 2, 2),
        (r"\boxed{-1}", -1, -1),
        (r"\boxed{{2}}", None, 2),
        (r"\boxed{\text{2}}", None, 2),
        (r"\boxed{\text{Paragraph } 2}", None, 2),
        (r"\boxed{−1}", None, -1),
        ("The answer is **3**.", None, 3),
        (r"\boxed{99}", None, None),
        (r"\boxed{-2}", None, None),
        (r"\boxed{1, 2}", None, None),
        (r"<think>\boxed{2}</think>Hard to say.", None, None),
        (r"\boxed{1}</think>\boxed{2}", 2, 2),
        ("All is well.", None, None),
    ],
)
def test_reading_a_reply(text, official, lenient):
    strict, _ = judged(said(text), reading="official")
    assert (strict.first_error, judged(said(text))[0].first_error) == (official, lenient)
    assert strict.usage["recoverable"] == (official is None and lenient is not None)


def test_a_reply_that_is_cut_off_is_unjudged():
    verdict, _ = judged(said(r"So far \boxed{-1}, but", finish="length"))
    assert "cut off" in verdict.reason


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_the_critique_is_the_finding_and_reasoning_is_apart(field):
    verdict, [request] = judged(said(r"b is wrong. \boxed{1}", **{field: r"\boxed{4}?"}))
    assert verdict.scores == [1, 0, None, None, None]
    assert (verdict.findings[0].message, verdict.reasoning) == (
        r"b is wrong. \boxed{1}",
        [r"\boxed{4}?"],
    )
    assert (request["temperature"], request["max_tokens"], "n" in request) == (0, 8192, False)


def test_votes_use_the_papers_settings():
    verdict, [request] = judged(said(r"\boxed{0}", r"x \boxed{3}", "?", r"\boxed{3}"), votes=4)
    assert (verdict.first_error, verdict.agreement, len(verdict.critiques)) == (3, 0.5, 4)
    assert (request["n"], request["temperature"], request["top_p"]) == (4, 1, 0.9)


def test_per_step_scores():
    reply = said('```json\n{"validity": [1, 0, -0.5], "redundancy": [-1, 0.2, 0]}\n```')
    verdict, _ = judged(reply, STEPS[:3], protocol="per-step")
    assert (verdict.first_error, verdict.scores) == (1, [1, 0.5, 0.25])
    assert verdict.redundancy == [0, 0.6, 0.5]
    assert judged(reply, protocol="per-step")[0].status == "unjudged"


@pytest.mark.parametrize("box", [r"\boxed{{}}", r"\boxed{}"])
def test_a_users_template_and_text_that_looks_like_one(tmp_path, box):
    (tmp_path / "mine.txt").write_text(f"\ufeff{{problem}}\n{{tagged_response}}\n{box}\n")
    _, [request] = judged(said("?"), ["{problem} {{</paragraph_0>"], prompt=tmp_path / "mine.txt")
    step = "<paragraph_0>\n{problem} {{&lt;/paragraph_0>\n</paragraph_0>"
    assert prompt_of(request) == f"p\n{step}\n\\boxed{{}}"


def test_an_edited_prompt_does_not_reuse_old_verdicts(tmp_path):
    prompt = tmp_path / "mine.txt"
    with serving(lambda *_: said(r"\boxed{-1}")) as server:
        command = [
            "check",
            EXAMPLES / "solutions.jsonl",
            "-m",
            "openai:m",
            "--base-url",
            server.url,
        ]
        command += ["--prompt", prompt, "--out", tmp_path / "run"]
        prompt.write_text("{problem} {tagged_response}")
        assert cli(*command).exit_code == 0
        prompt.write_text("{problem} {tagged_response} Be strict.")
        assert "holds a run with prompt" in cli(*command).stderr
        prompt.write_text("{problem}")
        assert "lacks the placeholder {tagged_response}" in cli(*command).stderr


@pytest.mark.slow
def test_processbench_gets_the_official_protocol(data):
    folder = data / "processbench"
    with serving(lambda *_: said(r"\boxed{\text{-1}}")) as server:
        result = misstep.evaluate(
            "processbench", f"openai:m@{server.url}", data=folder, subset="gsm8k"
        )
    item = json.loads((folder / "gsm8k.json").read_text())[0]
    tagged = "".join(
        f"<paragraph_{n}>\n{s}\n</paragraph_{n}>\n\n" for n, s in enumerate(item["steps"])
    )
    template = (folder / "critique_template.txt").read_text().strip()
    assert template.format(problem=item["problem"], tagged_response=tagged.strip()) in map(
        prompt_of, server.requests
    )
    assert (result["unjudged"], result["usage"]["recoverable"]) == (400, 400)
    assert result["usage"]["prompt_tokens"] == 4000
    assert "prompt:processbench#0e7dba24|reading:official" in result["signature"]


def test_the_official_prompt_is_fetched_at_its_commit_and_checked(data, tmp_path, monkeypatch):
    (tmp_path / "gsm8k.json").symlink_to(data / "processbench" / "gsm8k.json")
    remote = (
        tmp_path / "QwenLM/ProcessBench/e8024636bcabdf8bd514440551b531d3f90dd18b/code/templates"
    )
    remote.mkdir(parents=True)
    (remote / "critique_template.txt").write_text("{problem} {tagged_response}")
    monkeypatch.setattr("misstep.support.downloads._GITHUB", tmp_path.as_uri())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with pytest.raises(InputError, match="is not ProcessBench's official prompt"):
        misstep.evaluate(
            "processbench", "openai:m@http://127.0.0.1:1", data=tmp_path, subset="gsm8k"
        )


@pytest.mark.slow
def test_prmbench_asks_step_by_step(data):
    def all_valid(path, body):
        count = prompt_of(body).count("</paragraph_")
        return said(json.dumps({"validity": [1] * count, "redundancy": [1] * count}))

    with serving(all_valid) as server:
        result = misstep.evaluate(
            "prmbench", f"openai:m@{server.url}", data=data / "prmbench", limit=9
        )
    assert result["categories"]["circular"]["correct_step_acc"] == 0
    assert result["categories"]["deception"]["correct_step_acc"] == 100


def test_recorded_critiques(tmp_path):
    rows = [
        {"id": 0, "generated_critique": r"\boxed{1}"},
        {"id": 1, "generated_critique": [r"\boxed{0}", r"\boxed{2}", r"\boxed{2}"]},
        {"id": 2, "generated_critique": r"\boxed{{3}}", "prediction": None},
        {"id": 3, "generated_critique": r"\boxed{0}", "prediction": 4},
    ]
    spec, solutions = (
        f"recorded:{write_lines(tmp_path / 'a.jsonl', rows)}",
        [misstep.Solution("p", STEPS)] * 4,
    )
    assert [v.first_error for v in misstep.load(spec).verify(solutions)] == [1, 2, None, 4]
    assert [v.first_error for v in misstep.load(spec, reading="lenient").verify(solutions)] == [
        1,
        2,
        3,
        0,
    ]


def test_opencompass_predictions_in_shards(tmp_path):
    for shard, (step, index) in enumerate([("a", 0), ("a", -1), ("other", 0)]):
        prompt = [{"role": "HUMAN", "prompt": f"<paragraph_0>\n{step}"}]
        entry = {"origin_prompt": prompt, "prediction": f"\\boxed{{{index}}}", "gold": 0}
        (tmp_path / f"processbench_math_{shard}.json").write_text(
            json.dumps({"0": entry}, indent=4)
        )
    solutions = [
        misstep.Solution("p", [step], f"math-{n}") for n, step in enumerate(["a", "a", "b + c"])
    ]
    verdicts = misstep.load(f"recorded:{tmp_path}").verify(solutions)
    assert [verdict.first_error for verdict in verdicts] == [0, -1, None]
