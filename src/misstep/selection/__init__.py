"""Verdicts → the best of several candidates."""
