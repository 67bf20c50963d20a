"""How results are told to people: the words that all views share, and a notebook's HTML."""
