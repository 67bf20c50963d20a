"""Where a record keeps each part of a solution."""

from dataclasses import dataclass

PROBLEM_NAMES = ("problem", "question", "prompt")
TEXT_NAMES = ("solution", "response", "completion")
# Ours, search-and-learn's, and those of Qwen's evaluation.
LIST_NAMES = ("candidates", "completions", "responses", "code")
# Where Qwen's evaluation writes "gt", "answer" is the set's raw field: for MMLU, an index.
ANSWER_NAMES = ("gt", "answer", "final_answer", "ground_truth", "reference")


@dataclass(frozen=True)
class Fields:
    """Options of every function that reads records. None means the usual names.

    Attributes:
        problem_field: The field with the problem.
        solution_field: The field with the solution, or with a pool's candidates.
        id_field: The field with the id.
    """

    problem_field: str | None = None
    solution_field: str | None = None
    id_field: str | None = None

    def given(self) -> list[str]:
        return [name for name in (self.problem_field, self.solution_field, self.id_field) if name]

    def names(self) -> list[str]:
        """All that may hold the id, the problem or one solution."""
        return ["id", *PROBLEM_NAMES, "steps", *TEXT_NAMES, "messages", *self.given()]
