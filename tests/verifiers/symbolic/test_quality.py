"""Floors for the checker, on ProcessBench's even ids. The odd ids are for reporting only."""

import json

import pytest
from support import write_lines

import misstep


@pytest.mark.slow
def test_floors_on_the_even_ids(data, tmp_path):
    rows = [
        {**row, "subset": path.stem}
        for path in sorted(data.glob("processbench/*.json"))
        for row in json.loads(path.read_text())
        if int(row["id"].rpartition("-")[2]) % 2 == 0
    ]
    result = misstep.evaluate(write_lines(tmp_path / "even.jsonl", rows))
    assert (result["items"], result["unjudged"]) == (1700, 0)
    assert result["f1"] >= 25.5
    assert result["false_alarms"] <= 0.7
    floors = {"gsm8k": 24, "math": 41, "olympiadbench": 19, "omnimath": 16}
    assert [name for name, floor in floors.items() if result["subsets"][name]["f1"] < floor] == []
