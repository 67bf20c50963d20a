"""A module for each rule. Its `check` yields a result for every claim that it could decide."""
