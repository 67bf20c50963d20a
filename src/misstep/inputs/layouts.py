"""Where other tools keep the parts of a solution."""

import re
from typing import NamedTuple

from misstep.inputs.record import Record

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

_COUNT = re.compile(r"-?\d+(?:[.,]\d+)?")


class Layout(NamedTuple):
    """Each part is a list of paths, which are tried in turn before the usual names."""

    name: str
    signs: str
    """The paths by which it is known. Like the rest, they are separated by spaces."""
    problem: str = ""
    solutions: str = ""
    """Of these, all are taken."""
    answer: str = ""
    answer_index: str = ""
    """Where `answer` leads to a list: which entry of it is the reference."""
    reasoning: str = ""
    """A list with the reasoning behind each solution."""
    id: str = ""
    context: str = ""
    """Further text of the problem."""
    error: str = ""
    """Where a request's failure is noted."""
    status: str = ""
    may_lack_problem: bool = False
    has_raw_prompt: bool = False
    """Whether the problem lies in a prompt as it was sent: in a template, or after examples."""


USUAL = Layout("", signs="")
BATCH_INPUT = Layout(
    "a batch's input",
    signs="custom_id body|params",
    problem="body.messages body.input body.prompt params.messages",
    id="custom_id",
)
BATCH_OUTPUT = Layout(
    "a batch's output",
    signs="custom_id response.body|response.status_code|result.type|error.message|error.code",
    problem="request.messages body.messages",
    solutions="response.body result.message",
    id="custom_id",
    error="error response.body.error result.error",
    status="response.status_code result.type",
    may_lack_problem=True,
)

PAIRS = Layout(
    "chosen and rejected replies",
    signs="chosen rejected",
    problem="conversations prompt question problem instruction messages chosen input",
    solutions="chosen rejected",
)

# No record has these signs by chance.
_CERTAIN = (
    Layout(
        "lm-evaluation-harness's samples",
        signs="resps doc",
        problem="doc.problem doc.question doc.query doc.prompt doc.input "
        "arguments.gen_args_0.arg_0 arguments.0.0",
        solutions="resps.0.*",
        answer="target",
        id="doc_id",
    ),
    Layout(
        "an Inspect log",
        signs="epoch input target output",
        problem="messages input",
        solutions="output",
        answer="target.0 target",
        error="error",
    ),
    BATCH_OUTPUT,
    BATCH_INPUT,
    Layout(
        "a model API's replies",
        signs="response.choices|response.output|response.content",
        problem="request.messages request.input request.prompt responses_create_params.input "
        "problem question prompt messages input",
        solutions="response",
        may_lack_problem=True,
    ),
    Layout(
        "verl's rollouts",
        signs="input output gts",
        problem="input",
        solutions="output",
        answer="gts.ground_truth gts.target.0 gts",
        has_raw_prompt=True,
    ),
    Layout(
        "OpenCompass's predictions",
        signs="origin_prompt prediction",
        problem="origin_prompt",
        solutions="prediction.*|prediction",
        has_raw_prompt=True,
    ),
    Layout(
        "lighteval's details",
        signs="doc.query model_response",
        problem="doc.query",
        solutions="model_response.text.*",
        answer="doc.choices",
        answer_index="doc.gold_index.0 doc.gold_index",
        reasoning="model_response.reasonings",
        id="doc.id",
    ),
    Layout(
        "lighteval's details",
        signs="example full_prompt predictions",
        problem="example",
        solutions="predictions.0.*|predictions.*",
        answer="gold.0",
    ),
    Layout("matharena's runs", signs="gold_answer messages.0.0", solutions="messages", id="idx"),
    Layout(
        "matharena's outputs",
        signs="gold_answer answer parsed_answer|all_messages",
        solutions="answer",
    ),
    Layout(
        "NeMo Skills' generations",
        signs="generation expected_answer|predicted_answer|num_generated_tokens",
        solutions="generation",
    ),
    Layout("verl's problems", signs="prompt reward_model.ground_truth"),
)

# These count only where a record lacks the usual names.
_LIKELY = (
    Layout(
        "chat completions",
        signs="choices.0.message|choices.0.finish_reason",
        solutions="choices.*",
        may_lack_problem=True,
    ),
    Layout(
        "Responses objects",
        signs="output.0.type",
        problem="input",
        solutions="output",
        error="error",
        may_lack_problem=True,
    ),
    PAIRS,
    Layout("ShareGPT", signs="conversations", problem="conversations", solutions="conversations"),
    Layout(
        "Alpaca",
        signs="instruction output|response",
        problem="instruction",
        context="input",
        solutions="output|response",
    ),
    Layout(
        "Alpaca", signs="input output", problem="problem question prompt input", solutions="output"
    ),
    Layout("MetaMath", signs="query response", problem="query", solutions="response"),
    Layout(
        "predictions beside answers",
        signs="prediction answer|reference|ground_truth|gold",
        solutions="prediction",
        may_lack_problem=True,
    ),
    Layout("a model's outputs", signs="|".join(OUTPUT_NAMES), solutions="|".join(OUTPUT_NAMES)),
)

SOLUTION_NAMES = (
    *("steps", *TEXT_NAMES, *LIST_NAMES, "messages"),
    *("resps", "output", "choices", "chosen", "rejected", "conversations", "prediction", "body"),
    *OUTPUT_NAMES,
)
"""The top-level fields in which some layout has its solutions."""
KNOWN_NAMES = ("id", *PROBLEM_NAMES, *SOLUTION_NAMES, "instruction", "query", "input")


def layout_of(record: Record) -> Layout:
    has_problem = any(name in record for name in PROBLEM_NAMES)
    has_solution = any(name in record for name in ("response", "completion", *LIST_NAMES))
    has_replies = "messages" in record and "chosen" not in record and "choices" not in record
    is_usual = (has_problem and has_solution) or has_steps(record) or has_replies
    possible = _CERTAIN if is_usual else (*_CERTAIN, *_LIKELY)
    return next((layout for layout in possible if _has_the_signs(record, layout)), USUAL)


def is_certain(layout: Layout) -> bool:
    return layout in _CERTAIN


def has_steps(record: Record) -> bool:
    """Whether `steps` holds steps, and not how many there are."""
    steps = record.get("steps")
    return bool(steps) and not (
        isinstance(steps, int | float | str) and _COUNT.fullmatch(str(steps))
    )


def _has_the_signs(record: Record, layout: Layout) -> bool:
    return all(present(record, sign) for sign in layout.signs.split())


def present(record: Record, choices: str) -> str | None:
    """The first of paths, separated by bars, that the record has."""
    return next((path for path in choices.split("|") if path in record), None)
