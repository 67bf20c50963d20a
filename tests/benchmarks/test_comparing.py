import csv
import json

import pytest
from support import Spelled, cli, labelled

import misstep


@pytest.fixture
def runs(tmp_path):
    """At 0.5 the verifier misses 30 of 100 errors; at 0.65, 29; at 0.8, none."""
    scores = [0.6] + [0.7] * 29 + [0.1] * 70
    rows = [([s], 0) for s in scores] + [([0.9], -1)] * 50
    path = labelled(tmp_path / "a.jsonl", rows)
    for threshold in (0.5, 0.65, 0.8):
        misstep.evaluate(path, Spelled(), threshold=threshold, out=tmp_path / str(threshold))
    return tmp_path / "0.5", tmp_path / "0.65", tmp_path / "0.8"


def test_a_real_difference_and_one_that_is_noise(runs):
    real = json.loads(cli("compare", runs[0], runs[2], "--json").stdout)
    assert real["difference"] == pytest.approx(100 - 2 * 70 * 100 / 170)
    assert (real["distinguishable"], len(real["disagreements"])) == (True, 30)
    noise = misstep.compare(runs[0], runs[1])
    assert noise["disagreements"] == [{"id": 0, "first": -1, "second": 0, "label": 0}]
    # Pairing is what makes it this narrow: each run's own interval is 12 points wide.
    assert noise["interval"][0] == 0 < noise["interval"][1] < 3
    assert "is not distinguishable from noise" in cli("compare", runs[0], runs[1]).stdout


def test_tables_keep_users_text_as_text(runs):
    def table(style):
        return cli("compare", renamed, runs[2], "--format", style).stdout

    renamed = runs[0].rename(runs[0].with_name("=a|b_c"))

    assert r"|  | =a\|b\_c | 0.8 |" in table("markdown")
    assert r"& =a\textbar{}b\_c & 0.8" in table("latex")
    header, overall = csv.reader(table("csv").splitlines())
    assert (header[1], overall[:4]) == ("'=a|b_c", ["overall", "82.4", "100.0", "+17.6"])


def test_other_data_and_unfinished_runs_are_refused(runs, tmp_path):
    misstep.evaluate(labelled(tmp_path / "b.jsonl", [([1], 0)]), Spelled(), out=tmp_path / "other")
    assert "on different data" in cli("compare", runs[0], tmp_path / "other").stderr
    (runs[1] / "verdicts.jsonl").write_text("")
    assert "is unfinished" in cli("compare", runs[0], runs[1]).stderr
