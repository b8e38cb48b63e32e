"""Writes a new plugin package from the templates beside this file."""

import re
from pathlib import Path

import jinja2

from banditbench.api.errors import InputError
from banditbench.registry.catalogue import Kind, Registry


def write_package(name: str, kind: Kind, folder: Path) -> list[Path]:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"'{name}' cannot name a plugin; use letters, digits and hyphens, starting with a letter")
    registry = Registry()
    suites = registry.entries(Kind.SUITE) if kind is Kind.ENVIRONMENT else []  # it comes with one of its name
    for entry in registry.entries(kind) + suites:
        if entry.name == name:
            raise InputError(f"the {entry.kind} name '{name}' is taken by {entry.origin}")
    if folder.exists():
        raise InputError(f"{folder}: it already exists")
    words = re.split("[-_]", name)
    package = "_".join(["banditbench", *words]).lower() + "_plugin"
    class_name = "".join(map(str.capitalize, words)) + kind.capitalize()
    targets = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{kind}.py": f"src/{package}/__init__.py",
        "test.py": f"tests/test_{'_'.join(words).lower()}.py",
    }
    if kind is Kind.ENVIRONMENT:
        targets["suite.toml"] = f"src/{package}/{name}.toml"
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."), keep_trailing_newline=True, trim_blocks=True
    )
    try:
        for template, target in targets.items():
            text = templates.get_template(f"{template}.jinja").render(
                name=name, kind=kind, package=package, cls=class_name
            )
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            (folder / target).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
    return [folder / target for target in targets.values()]
