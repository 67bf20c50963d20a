"""A language model that is saved as FILE.toml, with its options."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from misstep.errors import InputError
from misstep.support.options import Options
from misstep.verifiers.config import KEY_VARIABLES
from misstep.verifiers.read_toml import config_of


def with_saved(
    model: str, options: Mapping[str, Any], *groups: type[Options], without: Collection[str] = ()
) -> tuple[str, dict[str, Any]]:
    """The spec, and the file's options under the given ones. `groups` says which it may hold."""
    config = config_of(str(model))
    if config.members:
        raise InputError(f"{model} is a combination of verifiers. This needs one language model.")
    accepted = (each for group in groups for each in fields(group) if each.name not in without)
    config.check_files({each.name: each.type for each in accepted})
    own = dict(config.options)
    if options.get(KEY_VARIABLES):
        own.pop("api_key", None)
    return config.spec, own | {name: value for name, value in options.items() if value is not None}
