import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, parse_lines
from tiny_models import FAMILIES, build

import misstep
from misstep import Solution

CONTEXT = 90
PROBLEM = "What is it?"
STEPS = ["So x = 2.", "y = 3.\nThe sum is fine", "\\[ 1 + 1 \\]", "The sum is good, bad or fine."]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_each_step_has_as_many_earlier_steps_as_fit(tmp_path, family):
    model = build(family, tmp_path, max_position_embeddings=CONTEXT)
    plain = misstep.load(tmp_path, **model.options)
    prm = misstep.load(tmp_path, long="window", batch_tokens=70, **model.options)

    def fits(steps):
        return plain.verify([Solution(PROBLEM, steps)])[0].judged

    def agrees(steps):
        [verdict] = prm.verify([Solution(PROBLEM, steps)])
        windows = [
            next(steps[start:end] for start in range(end) if fits(steps[start:end]))
            for end in range(1, len(steps) + 1)
        ]
        expected = [model.reference(PROBLEM, window)[-1] for window in windows]
        assert verdict.scores == pytest.approx(expected, abs=1e-4)
        assert verdict.windowed == (None if fits(steps) else True)

    assert not fits(STEPS * 3)
    agrees(STEPS * 3)
    solutions = st.lists(st.sampled_from(STEPS), min_size=1, max_size=10)
    settings(max_examples=4)(given(solutions)(agrees))()


def test_a_step_that_does_not_fit_alone_is_not_cut(tmp_path):
    build("trl", tmp_path, max_position_embeddings=CONTEXT)
    verdict = misstep.check("p", ["a", "1 2 3 " * 40], misstep.load(tmp_path, long="window"))
    assert verdict.status == "unjudged"
    assert verdict.reason.startswith("step 2 has ")


def test_windows_can_stop_at_an_error(tmp_path):
    build("trl", tmp_path, max_position_embeddings=CONTEXT)
    steps = [f"{step} {n}" for n, step in enumerate(STEPS * 5)]
    scores = misstep.check(PROBLEM, steps, misstep.load(tmp_path, long="window")).scores
    for threshold in sorted(scores)[:5]:
        options = {"long": "window", "stop_at_error": True, "threshold": threshold + 1e-5}
        verdict = misstep.check(PROBLEM, steps, misstep.load(tmp_path, **options))
        first = next(n for n, score in enumerate(scores) if score <= threshold)
        assert verdict.first_error == first
        fits = misstep.check(PROBLEM, steps[: first + 1], tmp_path).judged
        assert verdict.windowed == (None if fits else True)


def test_a_real_trace_from_the_command_line(tmp_path, data):
    build("qwen-prm", tmp_path, max_position_embeddings=2_048, num_hidden_layers=1)
    trace = (data / "traces" / "aime2024-long.jsonl").read_text().splitlines()[0]
    command = ["check", "-", "-m", tmp_path, "--json"]
    assert "--long window" in parse_lines(cli(*command, stdin=trace).stdout)[0]["reason"]
    [verdict] = parse_lines(cli(*command, "--long", "window", stdin=trace).stdout)
    assert verdict["windowed"]
    assert all(0 < score < 1 for score in verdict["scores"])
