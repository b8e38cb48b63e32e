"""The works that the built-ins cite, from references.bib."""

from importlib.resources import files

_TEXT = files(__package__).joinpath("references.bib").read_text(encoding="utf-8")
_ENTRIES = {each[each.index("{") + 1 : each.index(",")]: each.strip() for each in _TEXT.split("\n\n")}


def cite(*keys: str) -> str:
    return "\n\n".join(_ENTRIES[key] for key in keys)
