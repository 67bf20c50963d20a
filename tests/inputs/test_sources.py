"""Several files, compressed ones, tables in memory, and bad rows."""

import gzip
import json

import pandas
import pyarrow
import pytest
from datasets import Dataset, DatasetDict
from hypothesis import given
from hypothesis import strategies as st
from support import cli, parse_lines, write_lines

import misstep
from misstep import InputError, Solution, read_solutions

ROWS = [
    {"problem": "p", "steps": ["1 + 1 = 3", "#### 3"], "answer": "2", "label": 0},
    {"problem": "q", "steps": ["1 + 1 = 2", "#### 2"], "answer": "2", "label": None},
]


def test_a_folder_of_shards_is_read_in_order(tmp_path):
    def line(number):
        return json.dumps({"steps": [str(number)]}).encode() + b"\n"

    (tmp_path / "train").mkdir()
    (tmp_path / "train" / "part-1.jsonl").write_bytes(line(1))
    (tmp_path / "train" / "part-2.jsonl.gz").write_bytes(
        gzip.compress(line(2)) + gzip.compress(line(3))
    )
    (tmp_path / "train" / "part-3.jsonl").touch()
    (tmp_path / "train" / "part-10.jsonl.zst").write_bytes(
        pyarrow.compress(line(4), "zstd", asbytes=True)
    )
    (tmp_path / "README.md").write_text("About.")
    (tmp_path / "dataset_info.json").write_text("{}")
    assert list(read_solutions(tmp_path)) == [Solution("", [str(n + 1)], n) for n in range(4)]
    assert 'and not "README.md" and "dataset_info.json"' in cli("check", tmp_path).stderr


def test_a_compressed_file_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(json.dumps(ROWS[0]).encode())[:-12])
    with pytest.raises(InputError, match="cannot be read"):
        read_solutions(tmp_path / "a.jsonl.gz", skip_bad=True)


@given(st.lists(st.text(), min_size=1, max_size=5), st.integers(1, 40), st.sampled_from([None, 1]))
def test_an_array_is_the_same_in_chunks_of_any_size(tmp_path_factory, texts, size, indent):
    path = tmp_path_factory.mktemp("array") / "a.json"
    path.write_text(
        json.dumps([{"steps": [t], "n": [1e5, None, True]} for t in texts], indent=indent)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("misstep.inputs.formats.json_records._CHUNK", size)
        assert [solution.steps for solution in read_solutions(path)] == [[text] for text in texts]


def test_bad_rows_are_unjudged_with_their_lines(tmp_path):
    good = b'{"id": "a", "solution": "1 + 1 = 3"}\n'
    path = tmp_path / "a.jsonl"
    path.write_bytes(
        good + b'{"solution": \n\n{"id": "b", "reply": 1}\n{"solution": "\xff"}\n7\n' + good
    )
    assert cli("check", path).exit_code == 2
    for out in ([], ["--out", tmp_path / "run"]):
        result = cli("check", path, "--skip-bad", "--json", *out)
        verdicts = parse_lines(result.stdout)
        assert [(v["id"], v["first_error"]) for v in verdicts[::5]] == [("a", 0), ("a", 0)]
        for verdict, line in zip(verdicts[1:5], (2, 4, 5, 6), strict=True):
            assert verdict["reason"].startswith(f"{path}, line {line}")
        assert (result.exit_code, verdicts[2]["id"]) == (1, "b")


def test_where_there_is_no_verdict_a_bad_row_is_left_out_with_a_warning(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [*ROWS, {"steps": ["a"], "label": 5}])
    result = cli("eval", path, "--skip-bad", "--json")
    assert json.loads(result.stdout)["items"] == 2
    assert f"Left out {path}, line 3" in result.stderr


@pytest.mark.parametrize(
    "table",
    [
        list,
        iter,
        pandas.DataFrame,
        Dataset.from_list,
        lambda rows: Dataset.from_list(rows).to_pandas(),
        lambda rows: Dataset.from_list(rows).to_iterable_dataset(),
        lambda rows: pandas.DataFrame(rows).convert_dtypes().set_index("problem"),
    ],
)
def test_tables_in_memory(table):
    results = misstep.to_dataframe(misstep.check_many(table(ROWS)))
    assert results[["problem", "first_error", "answer_correct"]].values.tolist() == [
        ["p", 0, False],
        ["q", -1, True],
    ]
    figures = misstep.to_dataframe(misstep.evaluate(table(ROWS))).set_index("figure")
    assert figures.loc["f1"].tolist() == [100, 100, 100]
    assert misstep.evaluate("bon", data=table(ROWS))["accuracy"]["pass@1"] == 50
    assert misstep.to_dataframe(misstep.select(table(ROWS)))["answer"].tolist() == ["3", "2"]
    assert [row["label"] for row in misstep.label_judge(table(ROWS))] == [0, -1]
    assert len(misstep.label_consensus(table(ROWS), table(ROWS)).kept) == 2
    assert [row["answer"] for row in misstep.split(table(ROWS))] == ["2", "2"]


def test_a_data_set_of_several_splits_is_refused():
    with pytest.raises(InputError, match=r'dataset\["train"\]'):
        read_solutions(DatasetDict(train=Dataset.from_list(ROWS)))
