"""Verdicts that exist already, in the layouts of misstep and of other harnesses."""
