import pytest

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
