"""A PRM as a verifier."""
