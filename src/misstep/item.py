"""An item: a solution, with all that its data set says about it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from misstep.solution import REFERENCE_NAMES, Solution, references_of
from misstep.trajectory import Trajectory, is_stored_trajectory
from misstep.verdict import RowIndex

_SHOWN = "references_were_shown"
_TRAJECTORY = "trajectory"


class Ending(NamedTuple):
    """How a solution's text ends."""

    answer: str | None
    """The final answer that the text states."""
    is_cut_off: bool = False


@dataclass(frozen=True)
class Item:
    """`Item(solution, labels)` is a solution with a dict of what is known about it.

    A verifier is given only the solution.

    Attributes:
        solution: The problem and its steps.
        labels: What a benchmark or a person says, as JSON values: `label` is the first wrong step.
        reference: The right final answer. It is empty where the row's field for it is blank.
        reason_for_label: What the benchmark says is wrong, in words. A report shows it.
        metadata: The row's other columns. misstep passes them on, and only groups by them.
        text: The text that misstep cut into steps by its default rules, if it cut one.
        ending: Set where the steps do not show the ending, as when a server cut the text off.
        is_rejected: Whether the solution is the worse side of a preference pair.
        row_index: The row's place in a DataFrame.
        how_drawn: On a problem's first candidate, how its pool was sampled and at what cost.
    """

    solution: Solution
    labels: dict[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    reference: str | None = None
    reason_for_label: str | None = field(default=None, compare=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    text: str | None = field(default=None, compare=False, repr=False)
    ending: Ending | None = None
    is_rejected: bool = False
    row_index: RowIndex | None = None
    how_drawn: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        is_missing = isinstance(self.solution, Solution) and not references_of(self.solution)
        if self.reference and is_missing:
            solution = replace(self.solution, reference_answer=self.reference)
            object.__setattr__(self, "solution", solution)

    def hashed(self) -> dict[str, Any]:
        """What the hash of a run's data covers: the solution, its reference and its labels."""
        reference = {} if self.reference is None else {"answer": self.reference}
        return {**self.solution.to_dict(), **reference, **self.labels}

    def to_dict(self) -> dict[str, Any]:
        """The item as a line of a run folder's solutions.jsonl."""
        rare = {
            "cut_off": self.ending and self.ending.is_cut_off,
            "is_rejected": self.is_rejected,
            "row_index": self.row_index,
            "how_drawn": self.how_drawn,
            "reason_for_label": self.reason_for_label,
        }
        stated = {"stated_answer": self.ending.answer} if self.ending else {}
        return self.hashed() | stated | {name: value for name, value in rare.items() if value}

    def as_shown(self) -> dict[str, Any]:
        """That line, in a run whose verifier is shown the references."""
        return self.to_dict() | references_of(self.solution) | {_SHOWN: True}

    @classmethod
    def from_dict(cls, entries: Mapping[str, Any]) -> Self:
        labels = dict(entries)
        is_shown = labels.pop(_SHOWN, False)
        names = [f.name for f in fields(Solution) if is_shown or f.name not in REFERENCE_NAMES]
        own = {name: labels.pop(name) for name in names if name in labels and name != _TRAJECTORY}
        if is_stored_trajectory(labels.get(_TRAJECTORY)):
            own[_TRAJECTORY] = Trajectory.from_dict(labels.pop(_TRAJECTORY))

        def taken(name: str, kind: type) -> Any:
            """A value that `to_dict` would not write is a label that happens to have this name."""
            value = labels.get(name)
            return labels.pop(name) if isinstance(value, kind) and (value or kind is str) else None

        ending = None
        if "stated_answer" in labels:
            ending = Ending(labels.pop("stated_answer"), bool(taken("cut_off", bool)))
        index = None
        match labels.get("row_index"):
            case [label, [*names]]:
                del labels["row_index"]
                index = RowIndex(tuple(label) if isinstance(label, list) else label, tuple(names))
        return cls(
            Solution(**own),
            labels,
            reference=taken("answer", str),
            reason_for_label=taken("reason_for_label", str),
            ending=ending,
            is_rejected=bool(taken("is_rejected", bool)),
            row_index=index,
            how_drawn=taken("how_drawn", dict) or {},
        )
