"""The ways in which a critic is asked and read. Each has a file, and a line in `registry`."""
