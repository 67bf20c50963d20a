"""A policy writes step by step, and a verifier says which paths go on."""
