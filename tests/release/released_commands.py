"""The commands whose folders and output are pinned, and the model that answers them."""

import re

from stand_in import prompt_of, said

FOLDERS = {
    "check": "check inputs/solutions.jsonl",
    "check-critic": "check inputs/solutions.jsonl -m openai:critic@{url} --votes 2",
    "check-prm": "check inputs/solutions.jsonl -m prm --threshold 0.4",
    "check-traces": "check inputs/traces.jsonl -m openai:critic@{url}",
    "check-list": "check inputs/homework.md -m openai:critic@{url}",
    "processbench": "eval processbench --data inputs/processbench --subset gsm8k,math -m prm "
    "--tune-threshold",
    "processbench-critic": "eval processbench --data inputs/processbench --subset gsm8k,math "
    "-m openai:critic@{url} --prompt inputs/prompt.txt",
    "prmbench": "eval prmbench --data inputs/prmbench.jsonl -m openai:critic@{url}",
    "labelled": "eval inputs/processbench/math.json -m openai:critic@{url}",
    "bon": "eval bon --data inputs/pool.jsonl",
    "bon-prm": "eval bon --data inputs/pool.jsonl -m prm",
    "select": "select inputs/pool.jsonl -m openai:critic@{url} --strategy weighted",
    "sample": "sample inputs/problems.jsonl -m openai:policy@{url} -n 2",
    "split-rules": "split inputs/solutions.jsonl",
    "split-traces": "split inputs/traces.jsonl",
    "split-model": "split inputs/solutions.jsonl -m openai:editor@{url}",
    "rollouts": "label rollouts runs/sample -m openai:policy@{url} -n 2 --tokenizer base",
    "judge": "label judge runs/sample -m openai:critic@{url}",
    "consensus": "label consensus runs/rollouts runs/judge",
}
"""Each is run with `--out runs/NAME`."""

TRAINING = "train inputs/processbench/gsm8k.json --base base --out prm --validation 0"

READERS = {
    "compare-processbench": "compare runs/processbench runs/processbench-critic",
    "compare-bon": "compare runs/bon runs/bon-prm",
    "compare-check": "compare runs/check runs/check-critic",
    "recorded": "check inputs/solutions.jsonl -m recorded:runs/check",
    "labels": "eval runs/consensus -m recorded:runs/judge",
    "votes": "label votes inputs/votes-a.jsonl inputs/votes-b.jsonl inputs/votes-c.jsonl",
    "checkpoint": "check inputs/solutions.jsonl -m prm",
}
"""These read what the others stored."""


def arguments(command, url, folder=None):
    out = ["--out", f"runs/{folder}"] if folder else []
    return [*command.format(url=url).split(), *out, "--json"]


def model(path, body):
    """Takes a step with 381 in it for wrong, whichever role it is asked to play."""
    count = body.get("n", 1)
    if path.endswith("/v1/completions"):
        text = r"\boxed{381}" if "381" in body["prompt"] else r"\boxed{391}"
        return {"choices": [{"text": text, "finish_reason": "stop"}] * count}
    prompt = prompt_of(body)
    if body["model"] == "editor":
        return said(prompt.rpartition("\n")[2].replace(". ", ".\n\n"))
    if body["model"] == "policy":
        return said(*(f"We multiply.\n\nIt is {n}.\n\nSo \\boxed{{{n}}}." for n in (391, 381)))
    steps = re.findall(r"<paragraph_\d+>(.*?)</paragraph", prompt, re.DOTALL)
    wrong = ["381" in step for step in steps]
    if '"validity"' in prompt:
        return said(str({"validity": [1 - 2 * w for w in wrong], "redundancy": [-1] * len(steps)}))
    return said(*[f"\\boxed{{{wrong.index(True) if any(wrong) else -1}}}"] * count)
