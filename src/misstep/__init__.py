"""Find the first wrong step in a worked math solution.

The names listed here are the public interface. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from misstep.errors import InputError, MissingExtraError, MisstepError, RunError, ServerError
from misstep.solution import Solution
from misstep.verdict import Finding, Verdict
from misstep.version import __version__

if TYPE_CHECKING:
    from misstep.analysis.calibrate import calibrate
    from misstep.analysis.compare import compare
    from misstep.analysis.table.table import table
    from misstep.answers.comparison import same_answer
    from misstep.answers.finding import final_answer
    from misstep.benchmarks.base import Benchmark
    from misstep.benchmarks.evaluate import evaluate
    from misstep.benchmarks.result import Evaluation
    from misstep.checking.check import check, check_many
    from misstep.filtering.filter import Filtered
    from misstep.filtering.filter import filter as filter
    from misstep.frames import to_dataframe
    from misstep.generation.split import split
    from misstep.inputs.solutions import read_solutions
    from misstep.item import Item
    from misstep.labelling.consensus import label_consensus
    from misstep.labelling.judging import label_judge
    from misstep.labelling.rollouts import label_rollouts
    from misstep.labelling.votes import label_votes
    from misstep.pages.labelling import label_page
    from misstep.pages.report import report
    from misstep.pools.sample import sample
    from misstep.pools.search.search import search
    from misstep.pools.select import Choice, select
    from misstep.rewards.openrlhf import openrlhf_reward
    from misstep.rewards.reward import Reward, StepRewards
    from misstep.rewards.verl import compute_score
    from misstep.server.serving import serve
    from misstep.training.train import train
    from misstep.verifiers.base import BaseVerifier, Verifier
    from misstep.verifiers.loading import combine, load

# `filter` is public too. Listed here, it would hide Python's own after `from misstep import *`.
__all__ = [
    "BaseVerifier",
    "Benchmark",
    "Choice",
    "Evaluation",
    "Filtered",
    "Finding",
    "InputError",
    "Item",
    "MissingExtraError",
    "MisstepError",
    "Reward",
    "RunError",
    "ServerError",
    "Solution",
    "StepRewards",
    "Verdict",
    "Verifier",
    "__version__",
    "calibrate",
    "check",
    "check_many",
    "combine",
    "compare",
    "compute_score",
    "evaluate",
    "final_answer",
    "label_consensus",
    "label_judge",
    "label_page",
    "label_rollouts",
    "label_votes",
    "load",
    "openrlhf_reward",
    "read_solutions",
    "report",
    "same_answer",
    "sample",
    "search",
    "select",
    "serve",
    "split",
    "table",
    "to_dataframe",
    "train",
]

# Imported on first use, so that `misstep --help` loads nothing heavy.
_HOMES = {
    "BaseVerifier": "verifiers.base",
    "Benchmark": "benchmarks.base",
    "Choice": "pools.select",
    "Evaluation": "benchmarks.result",
    "Filtered": "filtering.filter",
    "Item": "item",
    "Reward": "rewards.reward",
    "StepRewards": "rewards.reward",
    "Verifier": "verifiers.base",
    "calibrate": "analysis.calibrate",
    "check": "checking.check",
    "check_many": "checking.check",
    "combine": "verifiers.loading",
    "compare": "analysis.compare",
    "compute_score": "rewards.verl",
    "evaluate": "benchmarks.evaluate",
    "filter": "filtering.filter",
    "final_answer": "answers.finding",
    "label_consensus": "labelling.consensus",
    "label_judge": "labelling.judging",
    "label_page": "pages.labelling",
    "label_rollouts": "labelling.rollouts",
    "label_votes": "labelling.votes",
    "load": "verifiers.loading",
    "openrlhf_reward": "rewards.openrlhf",
    "read_solutions": "inputs.solutions",
    "report": "pages.report",
    "same_answer": "answers.comparison",
    "sample": "pools.sample",
    "search": "pools.search.search",
    "select": "pools.select",
    "serve": "server.serving",
    "split": "generation.split",
    "table": "analysis.table.table",
    "to_dataframe": "frames",
    "train": "training.train",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'misstep' has no attribute {name!r}")
        return getattr(import_module(f"misstep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "filter"]
