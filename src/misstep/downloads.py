"""Public data, fetched at a pinned revision and cached."""

from pathlib import Path

from misstep.errors import ServerError


def hub_data_file(repository: str, revision: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, repo_type="dataset", revision=revision))
    except Exception as error:  # The hub's client raises its own, its transport's and OS errors.
        raise ServerError(
            f"Could not download {name} from the data set {repository} "
            f"({type(error).__name__}). Name a folder that holds a copy with --data."
        ) from error
