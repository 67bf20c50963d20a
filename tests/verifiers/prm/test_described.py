import re
import shutil
import tomllib

import pytest
import torch
from support import EXAMPLES, cli

import misstep

PROBLEM, STEPS = "What is it?", ["So x = 2.", "y = 3.\nThe sum is fine", "\\[ 1 + 1 \\]"]
DESCRIPTIONS = {
    "math-shepherd": {
        "prompt": "{problem} ",
        "step": "Step {number}: {step}",
        "separator": " ки",
        "between": "\n",
        "good": " +",
        "bad": " -",
    },
    "qwen-prm": {
        "prompt": "<|im_start|>system\nPlease reason step by step, and put your final answer "
        "within \\boxed{}.<|im_end|>\n<|im_start|>user\n{problem}<|im_end|>\n"
        "<|im_start|>assistant\n",
        "separator": "<extra_0>",
        "head": ["score.0", "score.2"],
    },
    "skywork": {
        "prompt": "{problem}\n",
        "separator": "\n",
        "apart": True,
        "head": "v_head.summary",
        "outputs": 1,
    },
}


def scores(model, family, steps=STEPS):
    return misstep.check(PROBLEM, steps, misstep.load(model.folder, family=family)).scores


def in_the_manual(name):
    page = (EXAMPLES.parent / "docs/reference/prms.md").read_text()
    [text] = [block for block in re.findall(r"```toml\n(.*?)```", page, re.DOTALL) if name in block]
    return text


@pytest.mark.parametrize("family", DESCRIPTIONS)
def test_a_description_gives_the_scores_of_the_authors_recipe(tiny, family):
    model = tiny(family)
    expected = model.reference(PROBLEM, STEPS)
    assert scores(model, DESCRIPTIONS[family]) == pytest.approx(expected, abs=1e-4)
    assert len(scores(model, DESCRIPTIONS[family], ["ки <extra_0> {step}", "a ", ""])) == 3


def test_the_manuals_versaprm(tiny, tmp_path):
    model = tiny("rlhflow")
    text = re.sub(r'model = ".*"', f'model = "{model.folder}"', in_the_manual("VersaPRM"))
    (tmp_path / "versa.toml").write_text(text)
    expected, given = [], f"{PROBLEM} \n\n"
    for step in STEPS:
        given += f"{step} \n\n\n\n"
        expected.append(model.logits(model.tokenizer.encode(given))[-1, [12, 10]].softmax(-1)[1])
    verdict = misstep.check(PROBLEM, STEPS, tmp_path / "versa.toml")
    assert verdict.scores == pytest.approx(torch.stack(expected).tolist(), abs=1e-4)


def test_the_manuals_pure(tiny):
    model = tiny("qwen-prm")
    ids, expected = model.tokenizer.encode(PROBLEM), []
    for step in STEPS:
        ids += model.tokenizer.encode(step) + model.tokenizer.encode("\n\n")
        expected.append(float(model.logits(ids)[-1].softmax(-1)[1]))
    family = tomllib.loads(in_the_manual("jinachris"))["family"]
    assert scores(model, family) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seperator": "x"}, "Did you mean separator?"),
        ({"separator": ""}, "needs a separator"),
        ({"prompt": "{question}"}, "{problem} once"),
        ({"head": "score"}, "either the tokens"),
        ({"good": "good or fine"}, "not one"),
        ({"good": 10**6}, "no token with the id"),
        ({"good": True}, "good cannot be"),
        ({"step": "{step}", "between": "", "separator": " ки "}, "merges with the next"),
        ({"apart": "no"}, "apart cannot be"),
    ],
)
def test_a_bad_description_is_explained(tiny, change, message):
    with pytest.raises(misstep.InputError, match=re.escape(message)):
        scores(tiny("math-shepherd"), DESCRIPTIONS["math-shepherd"] | change)


def test_a_written_bos_is_not_doubled_and_half_a_head_is_refused(tiny):
    model, family = tiny("rlhflow"), {"separator": "!", "good": 10, "bad": 12}
    written = family | {"prompt": model.tokenizer.bos_token + "{problem}"}
    assert scores(model, written) == scores(model, written | {"bos": False})
    with pytest.raises(misstep.InputError, match="Name all"):
        scores(tiny("qwen-prm"), DESCRIPTIONS["qwen-prm"] | {"head": "score.2"})


def test_an_assumed_family_is_named_with_its_reason(tiny, tmp_path):
    def remarks(name, *options):
        folder = shutil.copytree(tiny("qwen-prm").folder, tmp_path / name)
        return cli("check", "--text", "So x = 2.", "-m", folder, *options).stderr

    assert "family qwen-prm, because its head is score.0 and" in remarks("Qwen2.5-Math-7B-PRM800K")
    assert "assumed" not in remarks("Qwen2.5-Math-PRM-7B") + remarks("x", "--family", "qwen-prm")
