"""`fit`, on logs whose worlds are known."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from support import cli, run, write

import banditbench
from banditbench import Environment, Fit, History, InputError, Problem
from banditbench.deployment.advice import call_for_winner
from banditbench_plugins.environments.autoregressive import Autoregressive
from banditbench_plugins.environments.piecewise import Piecewise
from banditbench_plugins.fits import shortlists

ROWS = 6000
RNG = np.random.default_rng(0)
ARMS, NOISE, COINS, T = RNG.integers(0, 3, ROWS), RNG.normal(size=ROWS), RNG.random(ROWS), np.arange(ROWS)
SWITCHING = np.array([[0.8, 0.5, 0.2], [0.3, 0.5, 0.2], [0.3, 0.5, 0.7]])[
    np.searchsorted([2000, 4500], T, "right"), ARMS
]


def fitted(rewards, arms=ARMS, **options):
    return banditbench.fit(pd.DataFrame({"action": arms, "reward": rewards}), **options)


def drawn(world, field, runs=2000):
    rng = np.random.default_rng(0)
    return np.array([world.start(run, rng) or np.array(getattr(world, field)) for run in range(runs)])


def test_still_means_are_found_with_their_standard_errors():
    [scenario] = fitted(1e4 * (ARMS + NOISE * (1 + ARMS)))["scenarios"]
    assert scenario["name"] == "constant" and scenario["max_queries"] == 0
    np.testing.assert_allclose(scenario["noise"], [1e4, 2e4, 3e4], rtol=0.05)
    np.testing.assert_allclose(scenario["mean_errors"][0], [1e4, 2e4, 3e4] / np.sqrt(np.bincount(ARMS)), rtol=0.08)
    assert (abs(np.array(scenario["means"][0]) - [0, 1e4, 2e4]) < 3 * np.array(scenario["mean_errors"][0])).all()


def test_changes_are_found_and_only_the_arms_that_move_get_new_means():
    suite = fitted((COINS < SWITCHING) * 1)
    [scenario] = suite["scenarios"]
    assert scenario["rewards"] == "bernoulli" and suite["horizon"] == ROWS and not suite.doubt
    assert (np.diff(scenario["means"], axis=0) != 0).tolist() == [[True, False, False], [False, False, True]]
    assert fitted(SWITCHING + 0.01 * NOISE)["scenarios"][0]["noise"] == pytest.approx(0.01, rel=0.05)


def test_the_errors_of_change_points_cover_the_true_ones():
    covered = 0
    for coins in np.random.default_rng(1).random((20, ROWS)):
        found = Piecewise.fit_to(History("abc", (coins < SWITCHING) * 1.0, ARMS), T >= 0)[1].parameters
        misses = abs(np.subtract.outer([2001, 4501], found["changes"])) / found["change_errors"]
        covered += (misses.min(axis=1) < 2).sum()
    assert covered >= 34 and max(found["change_errors"]) < 100  # 95% of 40, less three deviations


def test_an_autoregression_is_least_squares_for_each_arm_with_its_covariance():
    rewards = lfilter([1], [1, -0.5, -0.3], 5 + ARMS + NOISE)
    suite = fitted(rewards)
    [scenario] = suite["scenarios"]
    assert scenario["history"] == [0, 0] and "robust-ar" in suite["policies"] and "kl-ucb" not in suite["policies"]
    rows = np.flatnonzero((ARMS == 1) & (T >= 24))
    terms = np.column_stack([np.ones(len(rows)), rewards[rows - 1], rewards[rows - 2]])
    covariance = np.linalg.inv(terms.T @ terms)
    gaps = scenario["coefficients"][1] - np.linalg.lstsq(terms, rewards[rows])[0]
    assert (abs(gaps) < 0.1 * np.sqrt(covariance.diagonal())).all()
    tables = {name: np.array(scenario[name]) for name in ("coefficients", "coefficient_errors")}
    np.testing.assert_allclose(
        np.cov(drawn(Autoregressive(9, **tables), "by_term", 1000)[..., 1].T), covariance, rtol=0.3
    )
    assert fitted(rewards[100:], ARMS[100:])["scenarios"][0]["history"][0] == pytest.approx(30, abs=6)


def test_no_run_of_a_fitted_unit_root_explodes():
    [scenario] = fitted(np.cumsum(NOISE + ARMS - 1))["scenarios"]
    tables = {name: np.array(scenario[name]) for name in ("coefficients", "coefficient_errors")}
    sums = drawn(Autoregressive(ROWS, **tables), "by_term", 100)[:, 1:].sum(axis=1)
    assert 0.99 < sums.min() < sums.max() < 1 + 1e-8


def test_each_run_draws_its_means_and_changes():
    means, errors = np.array([[0.02, 0.5], [0.02, 0.9]]), np.array([[0.01, 0.1], [0.01, 0]])
    world = Piecewise(1000, means, [500], mean_errors=errors, change_errors=[30])
    draws, starts = drawn(world, "means"), drawn(world, "starts")[:, 1]
    np.testing.assert_allclose([draws.mean(axis=0), draws.std(axis=0)], [means, errors], rtol=0.06, atol=1e-12)
    assert draws.min() > 0 and (draws[:, 0, 0] == draws[:, 1, 0]).all()
    np.testing.assert_allclose([starts.mean(), starts.std()], [500, 30], atol=2)
    scenario = {"environment": "piecewise", "means": [[0.5, 0.5]], "mean_errors": [[0.2, 0.2]]}
    regrets = run(scenario, ["oracle", "fixed"], 5, 20, compiled=False, jobs=1).final_regret.values[0]
    assert not regrets[0].any() and regrets[1].min() == 0 < regrets[1].std()


@pytest.mark.parametrize(
    ("rewards", "cause"),
    [
        (ARMS + NOISE + (ARMS - 1) * np.sin(T / 4), "still correlate"),
        (2 * ARMS + NOISE + 2 * np.sin(T / 30), "such as a season"),
        (np.exp(ARMS / 3 + 1.2 * NOISE), "heavier tails"),
    ],
)
def test_when_no_model_fits_it_says_so_and_replays_the_log(rewards, cause):
    suite = fitted(rewards)
    assert re.search(f"No model fits.*{cause}", suite["description"])
    assert [each["environment"] for each in suite["scenarios"]] == ["table"] and suite["tune"]


def test_a_thin_log_or_one_of_like_arms_cannot_tell():
    assert "too thin" in fitted((COINS < 0.006) * 1, T % 34)["doubt"]
    assert "arms are alike" in fitted(NOISE + (T > 3000))["doubt"]


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 1, 0.5, -3, 1e9])), min_size=3, max_size=90))
def test_any_small_log_gives_models_that_can_be_built(plays):
    arms, rewards = zip(*[(0, 1), (1, 0), (2, 0), *plays], strict=True)
    log = History("abc", np.array(rewards, float), np.array(arms))
    for environment in (Piecewise, Autoregressive):
        for fit in environment.fit_to(log, np.ones(len(log), bool)):
            assert np.isfinite(fit.predictions).all()
            if fit.parameters and not fit.objection:
                tables = {name: np.array(each) for name, each in fit.parameters.items() if np.ndim(each) == 2}
                assert environment(len(log), **fit.parameters | tables).problem.arms == 3


def test_a_plugins_model_competes_and_cannot_win_by_memorising():
    class Wave(Environment):
        name = "wave"

        def __init__(self, horizon, size=1.0):
            self.problem = Problem(arms=3, horizon=horizon, noise=1)

        @classmethod
        def fit_to(cls, history, seen):
            wave = (history.played - 1) * np.sin(T / 4)
            guesses = {"wave": wave, "parrot": np.where(seen, history.rewards, 0)}
            common = {"summary": "", "parameters": {"size": 1}, "policies": ["ucb1", "kl-ucb"]}
            return [Fit(name=name, predictions=each, **common) for name, each in guesses.items()]

    suite = fitted(NOISE + (ARMS - 1) * np.sin(T / 4), plugins=[Wave])
    assert suite["scenarios"] == [{"name": "wave", "environment": "wave", "size": 1}] and suite["policies"] == ["ucb1"]


def test_the_command_writes_a_suite_and_a_figure_and_over_nothing_else():
    frame = pd.DataFrame({"When": T, "Ad": np.array(["$x$", "y", "z"])[ARMS], "Sold": COINS < SWITCHING})
    frame[::-1].to_csv("log.csv", sep=";", index=False)
    printed = cli("fit", "log.csv", "--action", "ad", "--reward", "sold", "--time", "when", "-o", "out/mine.toml")
    assert "3 arms ($x$, y, z), 6,000 rows" in printed and "2 changes" in printed
    suite = tomllib.loads(Path("out/mine.toml").read_text(encoding="utf-8"))
    assert suite["scenarios"] == [fitted((COINS < SWITCHING) * 1)["scenarios"][0] | {"arm_names": ["$x$", "y", "z"]}]
    assert Path("out/mine-fit.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="it exists and is not a fitted suite"):
        fitted(NOISE, output=write("theirs.toml", "title = 'mine'"))


def test_a_table_of_every_arm_is_replayed_from_its_file():
    pd.DataFrame({"a": NOISE[:201], "b": NOISE[-201:]}).to_csv("table.csv", index=False)
    banditbench.fit("table.csv", output="out/mine.toml")
    results = banditbench.run("out/mine.toml", policies="ucb1", tune=False, runs=2, compiled=False, jobs=1)
    assert results.arm_name.values.tolist() == ["a", "b"] and results.horizon.values.tolist() == [201, 100, 101]


WORLDS = [
    ({"environment": "piecewise", "means": [[0.2, 0.7], [0.9, 0.1]], "max_queries": 0}, shortlists.CHANGING),
    ({"environment": "piecewise", "means": [[2, 7], [9, 1]], "rewards": "gaussian"}, ["sw-ucb", "d-thompson"]),
    ({"environment": "autoregressive", "coefficients": [[1, 0.5], [2, 0.3]]}, shortlists.AUTOREGRESSIVE),
]


@pytest.mark.parametrize(("world", "policies"), WORLDS)
def test_the_printed_call_builds_each_policy_as_it_was_played(world, policies):
    results = run(world, list(policies), 30, 1, compiled=False, jobs=1).isel(run=[0] * 100)
    results["tuning"] = results.told.copy(data=np.full(results.told.shape, "", object))
    for policy in policies:
        bandit = eval(call_for_winner(results.sel(policy=[policy])))
        for name, value in json.loads(results.parameters.sel(policy=policy).item()).items():
            assert not isinstance(value, int | float) or getattr(bandit.policy, name, value) == value, (policy, name)
        bandit.update(bandit.select(), 1)
