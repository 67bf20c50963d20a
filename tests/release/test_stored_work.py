"""What a release stored still opens, resumes without asking a model, and gives its old result."""

import json
import shutil
from pathlib import Path

import pytest
from released_commands import FOLDERS, READERS, TRAINING, arguments, model
from stand_in import serving
from support import Wrapping, cli, parse_lines, read_lines

import misstep

RELEASE = Path(__file__).parent / "0.1.0"
PRINTED = json.loads((RELEASE / "printed.json").read_text())
WITH_REPLIES = sorted(path.parent.name for path in RELEASE.glob("runs/*/replies.jsonl"))
WITH_VERDICTS = sorted(path.parent.name for path in RELEASE.glob("runs/*/verdicts.jsonl"))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A model that notes its requests. The working folder is a copy of what was stored."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "release"))
    with serving(model) as server:
        yield server


class WeightsLoadedError(Exception):
    pass


@pytest.fixture
def no_weights(monkeypatch):
    def refuse(*arguments):
        raise WeightsLoadedError

    monkeypatch.setattr("misstep.prm.backends.torch.loading.Loader.engine", refuse)
    monkeypatch.setattr("misstep.training.model.Trainee.__init__", refuse)


def assert_kept(new, old):
    """Later releases may add keys and reword remarks, and must change nothing else."""
    if isinstance(old, dict):
        for key in old.keys() - {"notes", "warnings"}:
            assert_kept(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_kept(*pair)
    elif isinstance(old, str) and "|version:" in old:
        assert new.replace(misstep.__version__, RELEASE.name) == old
    else:
        assert new == (pytest.approx(old, abs=1e-5) if isinstance(old, float) else old)


def assert_prints_the_same(name, command, server, folder=None):
    result = cli(*arguments(command, server.url, folder))
    assert result.exit_code == 0, result.stderr
    assert_kept(parse_lines(result.stdout), PRINTED[name])


def test_the_old_checkers_folder_is_not_resumed_with_other_rules(server):
    result = cli(*arguments(FOLDERS["check"], server.url, "check"))
    assert result.exit_code == 2
    assert "rules have changed" in " ".join(result.stderr.split())
    assert_kept(read_lines(Path("runs/check/verdicts.jsonl")), PRINTED["check"])


@pytest.mark.parametrize("name", [name for name in FOLDERS if name != "check"])
def test_a_finished_folder_resumes(name, server, no_weights):
    assert_prints_the_same(name, FOLDERS[name], server, name)
    assert server.requests == []
    for stored in (RELEASE / "runs" / name).glob("*.jsonl"):
        assert_kept(read_lines(Path("runs", name, stored.name)), read_lines(stored))


@pytest.mark.parametrize("name", WITH_REPLIES)
def test_a_folder_that_has_only_its_replies_resumes(name, server):
    for made in ("verdicts.jsonl", "figures.json", "labels.jsonl", "pool.jsonl"):
        Path("runs", name, made).unlink(missing_ok=True)
    assert_prints_the_same(name, FOLDERS[name], server, name)
    assert server.requests == []


@pytest.mark.parametrize(
    ("made", "command", "folder"),
    [
        ("runs/check-prm/verdicts.jsonl", FOLDERS["check-prm"], "check-prm"),
        ("prm/training.json", TRAINING, None),
    ],
)
def test_the_guard_notices_unfinished_work_loading_weights(
    made, command, folder, server, no_weights
):
    Path(made).unlink()
    with pytest.raises(WeightsLoadedError):
        cli(*arguments(command, server.url, folder))


def test_half_of_a_prms_run_resumes(server):
    verdicts = Path("runs/check-prm/verdicts.jsonl")
    verdicts.write_text("".join(verdicts.read_text().splitlines(keepends=True)[:2]))
    assert_prints_the_same("check-prm", FOLDERS["check-prm"], server, "check-prm")


def test_the_folder_of_a_users_wrapper_resumes(server):
    wrapper = Wrapping(misstep.load(f"openai:critic@{server.url}"))
    results = misstep.check_many("inputs/solutions.jsonl", wrapper, out="runs/wrapper")
    assert [verdict.first_error for _, verdict in results] == [1, -1, -1, -1]
    assert server.requests == []


@pytest.mark.filterwarnings("ignore:.*begun by an earlier release")
def test_a_programs_own_traces_resume_with_the_stored_steps(server):
    row = read_lines(Path("inputs/traces.jsonl"))[0]
    stored = read_lines(Path("runs/check-traces/solutions.jsonl"))
    solutions = [misstep.Solution.from_text(row["problem"], row["solution"], row["id"])]
    solutions += [misstep.Solution(**entries) for entries in stored[1:]]
    for given in (solutions, misstep.read_solutions("inputs/traces.jsonl")):
        results = misstep.check_many(given, f"openai:critic@{server.url}", out="runs/check-traces")
        assert [solution.to_dict() for solution, _ in results] == stored
    assert server.requests == []


def test_finished_training_resumes(server, no_weights):
    assert_prints_the_same("train", TRAINING, server)


@pytest.mark.parametrize("name", READERS)
def test_stored_work_is_read(name, server):
    assert_prints_the_same(name, READERS[name], server)


def test_every_folder_of_verdicts_is_reported(server):
    page = misstep.report([f"runs/{name}" for name in WITH_VERDICTS], "report.html").read_text()
    for name in WITH_VERDICTS:
        assert json.loads(Path("runs", name, "run.json").read_text())["data"] in page
