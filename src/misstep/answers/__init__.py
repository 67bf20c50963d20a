"""Final answers: finding them in a solution, and comparing them."""
