"""How the user wants records read."""

from dataclasses import asdict, dataclass

from misstep.errors import InputError
from misstep.text.steps import check_choices


@dataclass(frozen=True)
class Fields:
    """Options of every function that reads records. A field may be a path, such as "run1.text".

    Attributes:
        problem_field: The field with the problem. None, here and below, leaves it to the layout.
        solution_field: The field with the solution, or with several.
        id_field: The field with the id.
        answer_field: The field with the reference answer.
        label_field: The field with the first wrong step.
        labels_from: Whether that counts from 0 or from 1.
        many: Whether a list holds several solutions, or the steps of one. By default its name says.
        part: Of a reasoning trace, "all", the "answer" or the "reasoning".
        split: How a text is cut into steps: "paragraphs", "lists", "lines" or "sentences".
        skip_bad: A row that cannot be read is reported, and does not stop the others.
    """

    problem_field: str | None = None
    solution_field: str | None = None
    id_field: str | None = None
    answer_field: str | None = None
    label_field: str | None = None
    labels_from: int = 0
    many: bool | None = None
    part: str = "all"
    split: str | None = None
    skip_bad: bool = False

    def __post_init__(self) -> None:
        check_choices(self.part, self.split)
        if self.labels_from not in (0, 1):
            raise InputError(f"--labels-from is 0 or 1, not {self.labels_from!r}.")

    def given(self) -> list[str]:
        return [value for name, value in asdict(self).items() if name.endswith("_field") and value]
