"""py: and TOML specs."""

import json
import shutil
import subprocess

import pytest
from stand_in import said, serving
from support import COMMAND, EXAMPLES, cli, parse_lines, write_lines

import misstep
from misstep import InputError
from misstep.support.jsonl import digest

SHORT = """
import misstep

class Short:
    def __init__(self, most: int = 3):
        self.most = most

    def verify(self, solutions):
        return [misstep.Verdict(scores=[self.most / len(s.steps[0]) / 2]) for s in solutions]

short = Short(5)

def broken():
    return 1 / 0
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder is another than the one with the verifier's files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "code")
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "short_steps.py").write_text(SHORT)
    write_lines(tmp_path / "in.jsonl", [{"steps": [step]} for step in ("ab", "abcd", "abcdef")])
    return tmp_path / "code"


def first_errors(*arguments):
    result = cli("check", "in.jsonl", "--json", *arguments)
    return [verdict["first_error"] for verdict in parse_lines(result.stdout)] or result.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_a_class_an_object_and_a_toml_file(folder, workers):
    (folder / "saved.toml").write_text('model = "py:short_steps.py:Short"\nmost = 7\n')
    more = ["--workers", workers]
    assert first_errors("-m", "py:code/short_steps.py:Short", *more) == [-1, 0, 0]
    assert first_errors("-m", "py:short_steps:short", *more) == [-1, -1, 0]
    assert first_errors("-m", "code/saved.toml", *more) == [-1, -1, -1]


def test_flags_replace_a_files_options_and_files_may_name_files(folder):
    (folder / "inner.toml").write_text('model = "py:short_steps.py:Short"\nthreshold = 0.3\n')
    (folder / "outer.toml").write_text('\ufeffmodel = "inner.toml"\n')
    assert first_errors("-m", "code/outer.toml") == [-1, -1, 0]
    assert first_errors("-m", "code/outer.toml", "--threshold", 0.9) == [0, 0, 0]


def test_paths_are_relative_to_the_file(folder, tiny):
    shutil.copytree(tiny("qwen-prm").folder, folder / "prm")
    (folder / "prm.toml").write_text('model = "prm"\nbatch-tokens = 64\n')
    expected = tiny("qwen-prm").reference("p", ["a"])
    assert misstep.check("p", ["a"], "code/prm.toml").scores == pytest.approx(expected, abs=1e-4)
    (folder / "prompt.txt").write_text("{problem} {tagged_response}")
    (folder / "a.toml").write_text('model = "openai:m@http://127.0.0.1:1"\nprompt = "prompt.txt"')
    assert misstep.load("code/a.toml").identity()["prompt"].startswith("file#")
    write_lines(folder / "old.jsonl", [{"id": n, "prediction": 0} for n in range(3)])
    (folder / "b.toml").write_text('model = "recorded:old.jsonl"')
    assert first_errors("-m", "code/b.toml") == [0, 0, 0]


def test_an_edited_file_or_another_option_is_another_verifier(folder):
    spec = "py:code/short_steps.py:Short"
    assert first_errors("-m", spec, "--out", "run") == [-1, 0, 0]
    with pytest.raises(misstep.RunError, match="options most=4"):
        misstep.check_many("in.jsonl", misstep.load(spec, most=4), out="run")
    (folder / "short_steps.py").write_text(SHORT.replace("= 3", "= 4"))
    assert "holds a run with verifier Short#" in first_errors("-m", spec, "--out", "run")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("py:code/short_steps.py", "must be py:FILE.py:NAME"),
        ("py:code/none.py:A", "no such file"),
        ("py:no_such_module:A", "No module named"),
        ("py:code/short_steps.py:Shrot", "Did you mean Short"),
        ("py:code/short_steps.py:broken", "short_steps.py, line 14: ZeroDivisionError"),
        ("py:code/short_steps.py:misstep", "has no verify method"),
        ("code/short_steps.py:Short", "Did you mean py:code"),
        ("symbolik", "Did you mean symbolic"),
        ("none.toml", "No such file"),
    ],
)
def test_a_bad_spec_is_explained(folder, spec, message):
    assert message in first_errors("-m", spec)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("model = symbolic", "not valid TOML"),
        ("threshold = 0.5", "needs a line such as model"),
        ('model = "a.toml"', "names itself"),
        ('model = "symbolic"\nthreshhold = 0.5', "Did you mean threshold"),
        ('model = "openai:m"\nvotes = "8"', "votes must be a whole number"),
    ],
)
def test_a_bad_toml_file_is_named(folder, content, message):
    (folder / "a.toml").write_text(content)
    with pytest.raises(InputError, match=f"a.toml.*{message}"):
        misstep.load("code/a.toml")


def test_a_spec_in_a_checkpoint_is_never_run(folder, tiny):
    (folder / "trap.py").write_text("raise SystemExit('ran')")
    prm = shutil.copytree(tiny("qwen-prm").folder, folder / "prm.toml")
    (prm / "misstep.toml").write_text('model = "py:../trap.py:Trap"')
    config = json.loads((prm / "config.json").read_text())
    config["misstep"] = {"format": 1, "family": "py:code/trap.py:Trap"}
    (prm / "config.json").write_text(json.dumps(config))
    assert misstep.check("p", ["a"], prm).judged


def test_a_second_model_is_refused():
    result = cli("check", EXAMPLES / "solutions.jsonl", "-m", "openai:a", "-m", "symbolic")
    assert (result.exit_code, "Add --combine" in result.stderr) == (2, True)


NEIGHBOURLY = """import misstep
{top}
class V:
    def verify(self, solutions):
        {late}
        return [misstep.Verdict(scores=[helpers.SCORE] * len(s.steps)) for s in solutions]
"""


def neighbourly(folder, score, *, late=False):
    folder.mkdir(exist_ok=True)
    (folder / "constants.py").write_text(f"SCORE = {score}")
    (folder / "helpers.py").write_text("from constants import SCORE")
    places = {"top": "", "late": ""} | {"late" if late else "top": "import helpers"}
    (folder / "v.py").write_text(NEIGHBOURLY.format(**places))
    return f"py:{folder / 'v.py'}:V"


def test_each_verifier_has_its_own_neighbours(tmp_path):
    both = [misstep.load(neighbourly(tmp_path / str(n), n)) for n in (0.25, 0.75)]
    assert [misstep.check("p", ["a"], each).scores for each in both] == [[0.25], [0.75]]


def test_workers_keep_neighbours_apart(tmp_path):
    specs = [neighbourly(tmp_path / str(n), n) for n in (0.25, 0.75)]
    verifier = misstep.combine(specs, "mean", workers=2)
    assert misstep.check("p", ["a"], verifier).scores == [0.5]


def test_a_packages_relative_imports_are_part_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (package := tmp_path / "own_package").mkdir()
    (package / "v.py").write_text(NEIGHBOURLY.format(top="from . import helpers", late=""))
    names = set()
    for score in (0.25, 0.125):
        (package / "helpers.py").write_text(f"SCORE = {score}")
        verifier = misstep.load("py:own_package.v:V")
        assert misstep.check("p", ["a"], verifier).scores == [score]
        names.add(verifier.signature)
    assert len(names) == 2


def test_an_edited_neighbour_is_another_verifier(tmp_path):
    rows, run = [{"problem": "p", "steps": ["a"]}], tmp_path / "run"
    misstep.check_many(rows, neighbourly(tmp_path / "a", 0.25), out=run)
    edited = neighbourly(tmp_path / "a", 0.125)
    assert misstep.check("p", ["a"], edited).scores == [0.125]
    with pytest.raises(misstep.RunError, match="holds a run with verifier V#"):
        misstep.check_many(rows, edited, out=run)


def test_neighbours_that_cannot_be_kept_apart_are_refused(tmp_path):
    specs = [neighbourly(tmp_path / str(n), n, late=True) for n in (0.25, 0.75)]
    models = ["-m", specs[0], "-m", specs[1], "--combine", "min"]
    done = subprocess.run(
        [*COMMAND, "check", "--text", "a", *models], capture_output=True, text=True
    )
    assert (done.returncode, 'each have a module "helpers"' in " ".join(done.stderr.split())) == (
        2,
        True,
    )


def test_a_class_gets_its_threshold_and_its_secrets_stay_secret(folder):
    (folder / "short_steps.py").write_text(
        SHORT.replace("most: int = 3", "threshold, hf_token=None, words=None").replace(
            "= most", "= threshold"
        )
    )
    (folder / "words.txt").touch()
    options = 'threshold = 5\nhf_token = "SECRET"\nwords = "words.txt"'
    (folder / "a.toml").write_text(f'model = "py:short_steps.py:Short"\n{options}')
    assert first_errors("-m", "code/a.toml") == [-1, -1, 0]
    hashed = digest([str(folder / "words.txt")])
    assert misstep.load("code/a.toml").identity()["options"] == f"threshold=5,words#{hashed[:4]}"


def test_a_saved_threshold_does_not_hinder_ranking(folder):
    (folder / "a.toml").write_text('model = "symbolic"\nthreshold = 0.62')
    pool = [{"problem": "p", "candidates": ["1 + 1 = 3", "1 + 1 = 2"]}]
    assert misstep.select(pool, "code/a.toml")[0].index == 1


def test_a_saved_language_model_samples_and_splits(folder):
    write_lines(folder / "in.jsonl", [{"problem": "p", "solution": "a"}])
    with serving(lambda *_: said("a")) as server:
        (folder / "a.toml").write_text(f'model = "openai:m@{server.url}"\nmax_tokens = 9')
        assert misstep.sample("code/in.jsonl", "code/a.toml", n=1)[0]["candidates"] == ["a"]
        assert misstep.split("code/in.jsonl", "code/a.toml", max_tokens=7)[0]["split"] == "model"
    assert [body["max_tokens"] for body in server.requests] == [9, 7]
