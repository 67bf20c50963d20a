"""Solutions → verdicts."""
