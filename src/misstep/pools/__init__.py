"""Several solutions for a problem: sampling them, searching for them, and picking the best."""
