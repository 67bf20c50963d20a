import inspect

import numpy as np
import pytest
from released_interface import flags
from stand_in import said, serving

import misstep


@pytest.mark.parametrize(
    ("call", "nearest"),
    [
        (lambda: misstep.train("labels", "base", "out", lr=1), "learning_rate"),
        (lambda: misstep.train("labels", "base", "out", epoch=1), "epochs"),
        (lambda: misstep.sample("gsm8k", "openai:m", baseurl="x"), "base_url"),
        (lambda: misstep.split("a", solution_feild="x"), "solution_field"),
        (lambda: misstep.evaluate("prmbench", thresold=1), "threshold"),
        (lambda: misstep.load("openai:m", vote=8), "votes"),
        (lambda: misstep.Reward(agregate="min"), "aggregate"),
    ],
)
def test_an_unknown_option_names_the_nearest(call, nearest):
    with pytest.raises(misstep.InputError, match=f"Did you mean {nearest}"):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: misstep.load("org/prm", stop_at_error="no"),
            "stop_at_error must be true or false",
        ),
        (lambda: misstep.load("genprm:m@http://127.0.0.1:1", stop_at_error="no"), "true or false"),
        (lambda: misstep.load("openai:m@http://127.0.0.1:1", votes="8"), "votes must be a whole"),
        (lambda: misstep.load("openai:m@http://127.0.0.1:1", votes=2.5), "votes must be a whole"),
        (lambda: misstep.load("openai:m@http://127.0.0.1:1", votes=True), "votes must be a whole"),
        (
            lambda: misstep.load("openai:m@http://127.0.0.1:1", votes=0),
            "`votes` must be at least 1",
        ),
        (lambda: misstep.load(threshold=True), "must be a finite number"),
        (lambda: misstep.evaluate("prmbench", limit=1.5), "limit must be a whole number"),
        (lambda: misstep.load(workers="2"), "workers must be a whole number"),
        (lambda: misstep.read_solutions([], skip_bad="false"), "skip_bad must be true or false"),
        (lambda: misstep.filter([], keep="a.jsonl", allow_flagged="no"), "must be true or false"),
        (lambda: misstep.evaluate("prmbench", tune_threshold="no"), "must be true or false"),
        (lambda: misstep.train("labels", "base", "out", soft="no"), "must be true or false"),
    ],
)
def test_a_value_of_another_type_is_refused(call, message):
    with pytest.raises(misstep.InputError, match=message):
        call()


def test_numbers_of_other_libraries_and_whole_floats_are_taken():
    with serving(lambda _, body: said(*[r"\boxed{-1}"] * body["n"])) as server:
        critic = misstep.load(f"openai:m@{server.url}", votes=np.int64(2), max_tokens=1e3)
        critic.verify([misstep.Solution("p", ["a"])])
    assert [(body["n"], repr(body["max_tokens"])) for body in server.requests] == [(2, "1000")]


@pytest.mark.parametrize("command", ["filter", "sample", "train", "label rollouts"])
def test_each_keyword_has_its_flag(command):
    keywords = inspect.signature(getattr(misstep, command.replace(" ", "_"))).parameters.values()
    wanted = {p.name for p in keywords if p.kind == p.KEYWORD_ONLY} - {"progress", "api_key"}
    own = (flag for flag in flags() if flag.startswith(f"misstep {command} -"))
    assert wanted <= {flag.split()[-1].lstrip("-").replace("-", "_") for flag in own}
