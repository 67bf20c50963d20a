"""Finished runs → comparisons, tables and thresholds."""
