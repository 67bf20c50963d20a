"""Run folders: their format, and how one is claimed and resumed."""
