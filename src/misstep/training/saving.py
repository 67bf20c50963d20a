"""Writing what training has made, and reading its state back."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from misstep.errors import RunError


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Each library reports a full disk in an error of its own."""
    try:
        yield
    except Exception as error:
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        detail = str(cause).partition("\n")[0]
        raise RunError(
            f"Could not write {path} ({detail}). If the disk is full, make room. The same command "
            "then resumes from the last state that was saved."
        ) from error


@contextmanager
def restoring(path: Path) -> Iterator[None]:
    try:
        # PyTorch stores checksums, and does not check them.
        with zipfile.ZipFile(path) as archive:
            if part := archive.testzip():
                raise ValueError(f"{part} has changed")
        yield
    except PermissionError:
        raise
    except Exception as error:
        raise RunError(
            f"{path} is damaged ({type(error).__name__}). Delete it, and the same command trains "
            "from the start."
        ) from error
