import shutil
from functools import partial

import pytest
from real_server import CHAT_MODEL
from tiny_models import CHATML

import misstep


@pytest.fixture
def search(tiny):
    return partial(misstep.search, tokenizer=tiny("qwen-rm").folder)


@pytest.fixture(params=["SmolLM2", "Qwen"])
def real_tokenizer(request, data, tmp_path):
    """The first has a token for a blank line only before a digit; the second one for ".\\n\\n"."""
    if request.param == "SmolLM2":
        return CHAT_MODEL
    folder = shutil.copytree(data / "checkpoints" / "qwen-prm-7b", tmp_path / "qwen")
    (folder / "chat_template.jinja").write_text(CHATML)  # A PRM's own opens no reply.
    return folder
