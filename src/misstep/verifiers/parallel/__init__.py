"""A verifier run as several copies: in local processes, or in Ray actors."""
