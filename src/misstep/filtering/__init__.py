"""Verdicts → the rows of a data set to keep, and those to drop."""
