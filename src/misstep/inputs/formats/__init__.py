"""Bytes, or rows in memory → records. `files.py` chooses the reader for a file."""
