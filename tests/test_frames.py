import pandas
import pytest

import misstep

PUPILS = pandas.DataFrame(
    {"pupil": ["Ann", "Bo", "Cy"], "solution": ["1 + 1 = 3", "1 + 1 = 2", "2 + 2 = 5"], "answer": 2}
)


@pytest.mark.parametrize(
    "frame",
    [
        PUPILS.iloc[[2, 1]],
        PUPILS.set_index("pupil")[:0:-1],
        PUPILS.set_index(["answer", "pupil"])[:0:-1],
    ],
)
def test_verdicts_keep_the_index_of_their_rows(frame, tmp_path):
    for out in (None, tmp_path / "run"):
        pairs = list(misstep.check_many(frame, problem="Add.", out=out))
        for results in (pairs, [verdict for _, verdict in pairs]):
            verdicts = misstep.to_dataframe(results)
            pandas.testing.assert_index_equal(verdicts.index, frame.index, exact=False)
            assert verdicts["message"].fillna("").tolist() == ["2 + 2 is 4, not 5", ""]


def test_each_solution_of_a_row_has_its_index():
    frame = pandas.DataFrame({"problem": "p", "generations": [["a", "b"], ["c"]]}, index=[7, 3])
    assert misstep.to_dataframe(misstep.check_many(frame)).index.tolist() == [7, 7, 3]


def test_a_run_folder_comes_with_its_labels(tmp_path):
    rows = [{"problem": "p", "steps": [f"1 + 1 = {n}"], "label": n - 3} for n in (2, 3)]
    misstep.evaluate(rows, out=tmp_path)
    frame = misstep.to_dataframe(tmp_path)
    assert frame["label"].tolist() == frame["first_error"].tolist() == [-1, 0]
