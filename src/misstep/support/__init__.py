"""Small tools that know nothing of solutions or verdicts."""
