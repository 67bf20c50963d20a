"""`misstep doctor`: this machine, a model or a server, tested against known answers."""
