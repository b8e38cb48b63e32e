"""What a plugin asks to be cited for."""

import re
from collections.abc import Iterable

from banditbench.model.tex import escaped
from banditbench.registry.docstrings import description_of


def bibtex_of(classes: Iterable[type]) -> str:
    return "\n\n".join(filter(None, dict.fromkeys(map(_declared_by, classes))))


def _declared_by(cls: type) -> str:
    """Its own `bibtex`, or else an entry with the `Source:` of its docstring. A subclass may be another's work."""
    if isinstance(declared := vars(cls).get("bibtex"), str):
        return declared.strip()
    if not (source := description_of(cls).sections.get("Source")) or source.startswith("@"):
        return source or ""
    name = str(getattr(cls, "name", cls.__name__))
    key = re.sub(r"[^\w.-]", "-", name, flags=re.ASCII)
    source = escaped(source.replace("{", "(").replace("}", ")"))  # BibTeX counts even escaped braces
    return f"@misc{{{key},\n  key = {{{escaped(name)}}},\n  note = {{{source}}},\n}}"
