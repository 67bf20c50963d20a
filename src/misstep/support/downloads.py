"""Public data, fetched at a pinned revision and cached."""

import os
from pathlib import Path

from misstep.errors import ServerError
from misstep.support.jsonl import replacing

_GITHUB = "https://raw.githubusercontent.com"


def hub_data_file(repository: str, revision: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, repo_type="dataset", revision=revision))
    except Exception as error:  # The hub's client raises its own, its transport's and OS errors.
        raise ServerError(
            f"Could not download {name} from the data set {repository} "
            f"({type(error).__name__}). Name a folder that holds a copy with `data`."
        ) from error


def github_file(repository: str, commit: str, name: str, or_else: str = "") -> Path:
    """`or_else` is the option that names a local copy."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = cache / "misstep" / commit / name
    if not path.is_file():
        from http.client import HTTPException
        from urllib.request import urlopen

        url = f"{_GITHUB}/{repository}/{commit}/{name}"
        try:
            with urlopen(url, timeout=60) as response:
                content = response.read()
        except (OSError, HTTPException) as error:
            place = f"name its folder with {or_else}" if or_else else f"save it as {path}"
            raise ServerError(
                f"Could not download {url} ({error}). Fetch it another way, and {place}."
            ) from None
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    return path
