"""No key goes to another server, and no secret into a file or a message."""

import json
import random
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from stand_in import failure, said, serving
from support import cli, labelled

import misstep
from misstep.verifiers.read_toml import config_of

OWN = """import misstep
class V(misstep.BaseVerifier):
    public_options = ["endpoint", "mode"]
    def __init__(self, **options):
        self.options = options
    def verify(self, solutions):
        score = 0.7 if "auth" in self.options else 0.1
        return [misstep.Verdict(scores=[0.9, score]) for _ in solutions]
"""
VARIABLES = (
    "OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID MISSTEP_API_KEY VLLM_API_KEY"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    labelled(tmp_path / "in.jsonl", [([1, 1], [-1, 1][n % 2]) for n in range(10)])
    Path("v.py").write_text(OWN)


def clean(*_):
    return said("\\boxed{-1}")


def toml(name, **options):
    Path(name).write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
    )
    return name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_planted_secrets_are_found_nowhere(seed, monkeypatch):
    draw, planted = random.Random(seed), []

    def secret():
        planted.append("".join(draw.choices("abcdefXYZ0123456789", k=draw.randint(12, 40))))
        return planted[-1]

    def name():
        return "".join(draw.choices("ghijklmnopqrstuvw", k=6))

    for variable in VARIABLES.split():
        monkeypatch.setenv(variable, secret())
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", f"X-Token: {secret()}\nAuthorization: Bearer {secret()}"
    )
    monkeypatch.setenv("MINE", secret())
    with serving(clean) as own, serving(clean) as other:
        url = f"http://{secret()}:{secret()}@127.0.0.1:1/v1?{name()}={secret()}"
        body = {name(): secret(), "headers": {name(): [f"Bearer {secret()}"]}, "stop": [url]}
        options = {name(): secret(), name(): [secret()], "url": url, "endpoint": url}
        critic = {"base_url": own.url, "api_key": secret(), "extra_body": json.dumps(body)}
        both = ["-m", f"openai:a@{own.url}", "-m", f"openai:b@{other.url}", "--combine", "min"]
        verifiers = [
            ["-m", toml("class.toml", model="py:v.py:V", **options)],
            ["-m", toml("critic.toml", model="openai:m", **critic)],
            ["-m", toml("theirs.toml", model=f"openai:m@{other.url}")],
            [
                "-m",
                f"openai:m@{own.url}",
                "--api-key-env",
                "MINE",
                "--extra-body",
                json.dumps(body),
            ],
            [*both, "--api-key-env", f"{own.url.removeprefix('http://')}=MINE"],
        ]
        printed = ""
        for n, flags in enumerate(verifiers):
            for command in (
                ["eval", "in.jsonl", *flags, "--out", f"out/{n}"],
                ["calibrate", f"out/{n}", "-o", f"out/{n}.toml"],
                ["label", "judge", "in.jsonl", *flags, "--out", f"out/labels-{n}"],
                ["report", f"out/{n}", "-o", f"out/{n}.html"],
            ):
                result = cli(*command)
                assert result.exit_code == 0, result.output
                printed += result.output
        printed += cli("sample", "in.jsonl", *verifiers[3], "-n", 1, "--out", "out/pool").output
        for spec in (url, f"openai:m@{url}", f"mistyped:{url}"):
            printed += cli("check", "in.jsonl", "-m", spec, "--votes", 2, "--out", "out/no").output
    stored = "".join(path.read_text() for path in Path("out").rglob("*") if path.is_file())
    sent = "".join(other.headers) + json.dumps(other.requests)
    assert len(own.keys) == 2 and other.requests
    assert [each for each in planted if each in "".join(printed.split()) + stored + sent] == []


def test_openais_key_goes_to_its_base_url_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    with serving(clean) as own, serving(lambda *_: failure(401, "who?")) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", own.url)
        assert misstep.check("p", ["a"], "openai:m").judged
        with pytest.raises(misstep.ServerError, match=r"No key was sent.*`api_key_env`"):
            misstep.check("p", ["a"], f"openai:m@{other.url}")
    assert (own.keys, other.keys) == ({"Bearer the-key"}, {"Bearer none"})


def test_a_server_that_only_a_file_names_gets_no_key(monkeypatch, tiny):
    monkeypatch.setenv("VLLM_API_KEY", "the-key")
    tokenizer = str(tiny("qwen-prm").folder)
    with serving(lambda *_: failure(401, "who?")) as server:
        file = toml("a.toml", model="vllm:m", base_url=server.url, tokenizer=tokenizer)
        for options, key in (
            ({}, "none"),
            ({"base_url": server.url}, "the-key"),
            ({"api_key_env": "VLLM_API_KEY"}, "the-key"),
        ):
            server.keys.clear()
            with pytest.raises(misstep.ServerError):
                misstep.check("p", ["a"], misstep.load(file, **options))
            assert server.keys == {f"Bearer {key}"}


def test_a_file_cannot_choose_or_redirect_a_key(monkeypatch):
    monkeypatch.setenv("MINE", "the-key")
    local = "http://127.0.0.1:1"
    toml("mine.toml", model="openai:m", base_url=local, api_key="the-key")
    for message, content in (
        ("cannot choose a key", {"model": f"openai:m@{local}", "api-key-env": "MINE"}),
        ("to another server", {"model": "mine.toml", "base_url": "http://127.0.0.1:2"}),
    ):
        with pytest.raises(misstep.InputError, match=message):
            misstep.load(toml("theirs.toml", **content))
    with pytest.raises(misstep.InputError, match="which key is whose"):
        misstep.combine(
            [f"openai:a@{local}", "openai:b@http://127.0.0.1:2"], "min", api_key_env="MINE"
        )
    with serving(clean) as other:
        borrowing = {"not_saved": "api_key", "not_saved_in": "mine.toml", "base_url": other.url}
        misstep.check("p", ["a"], toml("theirs.toml", model="openai:m", **borrowing))
    assert other.keys == {"Bearer none"}


def test_a_changed_key_resumes_and_a_changed_option_does_not():
    def run(**options):
        return cli(
            "eval", "in.jsonl", "-m", toml("a.toml", model="py:v.py:V", **options), "--out", "run"
        )

    usual = {"auth": "k3y-one", "mode": "Strict-1", "rubric": "Be very strict.", "judge": "m-4o"}
    assert run(**usual).exit_code == run(**usual | {"auth": "k3y-two"}).exit_code == 0
    assert run(**usual | {"mode": "Lax-2"}).exit_code == 2
    assert run(**usual | {"judge": "m-4o-mini"}).exit_code == 2
    assert run(**usual | {"rubric": "Be very lax."}).exit_code == 2
    with serving(clean) as server:
        for key in ("k3y-one", "k3y-two"):
            critic = misstep.load(f"openai:m@{server.url}", extra_body={"auth": key})
            misstep.evaluate("in.jsonl", critic, out="critic")
        assert len(server.requests) == 10
        first, second = (
            misstep.load(f"openai:m@{server.url}", extra_body={"lora_path": adapter})
            for adapter in ("adapter-A", "adapter-B")
        )
        misstep.evaluate("in.jsonl", first, out="adapter")
        with pytest.raises(misstep.RunError, match="extra-body"):
            misstep.evaluate("in.jsonl", second, out="adapter")


def test_each_member_of_a_calibrated_file_gets_its_own_texts():
    members = "".join(f'[[members]]\nmodel = "py:v.py:V"\njudge = "{name}"\n' for name in "ab")
    Path("mine.toml").write_text(f'combine = "mean"\n{members}')
    assert cli("calibrate", "in.jsonl", "-m", "mine.toml", "-o", "tuned.toml").exit_code == 0
    assert [each.options["judge"] for each in config_of("tuned.toml").members] == ["a", "b"]


def test_sample_takes_a_runs_verifier_and_prefers_the_named_key(monkeypatch):
    monkeypatch.setenv("MINE", "named")
    with serving(clean) as server:
        mine = toml("mine.toml", model=f"openai:m@{server.url}", api_key="in-file")
        misstep.evaluate("in.jsonl", mine, out="run")
        for options, key in (({}, "in-file"), ({"api_key_env": "MINE"}, "named")):
            server.keys.clear()
            misstep.sample([{"problem": "p"}], "run/verifier.toml", n=1, **options)
            assert server.keys == {f"Bearer {key}"}


def test_search_gives_a_served_verifier_its_key(tiny, monkeypatch):
    monkeypatch.setenv("MINE", "the-key")
    step = {"choices": [{"text": "So \\boxed{1}.", "finish_reason": "stop"}]}
    with serving(lambda *_: step) as policy, serving(clean) as critic:
        key = ["--api-key-env", f"{urlsplit(critic.url).netloc}=MINE"]
        models = ["--policy", f"openai:m@{policy.url}", "-m", f"openai:c@{critic.url}"]
        cli(
            "search",
            "in.jsonl",
            "--limit",
            "1",
            "--tokenizer",
            tiny("qwen-rm").folder,
            *models,
            *key,
        )
    assert (policy.keys, critic.keys) == ({"Bearer none"}, {"Bearer the-key"})


def test_a_calibrated_file_takes_its_secrets_from_the_users_own():
    toml("mine.toml", model="py:v.py:V", auth="k3y-one", mode="Strict-1")
    cli("eval", "in.jsonl", "-m", "mine.toml", "--out", "run")
    cli("calibrate", "run", "-o", "tuned.toml")
    tuned = tomllib.loads(Path("tuned.toml").read_text())
    assert (tuned["mode"], tuned["not_saved"], tuned["not_saved_in"]) == (
        "Strict-1",
        "auth",
        "./mine.toml",
    )
    assert misstep.check("p", ["a", "b"], "tuned.toml").scores == [0.9, 0.7]


def test_calibrating_in_place_keeps_keys_and_comments():
    content = '# Ours.\nmodel = "py:v.py:V"\nauth = "k3y-one"  # From the vault.\n'
    Path("mine.toml").write_text(content)
    Path("mine.toml").chmod(0o600)
    for _ in range(2):
        assert cli("calibrate", "in.jsonl", "-m", "mine.toml", "-o", "mine.toml").exit_code == 0
    written = Path("mine.toml").read_text()
    assert written.startswith(content) and "threshold" in tomllib.loads(written)
    assert Path("mine.toml").stat().st_mode & 0o777 == 0o600
    assert cli("calibrate", "in.jsonl", "-m", "symbolic", "-o", "mine.toml").exit_code == 2
    assert Path("mine.toml").read_text() == written


def test_a_key_never_rewrites_a_reply():
    with serving(lambda *_: said("We need not do anything.")) as server:
        [row] = misstep.sample(
            [{"problem": "p"}], f"openai:m@{server.url}", n=1, api_key="anything"
        )
    assert row["candidates"] == ["We need not do anything."]


def test_azures_working_route_is_named():
    with pytest.raises(misstep.InputError, match=r"http://127\.0\.0\.1/openai/v1"):
        misstep.load("openai:m", base_url="http://127.0.0.1/openai/deployments/m?api-version=1")
