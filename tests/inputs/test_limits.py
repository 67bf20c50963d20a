import gzip

import pyarrow.parquet
import pytest

import misstep
from misstep.inputs.formats.limits import MAX_ROW


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.jsonl", '{"solution": "', '"}\n{"solution": "b"}\n'),
        ("a.json", '[{"solution": "', '"}]'),
        ("a.csv", "problem,solution\np,", "\n"),
        ("a.md", "", ""),
    ],
)
@pytest.mark.slow
def test_a_huge_row_is_refused(name, before, after, tmp_path):
    path, filling = tmp_path / f"{name}.gz", gzip.compress(b"a" * (MAX_ROW // 8))
    path.write_bytes(gzip.compress(before.encode()) + filling * 24 + gzip.compress(after.encode()))
    with pytest.raises(misstep.InputError, match="over 64,000,000 characters"):
        misstep.read_solutions(path)
    if name == "a.jsonl":
        assert [each.steps for each in misstep.read_solutions(path, skip_bad=True)] == [[], ["b"]]


def test_also_in_parquet(tmp_path):
    table = pyarrow.table({"solution": ["a" * (MAX_ROW + 1)]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(misstep.InputError, match="over 64,000,000 characters"):
        misstep.read_solutions(tmp_path / "a.parquet")


def test_a_text_far_past_the_limit_is_not_even_cut():
    [(solution, verdict)] = misstep.check_many([{"solution": "1 + 1 = 2.\n\n" * 100_000}])
    assert (len(solution.steps), verdict.reason) == (
        1,
        "1,200,000 characters; the limit is 500,000",
    )
