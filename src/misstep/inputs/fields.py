"""How the user wants records read."""

from dataclasses import asdict, dataclass

from misstep.errors import InputError
from misstep.support.options import Options, option
from misstep.text.steps import check_choices

NOT_FOR_LABELS = ("many", "part", "reference_field")
NOT_FOR_PROBLEMS = (
    *NOT_FOR_LABELS,
    "solution_field",
    "label_field",
    "labels_from",
    "split",
    "turns",
)


@dataclass(frozen=True, kw_only=True)
class Fields(Options):
    """The options of every command that reads rows. None leaves a choice to the row's layout."""

    problem_field: str | None = option("Input", "The field with the problem.")
    solution_field: str | None = option(
        "Input", "The field with the solution, or a path such as `run1.text` or `runs.*.text`."
    )
    id_field: str | None = option("Input", "The field with the id.")
    answer_field: str | None = option("Input", "The field with the reference answer.")
    reference_field: str | None = option(
        "Input", "The field with a right worked solution, for a critic."
    )
    label_field: str | None = option(
        "Input", "The field with the first wrong step. For `train`, it may list step labels."
    )
    labels_from: int = option("Input", "Whether labels count steps from 0 or from 1.", default=0)
    many: bool | None = option(
        "Input", "Read a list as several solutions, or as the steps of one.", "--many/--no-many"
    )
    part: str = option(
        "Input", "Judge `all` of a reasoning trace, its `answer` or its `reasoning`.", default="all"
    )
    split: str | None = option(
        "Input", "Cut a text by `paragraphs`, `lists`, `lines` or `sentences`."
    )
    turns: str | None = option(
        "Input", "Which of a chat's replies are judged: `last`, `several` or `all`."
    )
    skip_bad: bool = option("Input", "Report a row that cannot be read, and go on.", default=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choices(self.part, self.split)
        if self.turns not in (None, "all", "last", "several"):
            raise InputError(f'`turns` is all, last or several, not "{self.turns}".')
        if self.labels_from not in (0, 1):
            raise InputError(f"`labels_from` is 0 or 1, not {self.labels_from!r}.")

    def given(self) -> list[str]:
        return [value for name, value in asdict(self).items() if name.endswith("_field") and value]
