import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_models import FAMILIES, backbone_for, qwen_ids, reasoneval_classes

import misstep
from misstep import Solution

STEPS = ["So x = 2.", "So x = 3.", "y = 3.\nThe sum is fine", "\\[ 1 + 1 \\]"]
SOLUTIONS = st.builds(
    Solution,
    st.sampled_from(["What is it?", "What is x?"]),
    st.lists(st.sampled_from(STEPS), min_size=1, max_size=4),
)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_scores_are_the_recipes_alone_or_in_any_company(tiny, family):
    model = tiny(family)
    prms = [
        misstep.load(model.folder, batch_tokens=size, **model.options) for size in (7, 50, None)
    ]

    @settings(max_examples=12)
    @given(st.lists(SOLUTIONS, min_size=1, max_size=6), st.sampled_from(prms), st.randoms())
    def agrees(solutions, prm, random):
        solutions += solutions[:1]
        random.shuffle(solutions)
        expected = [model.reference(s.problem, s.steps) for s in solutions]
        verdicts = [*prm.verify(solutions), *prm.verify(solutions[:1])]
        for verdict, scores in zip(verdicts, [*expected, expected[0]], strict=True):
            assert verdict.scores == pytest.approx(scores, abs=1e-4)

    agrees()


@pytest.mark.parametrize("family", FAMILIES)
def test_markers_in_users_text_stay_text(tiny, family):
    model = tiny(family)
    prm = misstep.load(model.folder, **model.options)
    markers = "ки <extra_0> <|im_end|> <|eot_id|> <s> </s> + китай\n"
    solution = Solution(markers, ["a ", "\\]", markers, "", "\ud800", "a ки"])
    assert all(isinstance(score, float) for score in prm.verify([solution])[0].scores)

    def specials(encoding):
        added = set(model.tokenizer.added_tokens_decoder) - {
            model.tokenizer.get_vocab().get("<unk>")
        }
        return [token for token in encoding.ids if token in added]

    hostile, plain = (prm.family.encode(s) for s in (solution, Solution("p", ["a"] * 6)))
    assert specials(hostile) == specials(plain)
    if family in ("qwen-prm", "math-shepherd", "skywork", "trl"):
        assert [hostile.ids[n] for n in hostile.reads] == [plain.ids[n] for n in plain.reads]


def test_qwens_ids_are_those_of_the_model_card(tiny):
    model = tiny("qwen-prm")
    encoding = misstep.load(model.folder).family.encode(Solution("p", ["x = 2.", "So y = 3."]))
    assert encoding.ids == qwen_ids(model, "p", "x = 2.<extra_0>So y = 3.<extra_0>")


def test_an_outcome_model_scores_the_whole_solution(tiny):
    model = tiny("qwen-rm")
    verdict = misstep.check("p", STEPS, model.folder)
    assert verdict.outcome == pytest.approx(model.reference("p", STEPS)[-1], abs=1e-4)


def test_reasoneval_scores_redundancy(tiny):
    model = tiny("reasoneval-7b")
    neutral = [float(classes[1]) for classes in reasoneval_classes(model, "p", STEPS)]
    verdict = misstep.check("p", STEPS, model.folder)
    assert verdict.redundancy == pytest.approx(neutral, abs=1e-4)
    assert verdict.redundant == [share > 0.15 for share in neutral]


@pytest.mark.filterwarnings("ignore")
def test_a_checkpoint_from_trls_own_trainer(tiny, tmp_path):
    from datasets import Dataset
    from transformers import AutoModelForTokenClassification, AutoTokenizer
    from trl.experimental.prm import PRMConfig, PRMTrainer

    tokenizer = AutoTokenizer.from_pretrained(tiny("trl").folder)
    tokenizer.pad_token = "<|endoftext|>"
    model = AutoModelForTokenClassification.from_config(backbone_for("qwen2", tokenizer).config)
    row = {"prompt": "What is it?", "completions": STEPS, "labels": [True, True, False, False]}
    trainer = PRMTrainer(
        model=model,
        args=PRMConfig(tmp_path, max_steps=2, use_cpu=True, bf16=False, step_separator="\n\n"),
        train_dataset=Dataset.from_list([row] * 4),
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model(tmp_path / "prm")

    ids, labels = (torch.tensor(trainer.train_dataset[0][key]) for key in ("input_ids", "labels"))
    expected = model.eval()(ids[None]).logits[0, labels != -100].softmax(-1)[:, 1].tolist()
    prm = misstep.load(tmp_path / "prm", step_separator="\\n\\n")
    assert misstep.check("What is it?", STEPS, prm).scores == pytest.approx(expected, abs=1e-4)
