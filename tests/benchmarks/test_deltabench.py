import json
from statistics import fmean, pstdev

import pandas
import pytest
from stand_in import prompt_of, said, serving
from support import read_lines, write_lines

import misstep

RULES = {
    "flag every section": lambda number, row: True,
    "flag even sections": lambda number, row: number % 2 == 0,
    "flag the first error only": lambda number, row: (
        number == row["reason_error_section_numbers"][0]
    ),
}


@pytest.fixture
def rows(data):
    return read_lines(data / "deltabench" / "Deltabench_v1_examples.jsonl")


def recorded(path, rows, score):
    scores = [[score(n + 1, row) for n in range(len(row["sections"]))] for row in rows]
    lines = [{"id": row["id"], "scores": own} for row, own in zip(rows, scores, strict=True)]
    return f"recorded:{write_lines(path / 'scores.jsonl', lines)}"


@pytest.mark.parametrize("rule", RULES)
def test_the_floors(data, rows, tmp_path, rule):
    expected = json.loads((data / "deltabench" / "expected.json").read_text())
    spec = recorded(tmp_path, rows, lambda *place: float(not RULES[rule](*place)))
    result = misstep.evaluate("deltabench", spec, data=data / "deltabench")
    for figure in ("precision", "recall", "f1"):
        assert result[figure] == pytest.approx(expected[rule][figure], abs=0.005)
    found, false, missed = expected[rule]["tp_fp_fn"]
    assert result["pooled_f1"] == pytest.approx(200 * found / (2 * found + false + missed))
    assert result["floor_f1"] == pytest.approx(expected["flag every section"]["f1"], abs=0.005)


def test_the_rule_for_prms_flags_what_lies_far_below_the_mean(data, rows, tmp_path):
    def score(*place):
        return 0.7 if RULES["flag the first error only"](*place) else 0.9

    result = misstep.evaluate(
        "deltabench", recorded(tmp_path, rows, score), data=data / "deltabench"
    )
    scores = [score for row in read_lines(tmp_path / "scores.jsonl") for score in row["scores"]]
    assert 0.7 < fmean(scores) - pstdev(scores) < 0.9
    assert (result["f1"], round(result["outlier_f1"], 1)) == (0, 96.3)


def test_the_whole_is_a_mean_over_traces_of_which_those_without_a_target_drop_out(rows, tmp_path):
    rows[0]["task_l1"] = "code"
    clean = rows[1] | {"id": "clean", "reason_error_section_numbers": []}
    pandas.DataFrame([*rows, clean]).to_csv(tmp_path / "Deltabench_v1.csv")
    result = misstep.evaluate("deltabench", recorded(tmp_path, rows, lambda *_: 0), data=tmp_path)
    assert (result["items"], list(result["subsets"])) == (9, ["code", "math"])
    assert result["f1"] == pytest.approx(32.05, abs=0.005)


def test_a_critic_lists_every_wrong_section_from_one(rows, tmp_path):
    [row] = [row for row in rows if row["reason_error_section_numbers"] == [2, 18]]
    reply = "**Conclusion:** Yes\n" + "".join(
        f"Error Section Number: {number}\nExplanation: slip {number}\n" for number in (2, 5, 18, 20)
    )
    path = write_lines(tmp_path / "one.jsonl", [row])
    with serving(lambda *_: said(reply)) as server:
        result = misstep.evaluate(
            "deltabench", f"openai:c@{server.url}", data=path, out=tmp_path / "r"
        )
    [body] = server.requests
    assert (body["temperature"], body["top_p"]) == (1, 0.8)
    assert f"<paragraph_1>\n{row['sections'][0]['content']}" in prompt_of(body)
    assert (round(result["precision"], 1), result["recall"]) == (66.7, 100)
    [verdict] = read_lines(tmp_path / "r" / "verdicts.jsonl")
    assert verdict["findings"][0] == {"step": 1, "message": "slip 2"}


@pytest.mark.parametrize(
    ("reply", "first_error"),
    [("Conclusion: no error", -1), ("Looks fine.", None), ("Conclusion: yes", None)],
)
def test_only_a_stated_conclusion_is_clean(reply, first_error):
    with serving(lambda *_: said(reply)) as server:
        critic = misstep.load(f"openai:c@{server.url}", protocol="sections")
        assert misstep.check("p", ["a"], critic).first_error == first_error
