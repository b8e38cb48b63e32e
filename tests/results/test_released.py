"""What earlier releases wrote still opens, and what they computed is still computed."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import ROOT, cli

import banditbench

RELEASED = ROOT / "tests/data/released"
each_file = pytest.mark.parametrize("path", sorted(RELEASED.glob("*.nc")), ids=lambda path: path.name)


@each_file
def test_a_released_file_opens_whole(path):
    loaded, plain = banditbench.load(path), xr.load_dataset(path)
    assert set(loaded.coords) == set(plain.coords) and set(loaded.data_vars) == set(plain.data_vars)
    for name, variable in plain.variables.items():
        xr.testing.assert_identical(loaded.variables[name].to_base_variable(), variable.to_base_variable())
    np.testing.assert_equal(loaded.attrs, plain.attrs)


@each_file
def test_the_runs_of_a_released_file_repeat(path):
    outcome = banditbench.rerun(path)
    assert (outcome.runs, outcome.differences) == (xr.load_dataset(path).final_regret.count(), [])


@each_file
def test_a_released_file_can_be_analysed(path):
    assert "rupture d'été" in cli("results", "show", path)
    cli("report", path, "-o", "report.html")
    [claim] = banditbench.load(path).bandit.claims()
    assert len(claim.checks) == 2


def test_stability_gives_the_released_numbers():
    released = pd.read_csv(RELEASED / "1.0.0-stability.csv", index_col=0)
    means = banditbench.run("stability").final_regret.mean("run").to_pandas()
    np.testing.assert_allclose(means, released.loc[means.index, means.columns], rtol=1e-12)
