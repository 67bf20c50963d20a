"""Solutions → step labels."""
