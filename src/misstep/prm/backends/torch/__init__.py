"""A PRM run in this process, over a prefix tree."""
