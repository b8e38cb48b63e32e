"""What earlier releases wrote still opens, and what they computed is still computed."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import ROOT, SWITCH, cli, run, write_plugin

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


def next_seed_of(released):
    return banditbench.run(json.loads(released.attrs["suite"]), seed=7, add=["uniform"])


@each_file
def test_a_released_file_merges_with_new_runs_of_its_suite(path):
    released = banditbench.load(path)
    merged = banditbench.merge(path, next_seed_of(released))
    assert merged.sizes["run"] == released.sizes["run"] + 4 and "uniform" in merged.policy
    old = merged.final_regret.sel(seed=[0], policy=released.policy)
    np.testing.assert_array_equal(old, released.final_regret.isel(run=slice(4)))
    assert banditbench.rerun(merged).differences == []


def test_the_code_of_a_released_files_own_plugin_is_neither_trusted_nor_said_to_have_changed():
    plugin = write_plugin("my.py", "class Mine(Policy):\n name = 'mine'\n def select(self, t, rng): return 1")
    old, new = (run(SWITCH, ["mine", "ucb1"], plugins=plugin, seed=seed) for seed in (0, 1))
    del old.attrs["build"]  # as release 1.0.0 wrote it
    with pytest.raises(banditbench.InputError, match="cannot show that the code is the same"):
        banditbench.merge(old, new)
    assert banditbench.rerun(banditbench.merge(old, run(SWITCH, ["exp3"]))).changes == []


def test_a_file_whose_numbers_this_build_does_not_give_is_not_merged():
    released = banditbench.load(RELEASED / "1.0.0-mixed.nc")
    released.final_regret.values[0, 1] += 1
    with pytest.raises(banditbench.InputError, match=r"another build .* ucb1 in unit-root"):
        banditbench.merge(released, next_seed_of(released))
