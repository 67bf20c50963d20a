"""Fine-tuning sets and plain predictions, whose fields have everyday names."""

from misstep.inputs.layouts.base import Layout
from misstep.inputs.layouts.names import OUTPUT_NAMES

PAIRS = Layout(
    "chosen and rejected replies",
    signs="chosen rejected",
    problem="conversations prompt question problem instruction messages chosen input",
    solutions="chosen rejected",
    is_certain=False,
    content="chosen rejected",
)

LAYOUTS = (
    PAIRS,
    Layout(
        "ShareGPT",
        signs="conversations",
        problem="conversations",
        solutions="conversations",
        content="conversations",
        is_certain=False,
    ),
    Layout(
        "Alpaca",
        signs="instruction output|response",
        problem="instruction",
        context="input",
        solutions="output|response",
        is_certain=False,
    ),
    Layout(
        "Alpaca",
        signs="input output",
        problem="problem question prompt input",
        solutions="output",
        is_certain=False,
    ),
    Layout(
        "MetaMath", signs="query response", problem="query", solutions="response", is_certain=False
    ),
    Layout(
        "predictions beside answers",
        signs="prediction answer|reference|ground_truth|gold",
        solutions="prediction",
        may_lack_problem=True,
        is_certain=False,
    ),
    Layout(
        "a model's outputs",
        signs="|".join(OUTPUT_NAMES),
        solutions="|".join(OUTPUT_NAMES),
        is_certain=False,
    ),
)
