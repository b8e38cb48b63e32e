"""Plugins as researchers first write them compile unchanged, and play as they do in the interpreter."""

import pytest
from support import ROOT, assert_same_numbers, run

from banditbench.registry.catalogue import Kind, Registry

DRAFTS = sorted((ROOT / "tests/data/drafts").glob("*.py"))
QUICK = {"bob", "contextual", "fdsw", "master", "mix_ts", "rotting", "tsallis"}
INTERPRETED = {"adswitch": "dict", "lb_sda": "dict", "successive_elimination": "dict", "besa": "recursion"}
SWITCHING = {"environment": "piecewise", "means": [[0.2, 0.5, 0.8, 0.4, 0.6], [0.9, 0.5, 0.1, 0.4, 0.3]]}


def suite_for(path):
    """The file's policy in the file's environment, with a built-in for whichever it lacks."""
    names = {each.kind: each.name for each in Registry().add(path)}
    scenario = {"environment": names[Kind.ENVIRONMENT]} if Kind.ENVIRONMENT in names else SWITCHING
    return scenario, [names.get(Kind.POLICY, "ucb1")]


@pytest.mark.parametrize(
    "path", [pytest.param(each, id=each.stem, marks=() if each.stem in QUICK else pytest.mark.slow) for each in DRAFTS]
)
def test_a_first_draft(path):
    fast, plain = (run(*suite_for(path), 600, 2, plugins=[path], jobs=1, compiled=each) for each in (True, False))
    assert fast.status.item() == "ok"
    assert_same_numbers(fast, plain)
    if path.stem in INTERPRETED:
        assert fast.engine.item() != "compiled" and INTERPRETED[path.stem] in fast.reason.item()
    else:
        assert fast.engine.item() == "compiled", fast.reason.item()
