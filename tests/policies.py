"""Stand-in policies, behind a completions route that treats stop strings as real servers do."""

import json
import random
import re
from contextlib import contextmanager

from stand_in import serving

OPENING = "<|im_start|>assistant\n"


@contextmanager
def completing(write, kind="drops", most=None):
    """`write(problem, begun, draw)` gives the rest of a solution. A token is a word or a space.

    A server "drops" the stop string as llama.cpp does, "names" it as vLLM does, "keeps" it, or
    "ignores" it. It gives at `most` so many choices.
    """

    def choice(body, number):
        prompt = body["prompt"] if "prompt" in body else body["messages"][-1]["content"] + OPENING
        problem, _, begun = prompt.partition(OPENING)
        seed = body.get("seed", len(server.requests) if body["temperature"] else 0)
        draw = random.Random(json.dumps([prompt, seed, number] if body["temperature"] else 0))
        tokens = re.findall(r"\S+|\s", write(problem, begun, draw))
        text, stop = "".join(tokens[: body["max_tokens"]]), body.get("stop", [None])[0]
        stops = kind != "ignores" and stop is not None and stop in text
        text = text.partition(stop)[0] + stop * (kind == "keeps") if stops else text
        ending = "length" if len(tokens) > body["max_tokens"] and not stops else "stop"
        named = {"stop_reason": stop if stops else None} if kind == "names" else {}
        content = {"text": text} if "prompt" in body else {"message": {"content": text}}
        return {**content, "finish_reason": ending, **named}, len(re.findall(r"\S+|\s", text))

    def answer(_, body):
        choices, tokens = zip(
            *(choice(body, n) for n in range(body.get("n", 1))[:most]), strict=True
        )
        server.spent.append(sum(tokens))
        return {"choices": choices, "usage": {"completion_tokens": sum(tokens)}}

    with serving(answer) as server:
        server.spent, server.spec = [], f"openai:policy@{server.url}"
        yield server


def reciting(text, beyond="\n\nAnd now for something else."):
    """It goes on from any part of the text, and rambles from anything else."""
    return lambda _, begun, __: text.removeprefix(begun) if text.startswith(begun) else beyond


def sums(count, steps=5):
    return [
        {
            "id": n,
            "problem": f"Start with {10 + n}, and add 7, {steps} times.",
            "answer": 10 + n + 7 * steps,
        }
        for n in range(count)
    ]


def slipping(problem, begun, draw):
    """It gets half of its sums wrong."""
    value, steps = map(int, re.search(r"Start with (\d+), and add 7, (\d+)", problem).groups())
    done = re.findall(r"= (\d+)", begun)
    value, rest = int(done[-1]) if done else value, []
    for _ in range(steps - len(done)):
        result = value + 7 + (draw.randint(1, 5) if draw.random() < 0.5 else 0)
        rest.append(f"{value} + 7 = {result}")
        value = result
    rest += [] if "boxed" in begun else [f"So \\boxed{{{value}}}"]
    gap = "\n\n".removeprefix(begun[len(begun.rstrip()) :]) if begun and rest else ""
    return gap + "\n\n".join(rest)
