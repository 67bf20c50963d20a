"""A language model's work on rows: sampling solutions, and splitting them into steps."""
