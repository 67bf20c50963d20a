"""Verdicts → a page. It holds its own data, scripts and styles, and needs no network."""
