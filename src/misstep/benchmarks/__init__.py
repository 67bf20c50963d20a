"""Verdicts → figures."""
