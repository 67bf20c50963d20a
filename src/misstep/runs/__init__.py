"""Running a verifier over many solutions, with or without a run folder."""
