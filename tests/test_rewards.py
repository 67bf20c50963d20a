import pytest
import torch
from support import Spelled
from tiny_models import backbone_for, qwen_tokenizer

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
        reward_funcs=Reward(tiny("qwen-prm").folder),
        args=GRPOConfig(
            tmp_path,
            max_steps=1,
            logging_steps=1,
            learning_rate=0.01,
            use_cpu=True,
            bf16=False,
            **sizes,
        ),
        train_dataset=Dataset.from_list([{"prompt": [{"role": "user", "content": "What is it?"}]}]),
        processing_class=tokenizer,
    )
    trainer.train()
    assert 0 < trainer.state.log_history[0]["rewards/misstep/mean"] < 1
    assert not torch.equal(policy.lm_head.weight, before)
