from collections import Counter

import pyarrow.parquet
import pytest
from support import read_lines, write_lines

from misstep import InputError
from misstep.inputs.step_labels import read_examples


def labels_of(tmp_path, soft=False, **row):
    [example] = read_examples(write_lines(tmp_path / "a.jsonl", [row]), soft=soft)
    return example.labels


def test_layouts(tmp_path):
    assert labels_of(tmp_path, prompt="p", completions=["a", "b"], labels=[True, False]) == [1, 0]
    assert labels_of(tmp_path, problem="p", steps=["a", "b", "c"], label=1) == [1, 0, None]
    assert labels_of(tmp_path, steps=["a", "b"], labels=[0.75, 0.25]) == [0.75, 0.25]
    assert labels_of(tmp_path, steps=["a", "b"], labels=[-100, 0]) == [None, 0]
    assert labels_of(tmp_path, problem="p", steps="['a' 'b']", labels="[ True False]") == [1, 0]
    ours = {"steps": ["a", "b"], "labels": [1, 1], "soft_labels": [None, 0.5], "labels_format": 1}
    assert (labels_of(tmp_path, **ours), labels_of(tmp_path, True, **ours)) == ([1, 1], [1, 0.5])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"steps": ["a", "b", "c"], "labels": [1]}, "line 1: 1 labels for 3 steps"),
        ({"steps": ["a"], "labels": [-1]}, "from 0 to 1, not -1"),
        ({"steps": ["a"], "labels": [1], "labels_format": 2}, "Upgrade misstep"),
        ({"input": "p Step 1: a ки\nStep 2: b ки", "label": "p Step 1: a +"}, "line 1"),
    ],
)
def test_a_row_that_does_not_fit_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        labels_of(tmp_path, **row)


def test_prm800k_as_parquet(data):
    path = data / "labelled" / "prm800k-phase1-test.parquet"
    ratings = Counter(pyarrow.parquet.read_table(path)["rating"].to_pylist())
    found = Counter(example.labels[-1] for example in read_examples(path, soft=False))
    assert found == Counter({0: ratings[-1], 1: ratings[0] + ratings[1], None: ratings[None]})


def test_prm800k_as_published(data):
    path = data / "labelled" / "prm800k-original-format.jsonl"
    examples = list(read_examples(path, soft=False))
    assert sum(e.labels[-1] == 0 for e in examples) == path.read_text().count('"rating": -1')
    human = "We have $3p+e=1.24$ and $5p+e=1.82$."
    assert next(e.solution.steps[1] for e in examples if len(e.labels) == 3) == human


def test_math_shepherd(data):
    path = data / "labelled" / "math-shepherd-format.jsonl"
    examples = list(read_examples(path, soft=False))
    assert [len(e.labels) for e in examples] == [
        row["input"].count("ки") for row in read_lines(path)
    ]
    assert examples[0].labels == [1, 1, 1, 1, 0]
    assert examples[0].solution.problem.endswith("in a year?")
    assert examples[0].solution.steps[1].startswith("She spends 40")
