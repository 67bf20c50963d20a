"""`--ray local`: a Ray of our own, which stays on loopback and asks no outside address."""

import atexit
import os
import shutil
import site
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import ray
from ray._private import ray_constants


def start_local(**settings: Any) -> None:
    # Without this file in its home, a head asks the clouds' metadata services where it is.
    home = Path(mkdtemp(prefix="misstep-ray-"))
    (home / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    atexit.register(ray.shutdown)  # It runs first, so the head never misses the file.
    # Otherwise Ray puts the machine's outward address in the place of 127.0.0.1.
    ray_constants.ENABLE_RAY_CLUSTER = False
    for_ray = {
        ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
    }
    # Workers need the real home for its models, but Ray makes their token in the other.
    token = os.environ.get("RAY_AUTH_TOKEN_PATH", str(home / ".ray" / "auth_token"))
    for_workers = {"env_vars": {"HOME": str(Path.home()), "RAY_AUTH_TOKEN_PATH": token}}
    with _environment(for_ray):
        ray.init("local", include_dashboard=False, runtime_env=for_workers, **settings)


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)
