import datetime
import decimal
import gzip
import json

import pandas
import pyarrow
import pyarrow.parquet
import pytest
from stand_in import said, serving
from support import Spelled, cli, parse_lines, read_lines, write_lines

import misstep

ROWS = [
    {"problem": "p", "solution": solution, "answer": "2", "mine": {"n": n, "tags": ["x"]}}
    for n, solution in enumerate(
        ["1 + 1 = 2\n#### 2", "1 + 1 = 3\n#### 2", "#### 3", "So", "", "#### 2"]
    )
]


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_lines(tmp_path / "in.jsonl", ROWS)


def test_every_row_comes_out_once_as_it_came(source, tmp_path):
    result = cli("filter", source, "--keep", "keep.jsonl", "--drop", "drop.jsonl")
    kept, dropped = read_lines(tmp_path / "keep.jsonl"), read_lines(tmp_path / "drop.jsonl")
    reasons = [row.pop("misstep") for row in kept + dropped]
    assert (kept, dropped) == ([ROWS[0], ROWS[5]], ROWS[1:5])
    assert [why["reason"] for why in reasons[1:]] == [
        "passed",
        "flagged",
        "wrong answer",
        "no answer",
        "unjudged",
    ]
    assert reasons[2]["detail"] == "step 1: 1 + 1 is 2, not 3"
    assert "Kept 2 of 6 rows" in result.stdout
    assert "1 right answer reached by a wrong step" in result.stdout


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("--allow-flagged", [0, 1, 5]),
        ("--allow-no-answer", [0, 3, 5]),
        ("--allow-wrong-answer", [0, 2, 3, 5]),
        ("--allow-wrong-answer --allow-unjudged", [0, 2, 3, 4, 5]),
    ],
)
def test_each_condition_can_be_lifted(source, tmp_path, flags, kept):
    cli("filter", source, "--keep", "keep.jsonl.gz", *flags.split())
    rows = parse_lines(gzip.decompress((tmp_path / "keep.jsonl.gz").read_bytes()).decode())
    assert [row["mine"]["n"] for row in rows] == kept


def test_the_verifier_is_not_paid_for_a_wrong_answer(tmp_path):
    rows = [
        {"problem": "p", "steps": [score], "answer": "0.75"} for score in ("0.75", "0.9", "0.2")
    ]
    first, second = Spelled(), Spelled()
    options = {"keep": tmp_path / "keep.jsonl", "out": tmp_path / "run"}
    counts = misstep.filter(rows, first, **options)
    assert (first.seen, counts.kept, counts.unjudged) == ([0], 1, 0)
    assert counts.reasons == {"wrong answer": 2}
    counts = misstep.filter(rows, second, **options, allow_wrong_answer=True)
    assert (second.seen, counts.kept, counts.reasons) == ([1, 2], 2, {"flagged": 1})


@pytest.mark.parametrize(
    "row",
    [
        {"solution": "<think>Let me think. 17 × 20 is"},
        {"solution": "It is \\boxed{391"},
        {"solution": "So \\[ 17 \\times"},
        {"solution": "\\boxed{391}", "finish_reason": "length"},
        {"generations": ["\\boxed{391}"], "finish_reasons": ["length"]},
        {"response": {"choices": [{"message": {"content": "391"}, "finish_reason": "length"}]}},
        {"response": {"content": [{"type": "text", "text": "391"}], "stop_reason": "max_tokens"}},
        {
            "output": [{"type": "message", "role": "assistant", "content": [{"text": "391"}]}],
            "incomplete_details": {"reason": "max_output_tokens"},
        },
        {"input": "user\np\nassistant\n<think>\n", "output": "\\boxed{391}", "gts": None},
    ],
)
def test_what_is_cut_off_is_dropped(row, tmp_path):
    rows, keep = [{"problem": "p", **row}], tmp_path / "keep.jsonl"
    assert misstep.filter(rows, keep=keep, allow_wrong_answer=True).reasons == {"cut off": 1}
    assert misstep.filter(rows, keep=keep, allow_cut_off=True).kept == 1


def test_it_says_what_it_could_not_vouch_for(tmp_path):
    rows = [
        {"problem": "p", "solution": "1 + 1 = 2"},
        {"problem": "p", "solution": "It is 2.", "target": "2"},
        {"problem": "p", "solution": "We think.\nThat is hard.", "target": "2"},
    ]
    source, files = write_lines(tmp_path / "in.jsonl", rows), ["--drop", tmp_path / "drop.jsonl"]
    printed = " ".join(cli("filter", source, *files).stdout.split())
    assert "1 had no reference to grade against, and 1 had no step that could" in printed
    [dropped] = read_lines(tmp_path / "drop.jsonl")
    assert dropped["misstep"]["detail"].endswith('it ends with "That is hard."')
    with serving(lambda *_: said("\\boxed{-1}")) as server:
        result = cli("filter", source, *files, "-m", f"openai:m@{server.url}")
    assert (len(server.requests), "Tokens: " in result.stderr) == (2, True)


def test_a_row_of_several_solutions_and_one_that_cannot_be_read(tmp_path):
    row = {"problem": "p", "generations": ["1 + 1 = 2", "1 + 1 = 3"], "misstep": "earlier"}
    (tmp_path / "in.jsonl").write_text(f'{{"cut\n{json.dumps(row)}\n')
    options = {"drop": tmp_path / "drop.jsonl", "skip_bad": True, "allow_unjudged": True}
    assert misstep.filter(tmp_path / "in.jsonl", **options, any_solution=True).kept == 1
    assert misstep.filter(tmp_path / "in.jsonl", **options).kept == 0
    bad, several = read_lines(tmp_path / "drop.jsonl")
    assert (bad["misstep"]["raw"], several["input_misstep"]) == ('{"cut', "earlier")
    assert [each["kept"] for each in several["misstep"]["solutions"]] == [True, False]


def test_parquet_keeps_its_types(tmp_path):
    table = pyarrow.table(
        {
            "solution": ["1 + 1 = 2", "1 + 1 = 3"],
            "small": pyarrow.array([1, None], pyarrow.int8()),
            "when": pyarrow.array([1, 2], pyarrow.timestamp("ns", "UTC")),
            "day": [datetime.date(2020, 1, 1)] * 2,
            "price": [decimal.Decimal("1.50"), None],
            "blob": [b"\xff", b""],
            "weights": pyarrow.array([[0.1], []], pyarrow.list_(pyarrow.float32())),
        }
    )
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    files = {name: tmp_path / f"{name}.parquet" for name in ("keep", "drop")}
    misstep.filter(tmp_path / "in.parquet", **files)
    parts = [pyarrow.parquet.read_table(path).drop_columns("misstep") for path in files.values()]
    assert pyarrow.concat_tables(parts) == pyarrow.parquet.read_table(tmp_path / "in.parquet")


def test_parquet_from_a_frame_and_from_rows_whose_columns_differ(tmp_path):
    frame = pandas.DataFrame({"solution": ["a", "b"], "n": pandas.array([1, None], "Int16")})
    misstep.filter(frame, keep=tmp_path / "a.parquet")
    assert pandas.read_parquet(tmp_path / "a.parquet").drop(columns="misstep").equals(frame)
    rows = [{"solution": "a", "x": None}] * 1100 + [{"solution": "a", "x": 1, "late": [True]}]
    misstep.filter(rows, keep=tmp_path / "b.parquet", drop=tmp_path / "none.parquet")
    last = pyarrow.parquet.read_table(tmp_path / "b.parquet").to_pylist()[-1]
    assert (last["x"], last["late"]) == (1, [True])
    assert pyarrow.parquet.read_table(tmp_path / "none.parquet").num_rows == 0
    with pytest.raises(misstep.InputError, match=r"Write \.jsonl instead"):
        misstep.filter([*rows, {"solution": "a", "x": ["one"]}], keep=tmp_path / "c.parquet")


@pytest.mark.parametrize(
    "arguments",
    [
        "in.jsonl --keep ./in.jsonl",
        "in.jsonl --drop link.jsonl",
        ". --keep new.jsonl",
        "in.jsonl --keep run/verdicts.jsonl --out run",
        "in.jsonl --keep a.jsonl --drop a.jsonl",
        "in.jsonl --keep a.csv",
        "in.jsonl",
    ],
)
def test_the_input_is_never_overwritten(source, tmp_path, arguments):
    (tmp_path / "link.jsonl").symlink_to(source)
    assert cli("filter", *arguments.split()).exit_code == 2
    assert (read_lines(source), len(list(tmp_path.iterdir()))) == (ROWS, 2)


def test_a_stopped_run_leaves_no_file_and_resumes(tmp_path):
    class Stopping(Spelled):
        def verify(self, solutions):
            if self.seen:
                raise KeyboardInterrupt
            return super().verify(solutions)

    rows = [{"problem": str(n), "steps": [str(n % 2)]} for n in range(100)]
    options = {"keep": tmp_path / "keep.parquet", "drop": tmp_path / "drop.jsonl"}
    for out in (None, tmp_path / "run"):
        with pytest.raises(KeyboardInterrupt):
            misstep.filter(rows, Stopping(), out=out, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    again = Spelled()
    assert misstep.filter(rows, again, out=tmp_path / "run", **options).kept == 50
    assert again.seen == list(range(64, 100))


def test_a_row_of_the_wrong_type_is_dropped_and_spoils_no_column(tmp_path):
    rows = misstep.read_solutions([ROWS[0], {**ROWS[0], "problem": 5}, ROWS[2]], skip_bad=True)
    assert misstep.filter(rows, drop=tmp_path / "a.parquet", allow_unjudged=True).kept == 1
    bad, wrong = pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist()
    assert (json.loads(bad["misstep"]["raw"])["problem"], wrong["mine"]) == (5, ROWS[2]["mine"])


def test_a_pair_is_judged_by_its_chosen_side(tmp_path):
    rows = [{"prompt": "p", "chosen": a, "rejected": b} for a, b in ("10", "01")]
    verifier, keep = Spelled(), tmp_path / "keep.jsonl"
    assert misstep.filter(rows, verifier, keep=keep).reasons == {"flagged": 1}
    assert (verifier.seen, read_lines(keep)[0]["chosen"]) == (["0/0", "1/0"], "1")


def test_cells_come_out_as_they_went_in(tmp_path):
    content = b',problem,solution,note,code\r\n7,p,1 + 1 = 2,  two,"  a\r\n  b\n"\r\n'
    (tmp_path / "in.csv").write_bytes(content)
    misstep.filter(tmp_path / "in.csv", keep=tmp_path / "keep.jsonl")
    [row] = read_lines(tmp_path / "keep.jsonl")
    assert (row["Unnamed: 0"], row["note"], row["code"]) == ("7", "  two", "  a\r\n  b\n")


class Meddling(Spelled):
    def __init__(self, meddle):
        super().__init__()
        self.meddle = meddle

    def verify(self, solutions):
        self.meddle()
        return super().verify(solutions)


def test_the_input_may_grow_but_not_change(tmp_path):
    rows, source = [{"problem": "p", "steps": [score]} for score in "110"], tmp_path / "in.jsonl"
    write_lines(source, rows[:2])
    growing = Meddling(lambda: write_lines(source, rows))
    with pytest.warns(match="Only its first 2 rows"):
        counts = misstep.filter(source, growing, keep=tmp_path / "a.jsonl", out=tmp_path / "a")
    assert (counts.kept, counts.dropped) == (2, 0)
    changing = Meddling(lambda: write_lines(source, rows[::-1]))
    with pytest.raises(misstep.InputError, match="has changed"):
        misstep.filter(source, changing, keep=tmp_path / "b.jsonl", out=tmp_path / "b")
    assert not (tmp_path / "b.jsonl").exists()


def test_a_second_filter_leaves_the_firsts_file_whole(tmp_path):
    rows = [{"problem": "p", "steps": ["1"]}] * 3
    options = {"keep": tmp_path / "keep.jsonl", "out": tmp_path / "run"}

    def second():
        with pytest.raises(misstep.RunError, match="Another misstep"):
            misstep.filter(rows, Spelled(), **options)

    misstep.filter(rows, Meddling(second), **options)
    assert len(read_lines(options["keep"])) == 3


def test_a_comma_and_a_space_in_one_cell_change_no_other(tmp_path):
    table = tmp_path / "a.csv"
    table.write_text('problem,solution,note\np,"Take 1, 2, ",x\np,1 + 1 = 2,  indented\n')
    misstep.filter(table, keep=tmp_path / "keep.jsonl")
    assert read_lines(tmp_path / "keep.jsonl")[-1]["note"] == "  indented"
