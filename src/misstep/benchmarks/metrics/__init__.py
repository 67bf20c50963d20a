"""The metrics that benchmarks list."""
