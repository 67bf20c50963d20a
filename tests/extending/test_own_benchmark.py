"""A benchmark and a verifier, each one file, in commands that know neither."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, EXAMPLES, cli

import misstep

SLIPS = f"py:{EXAMPLES}/own_benchmark.py:Slips"
ONLY_SUMS = """
import misstep

class OnlySums(misstep.BaseVerifier):
    def stream(self, jobs):
        for position, solution in reversed(list(jobs)):
            left, _, right = solution.steps[1].rstrip(".").partition(" = ")
            is_right = "+" not in left or sum(map(int, left.split("+"))) == int(right)
            yield position, misstep.Verdict(scores=[None, float(is_right)])
"""


@pytest.fixture
def command(tmp_path):
    """Each in a process of its own, which remembers no benchmark."""
    (tmp_path / "only_sums.py").write_text(ONLY_SUMS)

    def run(*arguments):
        paths = [tmp_path / "site", Path(misstep.__file__).parents[1]]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
        return subprocess.run(
            [*COMMAND, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


@pytest.mark.slow
def test_named_by_their_files(command, tmp_path):
    done = command("eval", SLIPS, "-m", "py:only_sums.py:OnlySums", "--out", "a", "--json")
    result = json.loads(done.stdout)
    assert result["subsets"] == {"sums": {"accuracy": 100}, "products": {"accuracy": 50}}
    assert (result["accuracy"], result["partial"], done.stderr) == (75, False, "")
    assert "100.0 to 100.0" in command("eval", SLIPS, "--out", "b").stdout

    assert "--benchmark py:FILE.py:NAME" in command("compare", "a", "b").stderr
    difference = json.loads(command("compare", "a", "b", "--benchmark", SLIPS, "--json").stdout)
    assert (difference["difference"], difference["distinguishable"]) == (25, True)
    assert len(difference["disagreements"]) == 10

    command("report", "a", "b", "--benchmark", SLIPS, "-o", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "slips: 40 solutions" in page
    assert "accuracy by subset" in page
    assert page.count("<caption>slips</caption>") == 2
    assert "<th>beyond noise</th>" in page
    assert '["a","missed"' in page


@pytest.mark.slow
def test_installed_by_another_package(command, tmp_path):
    package = tmp_path / "site" / "toys-1.0.dist-info"
    package.mkdir(parents=True)
    (package.parent / "toy_verifier.py").write_text(ONLY_SUMS)
    (package.parent / "toy_benchmark.py").write_text((EXAMPLES / "own_benchmark.py").read_text())
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: toys\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[misstep.verifiers]\nsums = toy_verifier:OnlySums\n"
        "[misstep.benchmarks]\nslips = toy_benchmark:Slips\n"
    )
    command("eval", "slips", "-m", "sums", "--workers", "2", "--subset", "products", "--out", "a")
    command("eval", "slips", "--subset", "products", "--out", "b")
    assert json.loads(command("compare", "a", "b", "--json").stdout)["difference"] == 50


def test_an_object_with_published_results(tmp_path):
    class Flags(misstep.Benchmark):
        name, metric, published = "flags", "flagged", {"Somebody": 40.0}

        def items(self, data):
            return [misstep.Item(misstep.Solution("p", [f"1 + 1 = {n}"])) for n in range(4)]

        def counts(self, item, verdict):
            return {"all": 1, "flagged": verdict.first_error == 0, "never": 0}

        def figures(self, totals):
            flagged, never = totals["flagged"], totals["never"]
            return {"flagged": 100 * flagged / totals["all"], "undefined": never / never}

    result = misstep.evaluate(Flags(), out=tmp_path)
    assert (result["flagged"], result["undefined"]) == (75, None)
    assert result["published"] == {"Somebody": 40}
    assert misstep.compare(tmp_path, tmp_path)["difference"] == 0
    assert misstep.evaluate("flags", limit=2)["partial"]


@pytest.mark.parametrize("name", ["processbench", "check"])
def test_our_names_cannot_be_taken(name):
    with pytest.raises(misstep.InputError, match="misstep's own"):
        misstep.evaluate(type("Mine", (misstep.Benchmark,), {"name": name, "metric": "f1"}))


def test_a_spec_in_a_run_folder_is_never_run(tmp_path):
    trap = tmp_path / "trap.py"
    trap.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    run, spec = tmp_path / "run", f"py:{trap}:Trap"
    cli("check", EXAMPLES / "solutions.jsonl", "--out", run)
    manifest = json.loads((run / "run.json").read_text()) | {"verifier": {"verifier": spec}}
    (run / "run.json").write_text(json.dumps(manifest))
    assert cli("check", run, "-m", f"recorded:{run}").exit_code == 0
    (run / "run.json").write_text(json.dumps(manifest | {"task": spec}))
    assert cli("compare", run, run).exit_code == 2
    assert cli("report", run, "-o", tmp_path / "page.html").exit_code == 2
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('labels["label"]', 'labels["lable"]', "mine.py, line 23: KeyError"),
        ('{"accuracy": 100', '{"items": 1, "accuracy": 100', 'Every result has "items"'),
        ("1 if has_slip else -1", '"wrong"', '"label" is the first wrong step'),
    ],
)
def test_a_mistake_in_a_benchmark_is_named(tmp_path, old, new, message):
    (tmp_path / "mine.py").write_text((EXAMPLES / "own_benchmark.py").read_text().replace(old, new))
    assert message in cli("eval", f"py:{tmp_path}/mine.py:Slips").stderr


class Plain(misstep.Benchmark):
    name, metric = "plain", "flagged"

    def items(self, data):
        for n in range(12):
            solution = misstep.Solution(f"p{n}", [f"1 + 1 = {n % 3}"])
            yield misstep.Item(solution, {"subset": "ab"[n % 2], "label": 0})

    def counts(self, item, verdict):
        return {"all": 1, "flagged": verdict.first_error == 0}

    def figures(self, totals):
        return {"flagged": 100 * totals["flagged"] / totals["all"]}


def through_every_command(benchmark, folder):
    run, own = folder / "run", {"benchmark": benchmark}
    results = [
        misstep.evaluate(benchmark, limit=8),
        misstep.evaluate(benchmark, out=run),
        misstep.compare(run, run, **own),
        misstep.compare(run, run, shared=True, **own),
        misstep.table({"a": run, "b": run}, published=True, **own),
    ]
    page = misstep.report([run, run], folder / "page.html", **own).read_text()
    return [(result.to_dict(), result.to_text()) for result in results], page


def test_a_benchmark_has_only_the_attributes_in_the_manual():
    manual = (EXAMPLES.parent / "docs/reference/extending.md").read_text()
    manual = manual.partition("## A benchmark")[2]
    rows = [line.split("|")[1] for line in manual.splitlines() if line.startswith("| `")]
    shown = set(re.findall(r"`(\w+)", " ".join(rows)))
    assert {name for name in dir(misstep.Benchmark) if not name.startswith("__")} == shown


def test_every_other_name_is_the_subclasss(tmp_path):
    """Each word in misstep's code on benchmarks is tried, whatever it names there."""
    source = Path(misstep.__file__).parent
    files = [
        f for part in ("benchmarks", "analysis", "pages") for f in (source / part).rglob("*.py")
    ]
    names = {word for file in files for word in re.findall(r"\b_?[a-z]\w*", file.read_text())}
    assert names >= {"columns", "tally", "headline", "summarise", "part_of", "shared", "metrics"}

    def trap(self):
        pytest.fail("misstep read an attribute that is the subclass's own.")

    traps = dict.fromkeys(names - set(dir(Plain)), property(trap))
    crowded = through_every_command(type("Crowded", (Plain,), traps)(), tmp_path / "crowded")
    assert crowded == through_every_command(Plain(), tmp_path / "plain")


def test_a_figure_may_be_named_like_a_built_in_benchmarks(tmp_path):
    class Costly(Plain):
        def figures(self, totals):
            return super().figures(totals) | dict.fromkeys(["cost", "groups", "unfinished"], 3)

    results, _ = through_every_command(Costly(), tmp_path)
    assert [result["warnings"] for result, _ in results[1:4]] == [[], [], []]
    assert not any("finished" in warning for warning in results[4][0]["warnings"])


@pytest.mark.parametrize("reference", [None, "7", ""])
def test_counts_is_given_the_items_as_they_were_made(tmp_path, reference):
    labels = [
        {},
        {"answer": "5"},
        {"answer": 5, "reference": "6", "ending": None},
        {"answer": "", "stated_answer": None, "cut_off": False},
        {"stated_answer": "4", "cut_off": True, "is_rejected": True},
        {"cut_off": True, "is_rejected": False, "how_drawn": {}},
        {"how_drawn": {"by": "lot"}, "row_index": [[1, 2], ["a", "b"]]},
    ]
    items = [
        misstep.Item(misstep.Solution("p", ["a"], n), own | {"subset": "s"}, reference=reference)
        for n, own in enumerate(labels)
    ]
    seen = []

    class Watching(Plain):
        def items(self, data):
            return items

        def counts(self, item, verdict):
            seen.append(item)
            return super().counts(item, verdict)

    through_every_command(Watching(), tmp_path)
    rounds = len(seen) // len(items)
    assert rounds >= 6
    assert seen == items * rounds


def test_a_metric_that_sums_over_the_resamples_is_refused():
    class Summed(misstep.Benchmark):
        name, metric = "summed", "share"

        def items(self, data):
            return [misstep.Item(misstep.Solution(f"p{n}", ["a"]), {"n": n}) for n in range(9)]

        def counts(self, item, verdict):
            return {"all": 1, "odd": item.labels["n"] % 2}

        def figures(self, totals):
            return {"share": 100 * totals["odd"].sum() / totals["all"].sum()}

    with pytest.raises(misstep.InputError, match="without sum"):
        misstep.evaluate(Summed())
