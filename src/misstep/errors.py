"""What misstep raises. Each message says where, what, and what to do next.

A message or a warning names an option by its keyword, in backticks. A command shows the flag.
"""


class MisstepError(Exception):
    """The base of every error that misstep raises on purpose."""


class InputError(MisstepError, ValueError):
    """A file, a record, an option or a model cannot be used as given."""


class RunError(MisstepError, RuntimeError):
    """A run folder is in use, damaged, or holds other work."""


class CostLimitError(MisstepError, RuntimeError):
    """The next request could take the bill past `max_cost`, so it was not sent."""


class ServerError(MisstepError, ConnectionError):
    """A server cannot be reached, or answers in a way that trying again will not mend."""


class MissingExtraError(MisstepError, ImportError):
    """An optional dependency is not installed."""
