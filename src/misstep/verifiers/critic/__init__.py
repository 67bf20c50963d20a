"""A language model, prompted to judge solutions."""
