"""How each family of PRMs is fed and read. Nothing here needs PyTorch."""
