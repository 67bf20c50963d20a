"""Pins a release: fills a folder that has `inputs/` with what the imported misstep makes of them.

It also replaces `interface/`.

PYTHONPATH=tests:RELEASE/src python tests/release/record_release.py tests/release/VERSION
"""

import json
import os
import sys
from pathlib import Path

import released_interface
from released_commands import FOLDERS, READERS, TRAINING, arguments, model
from stand_in import serving
from support import Wrapping, cli, parse_lines
from tiny_models import backbone_for, qwen_tokenizer

import misstep


def write(path, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_interface():
    folder = Path(__file__).parent / "interface"
    write(folder / "names.json", released_interface.names())
    write(folder / "flags.json", released_interface.flags())
    write(folder / "routes.json", dict.fromkeys(released_interface.routes()))


def main(folder):
    record_interface()
    os.chdir(folder)
    tokenizer = qwen_tokenizer()
    tokenizer.save_pretrained("base")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    backbone_for("qwen2", tokenizer, **sizes).save_pretrained("base")
    printed = {}
    with serving(model) as server:
        for name, command in {"train": TRAINING, **FOLDERS, **READERS}.items():
            result = cli(*arguments(command, server.url, name if name in FOLDERS else None))
            assert result.exit_code == 0, (name, result.output)
            printed[name] = parse_lines(result.stdout)
        wrapper = Wrapping(misstep.load(f"openai:critic@{server.url}"))
        misstep.check_many("inputs/solutions.jsonl", wrapper, out="runs/wrapper")
    for lock in Path().rglob(".lock"):
        lock.unlink()
    write("printed.json", printed)


if __name__ == "__main__":
    main(*sys.argv[1:])
