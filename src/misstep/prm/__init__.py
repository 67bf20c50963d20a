"""Process reward models. A family builds token ids and reads outputs; a back end computes them."""
