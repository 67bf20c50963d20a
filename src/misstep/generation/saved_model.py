"""A language model that is saved as FILE.toml, with its options."""

import inspect
from collections.abc import Mapping
from typing import Any

from misstep.errors import InputError
from misstep.verifiers import saved


def with_saved(
    model: str, options: Mapping[str, Any], *groups: type, **more: type
) -> tuple[str, dict[str, Any]]:
    """The spec, and the file's options under the given ones.

    The file may hold the fields of the dataclasses `groups`, and `more` options of these types.
    """
    stored = saved.unfolded(str(model))
    if stored.members:
        raise InputError(f"{model} is a combination of verifiers. This needs one language model.")
    given = {name: value for name, value in options.items() if value is not None}
    ignored = (*saved.REMARKS, *(["api_key"] if given.get(saved.KEY_VARIABLES) else []))
    own = {name: value for name, value in stored.options.items() if name not in ignored}
    parameters = [p for group in groups for p in inspect.signature(group).parameters.values()]
    accepted = {p.name: p.annotation for p in parameters} | more
    saved.check_options(stored._replace(options=own), accepted, takes_any=False)
    return stored.spec, own | given
