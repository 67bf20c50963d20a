"""The built-in benchmarks. Every module here is imported, and so a new one needs no other edit."""
