"""The command line: a file per command, each a thin call to a public function."""
