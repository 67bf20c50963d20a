"""Your own verifier: the built-in checker, plus a rule against steps that guess.

python examples/own_verifier.py
misstep check examples/solutions.jsonl -m py:examples/own_verifier.py:NoGuessing
"""

import re

import misstep


class NoGuessing(misstep.BaseVerifier):
    signature = "no-guessing-1"  # Change it when the verdicts would change.

    def __init__(self):
        self.checker = misstep.load("symbolic")

    def verify(self, solutions):
        checked = self.checker.verify(solutions)
        return [with_guesses(*pair) for pair in zip(solutions, checked, strict=True)]


def with_guesses(solution, verdict):
    if not verdict.judged:
        return verdict
    scores, findings = list(verdict.scores), list(verdict.findings)
    for index, step in enumerate(solution.steps):
        if guess := re.search(r"\b(?:I guess|probably)\b", step):
            scores[index] = 0.0
            findings.append(misstep.Finding(index, "this is a guess", guess.span()))
    return misstep.Verdict(scores=scores, findings=findings)


if __name__ == "__main__":
    verdict = misstep.check("What is 17 × 23?", ["17 × 20 = 340.", "I guess 400."], NoGuessing())
    print(f"step {verdict.first_error + 1}: {verdict.findings[0].message}")
