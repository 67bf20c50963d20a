"""Files and records → solutions."""
