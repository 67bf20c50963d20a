"""Published results, to stand beside a run's."""

from collections.abc import Mapping
from typing import Any

from misstep.support.tables import Table, shown

PROCESSBENCH_SOURCE = "arXiv 2501.07301, Table 7"
PROCESSBENCH = {
    # F1 on gsm8k, math, olympiadbench and omnimath, and their mean as printed.
    "o1-mini": (93.2, 88.9, 87.2, 82.4, 87.9),
    "Qwen2.5-Math-PRM-72B": (87.3, 80.6, 74.3, 71.1, 78.3),
    "Qwen2.5-Math-PRM-7B": (82.4, 77.6, 67.5, 66.3, 73.5),
    "QwQ-32B-Preview": (88.0, 78.7, 57.8, 61.3, 71.5),
    "GPT-4o-0806": (79.2, 63.6, 51.4, 53.5, 61.9),
    "Qwen2.5-72B-Instruct": (76.2, 61.8, 54.6, 52.2, 61.2),
    "Qwen2.5-Math-7B-PRM800K": (68.2, 62.6, 50.7, 44.3, 56.5),
    "Skywork-PRM-7B": (70.8, 53.6, 22.9, 21.0, 42.1),
    "Qwen2.5-Math-RM-72B": (43.5, 47.2, 37.6, 27.4, 38.9),
    "Skywork-PRM-1.5B": (59.0, 48.0, 19.3, 19.2, 36.4),
    "Math-Shepherd-PRM-7B": (47.9, 29.5, 24.8, 23.8, 31.5),
    "EurusPRM-Stage2": (47.3, 35.7, 21.2, 20.9, 31.3),
    "EurusPRM-Stage1": (44.3, 35.6, 21.7, 23.1, 31.2),
    "RLHFlow-PRM-Mistral-8B": (50.4, 33.4, 13.8, 15.8, 28.4),
    "RLHFlow-PRM-Deepseek-8B": (38.8, 33.8, 16.9, 16.9, 26.6),
}

PRMBENCH_SOURCE = "PRMBench's own results, arXiv 2501.03124"
PRMBENCH = {
    "Gemini-2.0-thinking-exp-1219": 68.8,
    "Qwen2.5-Math-PRM-72B": 68.2,
    "GPT-4o": 66.8,
    "Qwen2.5-Math-PRM-7B": 65.5,
    "Skywork-PRM-7B": 65.1,
    "QwQ-32B-Preview": 63.6,
    "Skywork-PRM-1.5B": 61.1,
    "ReasonEval-34B": 60.5,
    "ReasonEval-7B": 60.1,
    "RLHFlow-PRM-Mistral-8B": 54.4,
    "RLHFlow-PRM-Deepseek-8B": 54.2,
    "Math-Shepherd-PRM-7B": 47.0,
}

BEST_OF_8 = (
    "Published, for Qwen2.5-Math-7B-Instruct on Qwen's seven sets (arXiv 2501.07301): majority "
    "66.2, Qwen2.5-Math-PRM-7B 67.6, -72B 69.3, oracle 74.7."
)
LOWEST_ON_LAST_STEP = (
    "Published: 17.5 for Qwen2.5-Math-PRM-7B, and over 40 for PRMs that mostly judge the outcome."
)


def nearest(
    published: Mapping[str, float], ours: float | None, verifier: str, metric: str, source: str
) -> tuple[list[Table], dict[str, Any]]:
    """A table and a JSON entry: the three closest results, and the verifier's own if it has one."""
    if ours is None:
        return [], {}
    names = sorted(published, key=lambda name: abs(published[name] - ours))[:3]
    names += [name for name in published if name.lower() in verifier.lower()]
    chosen = {name: published[name] for name in names}
    ranked = sorted({**chosen, "this run": ours}.items(), key=lambda entry: -entry[1])
    rows = [[name, shown(figure)] for name, figure in ranked]
    table = Table(
        f"Nearest published results ({source})",
        ["verifier", metric],
        rows,
        emphasised=[name for name, _ in ranked].index("this run"),
    )
    return [table], {"published": chosen}
