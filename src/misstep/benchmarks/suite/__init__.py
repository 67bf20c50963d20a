"""The built-in benchmarks. Each has a line in benchmarks/registry.py."""
