"""The structure of mathematical text: formulas, boxes and steps."""
