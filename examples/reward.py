"""A reward for each completion, as TRL's GRPO trainer asks for it, and one for each step.

python examples/reward.py [SPEC]
"""

import sys

import misstep

PROBLEM = "What is 17 × 23?"
COMPLETIONS = [
    "17 × 20 = 340.\n\n340 + 51 = 391.",
    "17 × 20 = 340.\n\n340 + 51 = 381.",
    "It is 391.",
]

# Saying nothing that can be checked should earn less than showing the work.
reward = misstep.Reward(sys.argv[1] if len(sys.argv) > 1 else "symbolic", unchecked=0.5)
print(reward([PROBLEM] * len(COMPLETIONS), COMPLETIONS))

[steps] = reward.steps([PROBLEM], [COMPLETIONS[1]])
for value, end in zip(steps.rewards, steps.ends, strict=True):
    print(f"{value} after character {end}")
