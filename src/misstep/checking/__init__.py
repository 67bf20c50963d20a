"""Solutions and a verifier → verdicts, kept in a run folder if there is one."""
