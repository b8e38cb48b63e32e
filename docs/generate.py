"""Writes the pages on built-ins, the variables in results.md and the operations in compiling.md.

Run it as: python docs/generate.py
"""

import pkgutil
import re
import statistics
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from banditbench import InputError, Problem, Unsuitable
from banditbench.api.problem import Hints
from banditbench.compiler import operations
from banditbench.compiler.translation.table import operations_for
from banditbench.deployment.setting import Told
from banditbench.execution.heeding import why_not_for_changing_arms
from banditbench.execution.local import LocalExecutor
from banditbench.execution.survey import survey_of
from banditbench.model.status import Status
from banditbench.model.variables import VARIABLES, Variable
from banditbench.registry.catalogue import Entry, Registry
from banditbench.registry.docstrings import description_of
from banditbench.simulation.building import build
from banditbench.suite.plan import SuiteOptions, make_plan
from banditbench_plugins import FAMILIES

MARK = "<!-- Written by docs/generate.py from the plugins and their docstrings. -->"
TITLES = {
    "stationary": "For fixed means",
    "adversarial": "For arbitrary rewards",
    "forgetting": "Forgetting the past",
    "detecting": "Watching for changes",
    "dynamic": "For rewards with dynamics",
    "linear": "For arms with features",
    "references": "To measure others against",
    "detectors": "Detectors",
    "environments": "Environments",
}
OVERVIEW = """\
# Policies, detectors and environments

Each name leads to its rule, source and parameters, which `banditbench describe NAME` prints too. K is the number of
arms and T the horizon.

- **Is told** lists what a policy's defaults use, beyond the problem's plain facts. A *hint*, in code type, is something
  that a learner would not know, and tables mark a policy that reads one with ‡. A parameter that is given or
  [tuned](tuning.md) needs neither the hint nor T for its default. Where `reward_range` gives the rewards' size
  away, as in an autoregression, it is a hint too, and marks the policies that scale by it, such as EXP3.
- **Late** and **Absent** say whether it plays with [late rewards, and with arms that come and go](feedback.md).
- **Costs** is the order of its work. [Performance](performance.md#policies) has timings."""
LEGEND = """\
K is the number of arms and T the horizon. A *range* is where [tuning](../tuning.md) looks for a policy's value, or a
challenge for an environment's. [The overview](../algorithms.md) compares all policies."""


def section(entry: Entry) -> str:
    description = description_of(entry.item)
    parts = [f"## {entry.name}", description.summary, description.rule]
    if description.parameters:
        rows = [
            f"| `{each.name}` | {each.shown_default} | {each.shown_range} | {each.description} |"
            for each in description.parameters.values()
        ]
        parts.append("\n".join(["| Parameter | Default | Range | Meaning |", "|---|---|---|---|", *rows]))
    parts.append("\n".join(f"- **{title}:** {text}" for title, text in description.sections.items()))
    return "\n\n".join(filter(None, parts)).replace("x*", r"x\*")


def first_fits(registry: Registry) -> dict:
    """For each policy, its pair with the first example of an environment that it fits."""
    scenarios = [{"environment": each.name, **each.item.examples[0]} for each in built_in(registry, "environment")]
    suite = {"scenarios": scenarios, "policies": [each.name for each in built_in(registry, "policy")]}
    with LocalExecutor(1) as executor:
        pairs = survey_of(make_plan(suite, SuiteOptions(), registry), executor).pairs
    return {each.pair.policy.label: each for each in reversed(pairs) if each.status is Status.OK}


def policy_row(planned, family: str) -> str:
    policy, problem = planned.pair.policy, planned.pair.scenario.built.problem

    def takes(problem: Problem) -> bool:
        try:
            return bool(build(policy, None, problem))
        except (Unsuitable, InputError):
            return False

    sections, endless = description_of(policy.cls).sections, {"horizon": None, "hints": Hints(problem.hints)}
    told = [f"`{hint}`" for hint in planned.told] + ([] if takes(Told(**vars(problem) | endless)) else ["T"])
    cells = [
        f"[{policy}](algorithms/{family}.md#{policy})",
        sections["Assumes"].removesuffix("."),
        ", ".join(told),
        "yes" if takes(replace(problem, delay=1)) else "",
        "" if why_not_for_changing_arms(policy) else "yes",
        sections["Costs"].removesuffix("."),
    ]
    return f"| {' | '.join(cells)} |"


def built_in(registry: Registry, kind: str) -> list[Entry]:
    return [each for each in registry.entries(kind) if each.origin == "banditbench"]


def algorithms(folder: Path) -> dict[Path, str]:
    """The overview, and a page for each family."""
    registry, texts, overview = Registry(), {}, [f"{MARK}\n{OVERVIEW}"]
    fits = first_fits(registry)
    families = {name: [registry.find("policy", each.name) for each in members] for name, members in FAMILIES.items()}
    families |= {f"{kind}s": built_in(registry, kind) for kind in ("detector", "environment")}
    for family, entries in families.items():
        if family in FAMILIES:
            head = ["| Policy | Assumes | Is told | Late | Absent | Costs |", "|---|---|---|---|---|---|"]
            rows = [policy_row(fits[each.name], family) for each in entries]
        else:
            head = ["| Name | What it is |", "|---|---|"]
            rows = [
                f"| [{each.name}](algorithms/{family}.md#{each.name}) | {description_of(each.item).summary} |"
                for each in entries
            ]
        overview += [f"## {TITLES[family]}", "\n".join([*head, *rows])]
        texts[f"algorithms/{family}.md"] = [f"{MARK}\n# {TITLES[family]}", LEGEND, *map(section, entries)]
    return {folder / name: "\n\n".join(parts) + "\n" for name, parts in {"algorithms.md": overview, **texts}.items()}


def row(variable: Variable) -> str:
    sentences = [variable.meaning[0].upper() + variable.meaning[1:], variable.detail]
    exists = [variable.when, "runs are traced" if variable.is_traced else ""]
    cells = [
        f"`{variable.name}`",
        ", ".join(variable.dimensions),
        ". ".join(filter(None, sentences)),
        variable.better or "",
        ", and ".join(filter(None, exists)),
    ]
    return f"| {' | '.join(cells)} |\n"


def results(text: str) -> str:
    """The page, with the rows of its table of variables written afresh."""
    rows = "".join(map(row, VARIABLES.values()))
    return re.sub(r"(\| Only if \|\n.*\n)(\|.*\n)*", lambda table: table[1] + rows, text)


OWNERS = {
    "Python": "builtins",
    "`list`, `deque`, `tuple`": "builtins:list collections:deque builtins:tuple",
    "`int`, `float`": "builtins:int builtins:float",
    "`math`": "math",
    "`operator`": "operator",
    "`itertools`": "itertools",
    "`statistics`": "statistics",
    "`bisect`, `heapq`, `copy`": "bisect heapq copy",
    "`np`": "numpy",
    "Arrays": "numpy:ndarray",
    "`np.linalg`": "numpy.linalg",
    "`rng`": "numpy.random:Generator",
    "`scipy.special`": "scipy.special",
    "`scipy.stats`": "scipy.stats",
    "`stats.norm`": "scipy.stats:norm",
    "`stats.beta`": "scipy.stats:beta",
    "The other laws": "scipy.stats:gamma scipy.stats:binom",
}


def compiling(text: str) -> str:
    """The page, with its table of operations written afresh."""
    import_module("scipy.stats")
    operations.list_all()
    rows = []
    for title, owners in OWNERS.items():
        names = {}
        for owner in map(pkgutil.resolve_name, owners.split()):
            for name in statistics.__all__ if owner is statistics else dir(owner):
                if not name.startswith("_") and (ways := operations_for(getattr(owner, name, None))):
                    names[name] = "†" if all(each.is_fallback for each in ways) else ""
        rows.append(f"| {title} | {', '.join(f'`{name}`{mark}' for name, mark in sorted(names.items()))} |\n")
    return re.sub(r"(\| Of \| Functions \|\n.*\n)(\|.*\n)*", lambda table: table[1] + "".join(rows), text)


def pages() -> dict[Path, str]:
    folder = Path(__file__).parent
    rewritten = {folder / "results.md": results, folder / "compiling.md": compiling}
    return algorithms(folder) | {page: rewrite(page.read_text(encoding="utf-8")) for page, rewrite in rewritten.items()}


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
