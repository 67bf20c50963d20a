"""The usual names of a solution's parts, in order of preference."""

PROBLEM_NAMES = ("problem", "question", "prompt")
TEXT_NAMES = ("solution", "response", "completion")
REASONING_NAMES = ("reasoning_content", "reasoning", "thinking")
# Ours, search-and-learn's, Qwen's evaluation's, and Open R1's.
LIST_NAMES = ("candidates", "completions", "responses", "code", "generations")
# Where Qwen's evaluation writes "gt", "answer" is the set's raw field: for MMLU, an index.
# Beside a name that can only mean the reference, "answer" is often the model's own.
ANSWER_NAMES = (
    *("gt", "ground_truth", "expected_answer", "reference_answer", "correct_answer"),
    *("gold_answer", "gt_answer", "gold", "reward_model.ground_truth", "gts"),
    *("answer", "final_answer", "reference", "target"),
)
OUTPUT_NAMES = (
    *("output", "prediction", "generation", "model_output", "model_response"),
    *("model_solution", "generated_solution", "generated_text"),
)
"""Beside a data set's `solution`, these hold what a model wrote."""
