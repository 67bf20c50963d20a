"""Work in which a language model writes something for each row, such as its steps."""
