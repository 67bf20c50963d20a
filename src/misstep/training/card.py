"""The model card of a trained PRM."""

import json
from typing import Any

from misstep.llm.template import QWEN_SYSTEM_PROMPT
from misstep.prm.families.qwen import SEPARATOR


def model_card(report: dict[str, Any], model_type: str, separator_id: int) -> str:
    serving = f"""
vLLM serves it:

    vllm serve FOLDER --runner pooling --pooler-config '{{"step_tag_id": {separator_id}}}'
"""
    return f"""\
---
library_name: transformers
tags: [process-reward-model, misstep]
---

# A process reward model for worked math solutions

Trained with misstep from `{report["base"]}`, whose licence applies, as do those of the labels.

    misstep check solutions.jsonl -m FOLDER
{serving if model_type == "qwen2" else ""}
## Input format

That of Qwen2.5-Math-PRM, through this folder's chat template. The system prompt is
`{QWEN_SYSTEM_PROMPT}`, the user's turn is the problem, and the
assistant's is each step followed by `{SEPARATOR}` (id {separator_id}). At that token, the head
`score` gives two logits; the softmax of the second is the probability that the step is correct.

## Training

Validation figures are of held-out problems from the same labels. Measure it on your own task.

```json
{json.dumps(report, indent=2)}
```
"""
