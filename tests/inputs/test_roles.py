"""Which column is judged, where a row has several that might be."""

import pytest
from support import cli, write_lines

import misstep

RIGHT, WRONG = r"17 × 23 = \boxed{391}", r"17 × 23 = \boxed{381}"
CHAT = [{"from": "human", "value": "p"}, {"from": "gpt", "value": WRONG}]


@pytest.mark.parametrize(
    ("columns", "options", "told"),
    [
        ({"solution": RIGHT, "output": WRONG}, [], 'solution in "output"'),
        ({"solution": RIGHT, "prediction": WRONG}, [], 'reference in "solution"'),
        ({"solution": RIGHT, "conversations": CHAT}, [], 'reference in "solution"'),
        ({"solution": "391", "response": WRONG}, [], 'solution in "response"'),
        (
            {"solution": "So\n#### 391", "response": WRONG},
            ["--solution-field", "response"],
            "reference",
        ),
        ({"solution": WRONG, "steps": 2, "answer": 391}, [], 'nothing in "steps"'),
        ({"solution": WRONG, "steps": 2.5, "answer": 391}, [], 'nothing in "steps"'),
        ({"solution": "391", "steps": [WRONG]}, [], 'reference in "solution"'),
        ({"solution": RIGHT, "generated_solution": WRONG}, [], 'reference in "solution"'),
        ({"generation": WRONG, "prediction": "391", "answer": 391}, [], 'solution in "generation"'),
        ({"solution": WRONG, "steps": "1", "answer": 391}, [], 'nothing in "steps"'),
        ({"response": WRONG, "prediction": "381", "answer": 391}, [], 'nothing in "prediction"'),
        (
            {"response": WRONG, "answer": "381", "ground_truth": 391},
            [],
            'reference in "ground_truth"',
        ),
    ],
)
def test_the_models_text_is_judged_and_the_roles_are_told(columns, options, told, tmp_path):
    result = cli(
        "check", write_lines(tmp_path / "a.jsonl", [{"problem": "p", **columns}]), *options
    )
    assert "error in step 1 of 1, with the wrong answer 381" in result.stdout
    assert told in " ".join(result.stderr.split())


@pytest.mark.parametrize(
    "rival",
    [
        {"response": WRONG},
        {"prediction": "391"},
        {"prediction": "x = 381"},
        {"output": 391},
        {"output": RIGHT, "model_output": WRONG},
        {"response": RIGHT, "model_response": WRONG},
    ],
)
def test_what_is_ambiguous_is_refused(rival):
    with pytest.raises(misstep.InputError, match="could each be the solution"):
        misstep.read_solutions([{"problem": "p", "solution": RIGHT, **rival}])


def test_an_empty_output_is_not_replaced_by_the_reference():
    [(_, verdict)] = misstep.check_many([{"problem": "p", "solution": RIGHT, "output": ""}])
    assert verdict.reason == "the solution is empty"
