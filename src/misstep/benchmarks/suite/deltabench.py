"""DeltaBench: long reasoning traces, cut into sections, of which some are wrong or useless."""

import ast
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.request import Loaded, Request, files_in
from misstep.benchmarks.statistics import Counted, Counts, Floats, Key, Tally, pooled, ratio
from misstep.benchmarks.task import Results
from misstep.errors import InputError
from misstep.inputs.formats.files import RecordFile
from misstep.inputs.record import Names, Record
from misstep.item import Item
from misstep.solution import Solution
from misstep.support.downloads import github_file
from misstep.support.tables import counted
from misstep.verdict import Verdict, are_graded, step_scores
from misstep.verifiers.critic.protocols.sections import Sections

_REPOSITORY, _COMMIT = "OpenStellarTeam/DeltaBench", "6b67c64"
_FILE = "Deltabench_v1.jsonl"
_SIZE = 1_236
_TARGETS = ("reason_error_section_numbers", "reason_unuseful_section_numbers")
_COLUMNS = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "floor_f1": "F1, flagging all",
}
_PUBLISHED_F1 = {
    "GPT-4-turbo": (40.76, 37.56),
    "GPT-4o-mini": (37.82, 33.26),
    "GPT-4o": (30.85, 28.61),
    "Qwen2.5-Math-PRM-7B": (29.22, 29.64),
    "DeepSeek-R1": (28.43, 24.17),
    "Qwen2.5-Math-PRM-72B": (26.38, 24.16),
    "RLHFlow-PRM-Deepseek-8B": (12.02, 12.28),
    "Skywork-PRM-7B": (2.17, 0.78),
}
_OF_ALL, _OF_MATH = ("f1",), ("subsets", "math", "f1")


class DeltaBench(Benchmark):
    name, title = "deltabench", "DeltaBench"
    metric, metric_title = "f1", "F1"
    whole_title, lists_errors = "overall", True
    data_files = (_FILE,)
    baselines = {"Flagging every section": "floor_f1"}  # noqa: RUF012
    published_in = "arXiv 2502.19361"
    published_figures = {  # noqa: RUF012
        name: dict(zip((_OF_ALL, _OF_MATH), row, strict=True))
        for name, row in _PUBLISHED_F1.items()
    }

    def data_file(self, data: Path | None, name: str) -> Path:
        if data is None:
            return github_file(_REPOSITORY, _COMMIT, f"data/{name}", or_else="--data")
        return files_in(data, name, "Deltabench_v1.csv", "Deltabench_v1_examples.jsonl")[0]

    def items(self, data: Path | None) -> list[Item]:
        names = Names.of(["id", "question", "sections", *_TARGETS])
        return list(map(_item, RecordFile(self.data_file(data, _FILE), names)))

    def requested_items(self, request: Request) -> Loaded:
        whole = self.items(request.local_copy(self.name))
        counting = [item for item in whole if item.labels["errors"]]
        if not counting:
            raise InputError("No trace of the data has a wrong or useless section.")
        if len(counting) < len(whole):
            without = counted(len(whole) - len(counting), "trace")
            logging.getLogger("misstep").info("Left out %s with no section to find.", without)
        items = self.narrowed(counting, request)
        return Loaded(items, len(whole) != _SIZE or len(items) < len(counting))

    def critic_protocol(self, data: Path | None) -> Sections:
        return Sections()

    def step_labels(self, item: Item) -> list[bool]:
        return super().step_labels(item)[: max(item.labels["errors"]) + 1]

    def disagree(self, item: Item, first: Verdict, second: Verdict) -> bool:
        counting = slice(len(self.step_labels(item)))
        return self.decisions(item, first)[counting] != self.decisions(item, second)[counting]

    def tally(self, results: Results) -> Tally:
        cut = _outlier_threshold(results)
        rows = []
        for item, verdict in results:
            targets, steps = item.labels["errors"], item.solution.steps
            counts = _counts(self.decisions(item, verdict), targets)
            counts["floor_f1"] = _counts([False] * len(steps), targets)["f1"]
            if cut is not None:
                passes = [score is None or score >= cut for score in step_scores(verdict)]
                counts["outlier_f1"] = _counts(passes, targets)["f1"]
            part = self.part_of(item)
            rows.append(Counted(part, part, item.solution.problem, counts))
        return Tally(rows, self.all_figures)

    def figures(self, totals: Counts) -> dict[str, Floats]:
        means = [name for name in (*_COLUMNS, "outlier_f1") if name in totals]
        found, flagged, targets = totals["found"], totals["flagged"], totals["targets"]
        return {name: 100 * ratio(totals[name], totals["traces"]) for name in means} | {
            "pooled_precision": 100 * ratio(found, flagged, undefined=0),
            "pooled_recall": 100 * ratio(found, targets),
            "pooled_f1": 100 * ratio(2 * found, flagged + targets),
        }

    def overall(self, parts: Mapping[str, Counts]) -> Mapping[str, Floats]:
        return self.figures(pooled(parts))

    def summarise(self, results: Results, figures: Figures) -> Summary:
        unjudged = sum(not verdict.judged for _, verdict in results)
        summary = Summary(unjudged, [self.table_of_parts(results, figures, _COLUMNS)])
        summary.notes = [
            "Means over the traces, in which flags after the last target are discarded. Pooled: "
            f"precision {figures.cell('pooled_precision')}, recall "
            f"{figures.cell('pooled_recall')}, F1 {figures.cell('pooled_f1')}."
        ]
        if (cut := _outlier_threshold(results)) is not None:
            summary.notes.append(
                "The published PRMs are said to flag what lies a standard deviation below the "
                f"mean of all sections, here {cut:.3g}. By that rule, F1 is "
                f"{figures.cell('outlier_f1')} ({figures.range('outlier_f1')})."
            )
        if (figures.values[_OF_ALL] or 0) <= (figures.values["floor_f1",] or 0):
            summary.notes.append("This is no better than flagging every section.")
        if unjudged:
            summary.warnings.append(
                f"{counted(unjudged, 'unjudged trace')} counted with an F1 of 0."
            )
        return summary

    def published_beside(self, figures: Mapping[str, Any]) -> Mapping[str, float]:
        subsets = list(figures["subsets"])
        key: Key = _OF_ALL if len(subsets) > 1 else ("subsets", subsets[0], "f1")
        return {name: own[key] for name, own in self.published_figures.items() if key in own}


def _counts(passes: Sequence[bool], targets: list[int]) -> dict[str, float]:
    flagged = {step for step, passed in enumerate(passes) if not passed and step <= max(targets)}
    found = len(flagged.intersection(targets))
    return {
        "traces": 1,
        "found": found,
        "flagged": len(flagged),
        "targets": len(targets),
        "precision": found / len(flagged) if flagged else 0,
        "recall": found / len(targets),
        "f1": 2 * found / (len(flagged) + len(targets)),
    }


def _outlier_threshold(results: Results) -> float | None:
    scores = [score for _, verdict in results for score in verdict.scores if score is not None]
    return fmean(scores) - pstdev(scores) if are_graded(scores) else None


def _item(record: Record) -> Item:
    if not isinstance(problem := record.get("question"), str):
        raise record.missing('"question"')
    sections = [Record(record.where, each) for each in _list(record, "sections")]
    steps = [section.get("content", "section") for section in sections]
    if not all(isinstance(step, str) for step in steps):
        raise record.error('each of the "sections" needs its "content".')
    numbers = [number for name in _TARGETS for number in _list(record, name)]
    if not all(type(number) is int and number > 0 for number in numbers):
        raise record.error(f'"{_TARGETS[0]}" and "{_TARGETS[1]}" list sections, counting from 1.')
    subset = str(record.get("task_l1") or "all").lower()
    labels = {"subset": subset, "errors": sorted({number - 1 for number in numbers})}
    return Item(Solution(problem, steps, record.get("id")), labels)


def _list(record: Record, name: str) -> list[Any]:
    """In the CSV on the hub, a list is a Python literal, which is parsed and never run."""
    if (value := record.get(name)) is None:
        raise record.missing(f'"{name}"')
    try:
        value = ast.literal_eval(value) if isinstance(value, str) else value
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        value = None
    if not isinstance(value, list):
        raise record.error(f'"{name}" is no whole list. A spreadsheet cuts long cells short.')
    return value
