import json
import random
import shutil

import pytest
from stand_in import failure, serving
from support import cli

import misstep
from misstep.diagnosis import cards, doctor

KEY = "sk-secret-0123456789"


@pytest.fixture
def without_the_engine(monkeypatch):
    monkeypatch.setattr(doctor, "has", lambda extra: False)


def outcomes(found):
    return {check.name: check.ok for check in found.checks}


def test_this_machine():
    pytest.importorskip("torch")
    result = cli("doctor", "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 0
    assert {check["name"]: check["ok"] for check in found["checks"]}["engine in float32"] is True
    assert found["installed"]["misstep"] == misstep.__version__


def server(*, context=None, refuses=False, logprobs=True, samples=True, reasons=False):
    def answer(path, body):
        words = len(body["messages"][-1]["content"].split())
        if refuses and words > context:
            return failure(400, "This model's maximum context length is exceeded")
        if reasons and body.get("max_tokens", body.get("max_completion_tokens")) < 100:
            return failure(400, "Could not finish the message because max_tokens was reached")
        text = f"{random.random() * samples * body['temperature']} \\boxed{{-1}}"
        rivals = [{"token": word, "logprob": -1} for word in ("Yes", "No")]
        listed = {"content": [{"token": "Yes", "logprob": -1, "top_logprobs": rivals}]}
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        choice["logprobs"] = listed if logprobs and body.get("logprobs") else None
        usage = {"prompt_tokens": min(words, context or words), "completion_tokens": 1}
        return {"choices": [choice], "usage": usage}

    return answer


@pytest.mark.parametrize(
    ("behaviour", "options", "failed", "notes"),
    [
        ({}, {}, [], []),
        ({"context": 2048}, {}, ["context"], []),
        ({"context": 2048, "refuses": True}, {}, [], ["context"]),
        ({"reasons": True}, {}, [], ["log-probabilities"]),
        ({"samples": False}, {}, ["sampling"], []),
        ({"logprobs": False}, {}, [], ["log-probabilities"]),
        ({"logprobs": False}, {"protocol": "logprobs"}, ["log-probabilities", "verdicts"], []),
    ],
)
def test_a_servers_faults(without_the_engine, behaviour, options, failed, notes):
    with serving(server(**behaviour)) as served:
        found = misstep.doctor(f"openai:m@{served.url}", **options)
    assert [name for name, ok in outcomes(found).items() if not ok] == failed
    assert [note.partition(":")[0] for note in found.notes] == ["engine", *notes]
    assert {"key", "sampling", "verdicts"} <= outcomes(found).keys()


def test_a_refused_key_fails_and_is_not_printed(without_the_engine, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with serving(lambda *_: failure(401, f"Incorrect API key: {KEY}")) as served:
        body = json.dumps({"api_key": f"other-{KEY}"})
        flags = ["--api-key-env", "MY_KEY", "--extra-body", body]
        result = cli("doctor", "-m", f"openai:m@{served.url}/v1/other-{KEY[::-1]}", *flags)
    assert (result.exit_code, len(served.requests)) == (1, 1)
    assert "FAILED  key: " in result.stdout
    assert KEY not in result.output
    assert KEY[::-1] not in result.output


def test_what_does_not_load_is_a_failed_check(without_the_engine):
    assert outcomes(misstep.doctor("symbolc")) == {
        "checker": True,
        "answers": True,
        "loading": False,
    }
    assert cli("doctor", "--votes", "3").exit_code == 2


@pytest.mark.slow
@pytest.mark.parametrize("shift", [0, 0.2])
def test_a_published_prm_against_its_cards_example(
    without_the_engine, tiny, tmp_path, monkeypatch, shift
):
    model, name = tiny("qwen-prm"), "qwen2.5-math-prm-7b"
    folder = shutil.copytree(model.folder, tmp_path / name.upper())
    steps = ["So x = 2.", "y = \\boxed{3}.", "It is fine.", "So."]
    published = [score + shift for score in model.reference("What is it?", steps)]
    monkeypatch.setitem(cards._CARDS, name, cards._CARDS[name]._replace(scores=published))
    assert "README.md is missing" in misstep.doctor(folder).notes[-1]
    code = (
        f"raise SystemExit\nm = load()\ndata = { ({'query': 'What is it?', 'response': steps})!r}"
    )
    (folder / "README.md").write_text(f"# Card\n\n```python\n{code}\n```\n")
    found = outcomes(misstep.doctor(folder))
    assert (found["engine"], found["model card"]) == (True, not shift)
