"""What every built-in owes its users."""

import re

import pytest

from banditbench.registry.catalogue import Registry
from banditbench.registry.docstrings import description_of
from banditbench.suite.knobs import ranges_of
from banditbench.testing import check_plugin

BUILT_IN = [
    each
    for kind in ("policy", "detector", "environment")
    for each in Registry().entries(kind)
    if each.origin == "banditbench"
]


@pytest.mark.slow
@pytest.mark.parametrize("entry", BUILT_IN, ids=lambda entry: entry.name)
def test_every_built_in_passes_the_plugin_checks(entry, monkeypatch):
    monkeypatch.setattr("banditbench.testing._ENVIRONMENTS", 1)  # a second one costs a compilation, and shows little
    assert entry.item.compiled
    check_plugin(entry.name)


@pytest.mark.parametrize("entry", BUILT_IN, ids=lambda entry: entry.name)
def test_every_built_in_explains_itself(entry):
    description = description_of(entry.item)
    assert description.summary and "Checked against" in description.sections
    assert "Source" in description.sections or entry.name in ("oracle", "uniform", "fixed", "restart")
    assert ("bibtex" in vars(entry.item)) == ("Source" in description.sections)
    assert entry.kind != "policy" or {"Assumes", "Costs"} <= description.sections.keys()
    for name, each in description.parameters.items():  # a symbol alone explains nothing
        assert len(re.findall(r"[a-z]{2,}", each.description)) > 1 and each.shown_default != "none", name


WITHOUT_KNOBS = {"oracle", "restart-oracle", "uniform", "fixed", "predictive-sampling"}


@pytest.mark.parametrize(
    "entry", [each for each in BUILT_IN if each.kind != "environment"], ids=lambda entry: entry.name
)
def test_every_built_in_with_a_knob_declares_a_range_that_holds_its_default(entry):
    ranges, parameters = ranges_of(entry.item), description_of(entry.item).parameters
    assert bool(ranges) == (entry.name not in WITHOUT_KNOBS)
    for name, span in ranges.items():
        default = parameters[name].default
        assert not isinstance(default, int | float) or span.low <= default <= span.high, name
