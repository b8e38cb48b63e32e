"""Prints what the tests need, for pip, at the lowest versions that pyproject.toml allows the product."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["cluster"]:
    name, lowest = re.match(r"([\w\[\]-]+).*?>=([\d.]+)", requirement).groups()
    print(f"{name}=={lowest}")
for requirement in extras["test"]:
    if not requirement.startswith(("river", "playwright")):  # their tests do not run there; river needs a newer NumPy
        print(requirement)
