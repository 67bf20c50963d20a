"""Language models: their files, and the one client for their servers."""
