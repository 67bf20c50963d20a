"""Process reward models. A family builds token ids and reads outputs; an engine computes them."""
