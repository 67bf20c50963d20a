"""Step labels → a PRM."""
