"""Writes algorithms.md from the plugins' own docstrings: python docs/generate.py"""

from pathlib import Path

from banditbench.registry.catalogue import Entry, Registry
from banditbench.registry.docstrings import description_of

PAGE = Path(__file__).with_name("algorithms.md")
INTRODUCTION = """\
<!-- Written by docs/generate.py from the plugins' docstrings. -->
# Policies, detectors and environments

`banditbench describe NAME` prints the same. K is the number of arms and T the horizon. A default that comes from a
*hint* tells the policy something that a learner would not know, and tables mark such a policy with ‡.
"""


def section(entry: Entry) -> str:
    description = description_of(entry.item)
    parts = [f"### {entry.name}", description.summary, description.rule]
    if description.parameters:
        rows = [
            f"| `{each.name}` | {each.shown_default} | {each.description} |" for each in description.parameters.values()
        ]
        parts.append("\n".join(["| Parameter | Default | Meaning |", "|---|---|---|", *rows]))
    parts.append("\n".join(f"- **{title}:** {text}" for title, text in description.sections.items()))
    return "\n\n".join(filter(None, parts)).replace("x*", r"x\*")


def page() -> str:
    parts = [INTRODUCTION.rstrip()]
    for kind, title in {"policy": "Policies", "detector": "Detectors", "environment": "Environments"}.items():
        entries = [each for each in Registry().entries(kind) if each.origin == "banditbench"]
        parts += [f"## {title}", " · ".join(f"[{each.name}](#{each.name})" for each in entries), *map(section, entries)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
