import pickle

import pytest
import torch
from real_server import CHAT_MODEL
from support import Spelled
from tiny_models import backbone_for, qwen_tokenizer
from transformers import AutoTokenizer

import misstep
from misstep import Reward


def test_plain_and_conversational_completions():
    reward = Reward(Spelled(), aggregate="product", empty=-1, unjudged=None)
    texts = ["0.5\n\n0.5", " ", "nan"]
    chats = [[{"role": "assistant", "content": text}] for text in texts]
    assert reward(["p"] * 3, texts, trainer_state=None) == [0.25, -1, None]
    assert reward([[{"role": "user", "content": "p"}]] * 3, chats) == [0.25, -1, None]
    assert Reward(unchecked=0.3)(["p"] * 3, ["1 + 1 = 2", "1 + 1 = 3", '["a]']) == [1, 0, 0.3]


def test_step_rewards_come_with_their_end_offsets():
    text = "\n So 1 + 1 = 2.\r\n\r\nThen…\r\nmore\n\n2 * 2 = 5 \n"
    judged, empty = Reward().steps(["p", "p"], [text, ""])
    assert judged.rewards == [1, None, 0]
    assert judged.ends == [text.index("2.") + 2, text.index("more") + 4, text.index("5") + 1]
    assert (empty.rewards, empty.ends) == ([0], [0])


@pytest.mark.filterwarnings("ignore")
def test_a_real_grpo_step(tiny, tmp_path):
    from datasets import Dataset
    from transformers import AutoModelForCausalLM
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = qwen_tokenizer()
    tokenizer.pad_token = "<|endoftext|>"
    policy = AutoModelForCausalLM.from_config(backbone_for("qwen2", tokenizer).config)
    before = policy.lm_head.weight.detach().clone()
    sizes = {"num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": 8}
    trainer = GRPOTrainer(
        policy,
        reward_funcs=[Reward(tiny("qwen-prm").folder), Reward(answer_column="gold", name="sums")],
        args=GRPOConfig(
            tmp_path,
            max_steps=1,
            logging_steps=1,
            learning_rate=0.01,
            use_cpu=True,
            bf16=False,
            **sizes,
        ),
        train_dataset=Dataset.from_list(
            [{"prompt": [{"role": "user", "content": "What is it?"}], "gold": "41"}]
        ),
        processing_class=tokenizer,
    )
    trainer.train()
    assert 0 < trainer.state.log_history[0]["rewards/misstep/mean"] < 1
    assert trainer.state.log_history[0]["rewards/sums/mean"] == 0
    logged = trainer.state.log_history[0]
    assert (logged["sums/accuracy"], logged["sums/flag_rate"]) == (0, 0)
    assert not torch.equal(policy.lm_head.weight, before)


def test_the_answer_is_weighed_in():
    texts = ["2 + 2 = 4, \\boxed{4}", "2 + 2 = 5, \\boxed{4}", "1 + 1 = 2, \\boxed{2}", "Hm.", ""]

    def rewards(references=("#### 4",) * 5, **options):
        return Reward(answer_column="gold", **options)(["2 + 2?"] * 5, texts, gold=references)

    assert rewards() == [1, 0.5, 0, 0, 0]
    assert rewards(answer_weight=0.75, partial_credit=0.25, empty=-1) == [1, 0.75, 0.25, 0.25, -1]
    with pytest.warns(match="reference answer is blank") as warned:
        earned = rewards([4, {"ground_truth": "4"}, None, float("nan"), ""])
    assert (earned, len(warned)) == ([1, 0.5, None, None, None], 1)
    with pytest.raises(misstep.InputError, match=r'no column "gold"\. There are "answer"'):
        Reward(answer_column="gold")(["p"], ["x"], answer=["4"])


def test_the_trainer_is_told_the_rates():
    logged = {}
    texts = ["2 + 2 = 4", "2 + 2 = 5, so \\boxed{4}", "\\boxed{4}", "No idea."]
    Reward(answer_column="a")(["2 + 2?"] * 4, texts, a=[4] * 4, log_metric=logged.__setitem__)
    assert logged == {
        "misstep/accuracy": 0.75,
        "misstep/flag_rate": 0.25,
        "misstep/unchecked_share": 0.5,
    }


def test_a_bare_answer_earns_nothing_for_its_steps_from_any_verifier():
    class Trusting:
        def verify(self, solutions):
            return [misstep.Verdict(scores=[1] * len(each.steps)) for each in solutions]

    texts = ["So the answer is \\boxed{4}.", "Two and two more make a square of side 2: \\boxed{4}"]
    for options, earned in (({}, [0.5, 1]), ({"without_work": 1}, [1, 1])):
        reward = Reward(Trusting(), answer_column="a", **options)
        assert reward(["2 + 2?"] * 2, texts, a=[4, 4]) == earned


def test_a_prompt_may_open_the_reasoning():
    prompts, texts = (
        ["2 + 2?\n<think>\n"] * 2,
        ["2 + 2 = 4.</think>It is 4.", "2 + 2 = 4. \\boxed{4}"],
    )
    reward = Reward(answer_column="a")
    assert reward(prompts, texts, a=[4, 4]) == [1, 0]
    assert reward.steps(prompts, texts)[0].ends == [len("2 + 2 = 4."), len(texts[0])]


@pytest.mark.parametrize(
    ("prompt", "earned"),
    [
        ([{"role": "user", "content": "2 + 2?"}, {"role": "assistant", "content": "<think>"}], 0),
        ("<|im_start|>user\n2 + 2?<|im_end|><|im_start|>assistant\n<think>\nOkay,", 0),
        ("[INST]2 + 2?[/INST][THINK]", 0),
        ("You may use <think> tags. 2 + 2?", 1),
        ("2 + 2?\n<think>\n</think>\n", 1),
    ],
)
def test_any_template_may_open_it(prompt, earned):
    assert Reward(answer_column="a")([prompt], ["2 + 2 = 4. \\boxed{4}"], a=[4]) == [earned]


def test_it_is_pickled_before_it_loads_anything_and_after(tiny, tmp_path, monkeypatch):
    model = tiny("qwen-prm")
    monkeypatch.chdir(model.folder.parent)
    with monkeypatch.context() as patch:
        patch.setattr("misstep.verifiers.prm.Checkpoint", None)
        reward = Reward(model.folder.name, name="prm")
        unused = pickle.dumps(reward)
    expected = [pytest.approx(model.reference("What is it?", ["So x = 2."])[0], abs=1e-4)]
    assert reward(["What is it?"], ["So x = 2."]) == expected
    monkeypatch.chdir(tmp_path)
    for content in (unused, pickle.dumps(reward), pickle.dumps(Reward(misstep.load(model.folder)))):
        assert len(content) < 2_000
        assert pickle.loads(content)(["What is it?"], ["So x = 2."]) == expected
    assert pickle.loads(unused).__name__ == "prm"
    with pytest.raises(misstep.InputError, match="no verifier"):
        Reward("symbolc")


def test_step_rewards_stand_at_their_last_tokens():
    tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL)
    steps = ["So 1 + 1 = 2", "\n\nHm", "\n\n2 × 2 = 5. 😀"]
    # Letter by letter, as the tokenizer would never cut it, and the last letter in several tokens.
    sampled = [[n for letter in step for n in tokenizer.encode(letter)] for step in steps]
    ids = [n for step in sampled for n in step]
    padding = [tokenizer.eos_token_id] * 2
    batch = torch.tensor([ids + padding, padding[:1] * (len(ids) + 2)])
    row, empty = Reward(empty=-1).tokens(["p", "p"], batch, tokenizer, fill=None)
    placed = {n: reward for n, reward in enumerate(row) if reward is not None}
    assert (placed, len(row)) == ({len(sampled[0]) - 1: 1, len(ids) - 1: 0}, len(ids) + 2)
    assert empty == [-1] + [None] * (len(ids) + 1)
    [row] = Reward().tokens(["p"], ["".join(steps)], tokenizer, fill=0.5)
    first, whole = (len(tokenizer.encode(text)) for text in (steps[0], "".join(steps)))
    assert row == [0.5] * (first - 1) + [1] + [0.5] * (whole - first - 1) + [0]


@pytest.mark.parametrize("answer", [None, 391, "391"])
def test_references_that_are_no_list_are_refused(answer):
    with pytest.raises(misstep.InputError, match="for each completion"):
        misstep.Reward(answer_column="answer")(["17 × 23?"], ["Wait"], answer=answer)


def test_a_server_that_refuses_is_not_taken_for_a_zero():
    class Refusing(misstep.BaseVerifier):
        runs_on = "server"

        def verify(self, solutions):
            return [misstep.Verdict.unjudged(each, "status 413") for each in solutions]

    with pytest.warns(match="failed on 1 of 1"):
        assert Reward(Refusing())(["p"], ["a"]) == [0]
    with pytest.raises(misstep.ServerError, match="413"):
        Reward(Refusing())(["p"] * 2, ["a", "b"])


def test_a_verifier_that_is_down_is_not_taken_for_a_zero():
    class Failing:
        def verify(self, solutions):
            return [
                misstep.Verdict.unjudged(each, "no connection", transient=True)
                if each.steps == ["lost"]
                else misstep.Verdict(scores=[1])
                for each in solutions
            ]

    with pytest.warns(match="failed on 1 of 2 completions"):
        assert Reward(Failing())(["p"] * 2, ["lost", "fine"]) == [0, 1]
    with pytest.raises(misstep.ServerError, match="a whole batch: no connection"):
        Reward(Failing())(["p"] * 2, ["lost", ""])


def test_references_that_play_no_part_are_pointed_out():
    with pytest.warns(UserWarning, match="`answer_column='answer'`"):
        assert misstep.Reward()(["1 + 1?"], ["It is 3."], answer=["2"]) == [1]
