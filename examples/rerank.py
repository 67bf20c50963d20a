"""Reranking a pool: two of three candidates agree, on a wrong sum.

python examples/rerank.py [SPEC]
"""

import sys

import misstep

POOL = [
    {
        "problem": "What is 17 × 23?",
        "candidates": [
            "17 × 20 = 340 and 17 × 3 = 51.\n\n340 + 51 = 381.\n\nThe answer is 381.",
            "17 × 23 = 381.\n\nThe answer is 381.",
            "23 × 10 = 230 and 23 × 7 = 161.\n\n230 + 161 = 391.\n\nThe answer is 391.",
        ],
    }
]

verifier = misstep.load(sys.argv[1] if len(sys.argv) > 1 else "symbolic")
for strategy in ("majority", "best", "weighted"):
    [choice] = misstep.select(POOL, verifier, strategy=strategy)
    print(f"{strategy}: candidate {choice.index}, answer {choice.answer}")
