import csv
import io
from pathlib import Path

import pytest
from stand_in import said, serving
from support import EXAMPLES, Spelled, cli, labelled, write_lines

import misstep


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    """Of 60 solutions, half of them erroneous, each run misses the errors in the first few."""
    monkeypatch.chdir(tmp_path)
    rows = [([0.5], -(n % 2), {"subset": "ab"[n // 30]}) for n in range(60)]
    labelled(Path("labels.jsonl"), rows)
    for name, missed in (("best", 0), ("near", 2), ("far", 50)):
        verdicts = [{"id": n, "first_error": -1 if n < missed else -(n % 2)} for n in range(60)]
        write_lines(Path(f"{name}.jsonl"), verdicts)
        misstep.evaluate("labels.jsonl", f"recorded:{name}.jsonl", out=name)


def cells(result):
    return {row["name"]: row["cells"] for row in result["rows"]}


def test_the_best_and_those_within_noise_of_it():
    result = misstep.table(["far", "near", "best"])
    assert [column["title"] for column in result["columns"]] == ["a", "b", "mean"]
    marks = {n: [(c["best"], c["tied"]) for c in own] for n, own in cells(result).items()}
    best, tied, worse = (True, False), (False, True), (False, False)
    assert marks == {"far": [worse] * 3, "near": [tied, best, tied], "best": [best] * 3}
    assert cells(result)["near"][0]["value"] == pytest.approx(200 * 14 / 29)
    own = misstep.evaluate("labels.jsonl", "recorded:near.jsonl")
    assert cells(result)["near"][2]["interval"] == own["intervals"]["f1"]


def test_each_format_keeps_a_name_as_text_and_shows_the_marks():
    def printed(style):
        runs = ["=50% of a_b=best", "near"]
        return cli("table", *runs, "--no-intervals", "--format", style).stdout

    assert r"=50\% of a\_b & \textbf{100.0} & \textbf{100.0} & \textbf{100.0} \\" in printed(
        "latex"
    )
    assert r"near & 96.6\dag{} & \textbf{100.0} & 98.3\dag{} \\" in printed("latex")
    assert r"| =50% of a\_b | **100.0** |" in printed("markdown")
    assert "near 96.6† 100.0* 98.3†" in " ".join(printed("text").split())
    first, second = csv.DictReader(io.StringIO(printed("csv")))
    assert (first["verifier"], first["a marks"]) == ("'=50% of a_b", "best")
    assert (second["a"], second["a marks"]) == ("96.6", "tied")


def test_a_partial_run_is_marked_and_never_wins():
    misstep.evaluate("labels.jsonl", "recorded:best.jsonl", limit=20, out="few")
    result = misstep.table({"few": "few", "near": "near", "far": "far"})
    assert [(c["partial"], c["best"]) for c in cells(result)["few"]] == [(True, False)] * 3
    assert all(cell["best"] for cell in cells(result)["near"])
    assert "§ a partial run" in result.to_text()


@pytest.mark.slow
def test_a_verifier_has_one_row_over_several_benchmarks(data):
    misstep.evaluate("deltabench", data=data / "deltabench", out="delta")
    misstep.evaluate("processbench", data=data / "processbench", limit=40, out="process")
    result = misstep.table(["process", "delta", "best"], published=True)
    titles = [column["title"] for column in result["columns"]]
    values = {n: [cell and cell["value"] for cell in own] for n, own in cells(result).items()}
    assert titles[4:7] == ["ProcessBench mean", "DeltaBench math", "Labelled solutions a"]
    assert [value is not None for value in values["symbolic"]] == [True] * 6 + [False] * 3
    assert values["Qwen2.5-Math-PRM-7B (published)"][:6] == [82.4, 77.6, 67.5, 66.3, 73.5, 29.64]
    assert len(misstep.to_dataframe(result).query("not published")) == 10
    assert round(values["Flagging every section"][5], 1) == 32.0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x=best", "x=far"], 'have the name "x"'),
        (["best", "--metric", "eror_acc"], "Did you mean error_acc?"),
        (["checked"], "A table takes those of eval"),
    ],
)
def test_bad_usage_is_explained(arguments, message):
    misstep.check_many("labels.jsonl", Spelled(), out="checked")
    result = cli("table", *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_the_terminal_stars_each_of_two_best_runs():
    labels = EXAMPLES / "labelled.jsonl"
    misstep.evaluate(labels, out="checker")
    misstep.evaluate(labels, f"recorded:{EXAMPLES / 'predictions.jsonl'}", out="recorded")
    printed = " ".join(cli("table", "checker", "Their model=recorded").stdout.split())
    assert "symbolic 80.0* (0.0 to 100.0) Their model 80.0* (0.0 to 100.0)" in printed
    assert "* the best run of its column." in printed


def test_two_runs_are_compared_on_what_they_share():
    misstep.evaluate("labels.jsonl", "recorded:far.jsonl", subset="b", out="half")
    assert "--shared" in cli("compare", "best", "half").stderr
    result = misstep.compare("best", "half", shared=True)
    assert (result["shared"], result["first"], result["second"]) == (30, 100, pytest.approx(50))
    assert "30 solutions that they share, of 60 in best and 30 in half" in result["notes"][0]
    misstep.evaluate("labels.jsonl", "recorded:far.jsonl", subset="a", out="other")
    with pytest.raises(misstep.RunError, match="share no solution"):
        misstep.compare("half", "other", shared=True)


def test_each_column_ranks_the_runs_that_have_its_items():
    misstep.evaluate("labels.jsonl", "recorded:best.jsonl", subset="b", out="half")
    own = cells(misstep.table({"half": "half", "far": "far"}))
    assert [cell and cell["best"] for cell in own["half"]] == [None, True, None]
    assert (own["far"][1]["best"], own["far"][1]["tied"]) == (False, False)


def test_runs_with_other_settings_never_share_a_row():
    other = labelled(Path("other.jsonl"), [([0.5], label, {"problem": "q"}) for label in (0, -1)])
    with serving(lambda _, body: said(f"\\boxed{{{int(body['temperature']) - 1}}}")) as server:
        for name, file, temperature in (("cold", "labels.jsonl", 0), ("hot", other, 1)):
            critic = misstep.load(f"openai:c@{server.url}", temperature=temperature)
            misstep.evaluate(file, critic, out=name)
    assert list(cells(misstep.table(["cold", "hot"]))) == ["cold", "hot"]


def test_figures_without_an_interval():
    rows = [([0.9], -1), ([0.3], -1), ([0.6], 0)]
    misstep.evaluate(labelled(Path("graded.jsonl"), rows), Spelled(), out="graded")
    text = misstep.table("graded", metric=["step_auc", "step_ece", "false_alarms"]).to_text()
    assert "| spelled | 50.0 | 0.467 | 50.0 |" in text


def test_other_solutions_to_the_same_problems_have_columns_of_their_own():
    for name, score in (("one", 0.9), ("other", 0.8)):
        path = labelled(Path(f"{name}.jsonl"), [([score], -1), ([1 - score], 0)])
        misstep.evaluate(path, Spelled(), out=name)
    [row] = misstep.table({"Mine": ["one", "other"]})["rows"]
    assert [(cell["value"], cell["partial"]) for cell in row["cells"]] == [(100, False)] * 2
