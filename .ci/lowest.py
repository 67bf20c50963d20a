"""Prints the base and server dependencies, each pinned to the lowest version that is allowed."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["serve"]:
    print(requirement.replace(">=", "=="))
