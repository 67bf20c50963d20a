"""Which key goes to which server. A file alone never makes a variable's value go anywhere."""

import os
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from misstep.errors import InputError

OPENAI_KEY, OPENAI_URL = "OPENAI_API_KEY", "https://api.openai.com/v1"
ADVICE = "Put the server's key in an environment variable, and name that with `api_key_env`."

KeyVariables = str | Sequence[str]
"""What `--api-key-env` gives: NAME, or HOST=NAME for each server."""

_ENTRY = re.compile(r"(?:(?P<host>[^=\s]+)=)?(?P<variable>[A-Za-z_]\w*)")
_USUAL_PORTS = {"http": 80, "https": 443}


def default_url() -> str:
    return os.environ.get("OPENAI_BASE_URL") or OPENAI_URL


def origin_of(url: str) -> tuple[str, str, int | None]:
    """Its scheme, host and port. All are empty for a URL that cannot be read."""
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname or "", parts.port or _USUAL_PORTS.get(parts.scheme)
    except ValueError:
        return "", "", None


def is_official(url: str) -> bool:
    scheme, host, port = origin_of(url)
    return (scheme, port) == ("https", 443) and f".{host}".endswith(".api.openai.com")


def is_openais(url: str) -> bool:
    """Whether OpenAI's variables are meant for this server: it is OpenAI's, or OPENAI_BASE_URL."""
    return is_official(url) or origin_of(url) == origin_of(default_url())


def named_key(url: str, variables: KeyVariables) -> str | None:
    """The key that `--api-key-env` names for this server, if it names one."""
    _, host, port = origin_of(url)
    by_host = _by_host(variables)
    variable = by_host.get(f"{host}:{port}") or by_host.get(host) or by_host.get(None)
    if variable and not os.environ.get(variable):
        # The name is not shown, since a user may have given the key itself.
        raise InputError(
            f"The variable that `api_key_env` names for {host} is not set. Give the name of an "
            "environment variable, without $."
        )
    return variable and os.environ[variable]


def require_hosts(urls: Sequence[str], variables: KeyVariables) -> None:
    """Among several servers, a key without a host would go to all of them."""
    servers = list(dict.fromkeys(f"{host}:{port}" for _, host, port in map(origin_of, urls)))
    if len(servers) > 1 and None in _by_host(variables):
        example = ",".join(f"{server}=NAME" for server in servers)
        raise InputError(
            f"There are several servers, so say which key is whose: `api_key_env='{example}'`."
        )


def _by_host(variables: KeyVariables) -> dict[str | None, str]:
    entries = variables.split(",") if isinstance(variables, str) else variables
    by_host = {}
    for entry in (each.strip() for listed in entries for each in str(listed).split(",")):
        if not (match := _ENTRY.fullmatch(entry)):
            raise InputError(
                "`api_key_env` takes the NAME of an environment variable, or HOST=NAME."
            )
        by_host[match["host"] and match["host"].lower()] = match["variable"]
    return by_host
