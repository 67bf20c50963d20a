"""Several runs → one table, as in a paper."""
