import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

if "PYTEST_XDIST_WORKER" in os.environ:
    # With more threads than cores, each of PyTorch's operations waits for one that is not running.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public data, which is not part of the repository. docs/development.md lists it."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MISSTEP_TEST_DATA", default))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no public data at {folder}")
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """`tiny(family)` is a small random checkpoint in that family's published layout."""
    from tiny_models import build

    return cache(lambda family: build(family, tmp_path_factory.mktemp(family)))
