"""Making solutions, steps and step labels."""
