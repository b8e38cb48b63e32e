"""A loaded result answers as xarray's own dataset does, and takes several labels in one `sel`."""

import pickle
import warnings

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SWITCH, run

import banditbench

GAPS = {"easy": 0.6, "hard": 0.1, "middling": 0.3, "also hard": 0.1}
POLICIES = ["fixed", "oracle", "fixed[arm=1]", "uniform"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    scenarios = [
        {
            "name": name,
            "environment": "piecewise",
            "means": [[0.2, 0.2 + gap]],
            "labels": {"gap": gap, "order": i, "setting": "ABAB"[i], "method": "pqrs"[i]},
        }
        for i, (name, gap) in enumerate(GAPS.items())
    ]
    run(
        scenarios,
        POLICIES,
        horizon=100,
        runs=3,
        suite={"checkpoints": 2},
        output=(path := tmp_path_factory.mktemp("it") / "a.nc"),
    )
    return path


@pytest.fixture
def results(path):
    return banditbench.load(path)


def some(values):
    return st.lists(st.sampled_from(list(values)), min_size=1, max_size=4, unique=True)


def step(name, function, *arguments):
    return st.tuples(*arguments).map(lambda drawn: (name, function, drawn))


def weights(names):
    return xr.DataArray(np.arange(1.0, len(names) + 1), {"policy": names})


STEPS = st.one_of(
    step("reindex", lambda d, names: d.reindex(policy=names), some([*POLICIES, "absent"])),
    step("reindex scenarios", lambda d, names: d.reindex(scenario=names), some(GAPS)),
    step("weigh", lambda d, names: d * weights(names), some(POLICIES)),
    step("weigh from the left", lambda d, names: weights(names) * d, some(POLICIES)),
    step("subtract", lambda d, names: d - d.sel(policy=names), some(POLICIES)),
    step("isel", lambda d, places: d.isel(scenario=places), some(range(4)) | st.integers(0, 3)),
    step("sel", lambda d, names: d.sel(scenario=names), some(GAPS)),
    step("sel a label", lambda d, gap: d.sel(gap=gap), st.sampled_from([0.1, 0.3, 0.2])),
    step("sel a list", lambda d, names: d.sel({"method": names}), some("pqrsz")),
    step("sel nearest", lambda d, x: d.sel(order=x, method="nearest"), st.floats(0, 3)),
    step("sel and drop", lambda d, name: d.sel({"method": name}, drop=True), st.sampled_from("pq")),
    step("sortby", lambda d, name: d.sortby(name), st.sampled_from(["gap", "algorithm", "policy"])),
    step("roll", lambda d, coords: d.roll(scenario=1, roll_coords=coords), st.booleans()),
    step("drop", lambda d, name: d.drop_vars(name), st.sampled_from(["gap", "algorithm"])),
    step("assign", lambda d: d.assign_coords(gap=2 * d.gap)),
    step("rename", lambda d: d.rename(gap="distance")),
    step("swap", lambda d: d.swap_dims(scenario="order")),
    step("where", lambda d, drop: d.where(d.gap > 0.2, drop=drop), st.booleans()),
    step("group", lambda d: d.groupby("setting").mean()),
    step("mean", lambda d, dimension: d.mean(dimension), st.sampled_from(["run", "policy"])),
    step("concat", lambda d: xr.concat([d.isel(policy=[1]), d.isel(policy=[0])], "policy")),
    step("stack", lambda d: d.stack(pair=["scenario", "policy"])),
    step("ufunc", np.negative),
    step("pickle", lambda d: pickle.loads(pickle.dumps(d))),
)


@settings(max_examples=150)
@given(st.lists(STEPS, min_size=1, max_size=4), st.sampled_from(["final_regret", ["final_regret", "regret"]]))
def test_any_chain_of_operations_gives_what_plain_xarray_gives(path, steps, names):
    ours, plain = banditbench.load(path)[names], xr.load_dataset(path)[names]
    for name, function, arguments in steps:
        try:
            with warnings.catch_warnings(action="ignore"):
                plain = function(plain, *arguments)
        except Exception as error:
            if name != "sel a list":  # where labels repeat, only xarray refuses a list
                with pytest.raises(type(error)):
                    function(ours, *arguments)
            return
        with warnings.catch_warnings(action="ignore"):
            ours = function(ours, *arguments)
        assert ours.identical(plain) and list(ours.xindexes) == list(plain.xindexes), name
    if ours.sizes:
        ours, plain = (each.rename("it") if isinstance(each, xr.DataArray) else each for each in (ours, plain))
        assert ours.to_dataframe().equals(plain.to_dataframe())


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "setting": st.sampled_from("AB") | some("AB"),
            "gap": st.sampled_from([0.1, 0.6])
            | st.builds(slice, st.sampled_from([None, 0.05, 0.3]), st.sampled_from([None, 0.35])),
            "order": st.builds(slice, st.integers(0, 2), st.none()),
            "scenario": some(GAPS),
        },
    ).filter(lambda labels: len(labels) > 1)
)
def test_several_labels_pick_the_entries_that_have_them_all(path, labels):
    results = banditbench.load(path)

    def has(value, wanted):
        if isinstance(wanted, slice):
            return (wanted.start or 0) <= value <= (wanted.stop or 9)
        return value in wanted if isinstance(wanted, list) else value == wanted

    expected = {
        name for name in GAPS if all(has(results[key].sel(scenario=name).item(), each) for key, each in labels.items())
    }
    if not expected:
        with pytest.raises(KeyError):
            results.sel(labels)
        return
    chosen = results.sel(labels)
    assert set(np.atleast_1d(chosen.scenario)) == expected
    assert ("scenario" not in chosen.dims) == (
        len(expected) == 1 and not any(isinstance(each, list | slice) for each in labels.values())
    )
    np.testing.assert_allclose(chosen.final_regret.sel(policy="fixed", run=0), 100 * chosen.gap)


def test_labels_move_with_their_values(results):
    regret = results.final_regret.mean("run")
    assert regret.reindex(policy=["oracle", "fixed"]).sel(algorithm="fixed", scenario="easy") == pytest.approx(60)
    assert regret.reindex(scenario=["hard", "easy"]).sel(gap=0.6, setting="A", policy="fixed") == pytest.approx(60)
    assert (regret * weights(["uniform", "fixed"])).sel(algorithm="fixed", gap=0.6) == pytest.approx(120)
    assert {"gap", "algorithm"} <= set(regret.to_dataframe())
    other = run({**SWITCH, "name": "easy"}, ["exp3", "fixed"], runs=3)
    assert (results.final_regret - other.final_regret).policy.values.tolist() == ["fixed"]


def test_a_list_keeps_its_order_and_a_typo_in_it_is_an_error(results):
    assert results.sel(setting=["B", "A"]).setting.values.tolist() == ["B", "B", "A", "A"]
    for labels in ({"setting": ["A", "typo"]}, {"setting": ["A", "typo"], "gap": 0.6}):
        with pytest.raises(KeyError, match="typo"):
            results.sel(labels)


def test_method_is_an_option_or_a_label(results):
    assert results.sel(setting="A", gap=0.12, method="nearest").scenario == "middling"
    assert results.sel(method="q").scenario == "hard" and results.sel(method="s", gap=0.1).scenario == "also hard"


def test_a_range_of_unsorted_labels_goes_by_value(results):
    assert results.sel(gap=slice(0.2, 0.7)).scenario.values.tolist() == ["easy", "middling"]


@pytest.mark.parametrize(
    "derive",
    [
        lambda d: d.regret,
        lambda d: d["pulls"].where(d.pulls >= 0).fillna(0).quantile(0.5, "run"),
        lambda d: np.sqrt(d.final_regret + 1),
        lambda d: d.final_regret.mean("run").idxmin("policy"),
        lambda d: d.regret.rolling(t=2).mean(),
        lambda d: d.final_regret.weighted(d.run + 1).mean("run"),
        lambda d: d.final_regret.groupby("algorithm").mean(),
        lambda d: d.bandit.summary()["mean"],
        lambda d: d.bandit.cost_per_step(),
    ],
)
def test_what_is_derived_from_a_result_takes_several_labels_too(results, derive):
    assert derive(results).sel(setting="B", order=3).scenario == "also hard"
