"""Token ids → the outputs of a PRM's head."""
