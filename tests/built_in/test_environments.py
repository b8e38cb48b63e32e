import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SWITCH, UNIT_ROOT, run

from banditbench import InputError, Policy
from banditbench_plugins.environments.autoregressive import Autoregressive
from banditbench_plugins.environments.mersenne import MersenneTwister


def test_policy_regret_by_hand():
    # Arm 0 pays 1 + x[t-1] and arm 1 pays 3. From x = 0 the best play earns 3, 4, 5; arm 0 earns 1, 2, 3.
    scenario = {"environment": "autoregressive", "coefficients": [[1, 1], [3, 0]], "noise": 0}
    results = run(scenario, ["fixed[arm=0]", "fixed[arm=1]"], horizon=3, runs=1).squeeze()
    assert results.regret.values.tolist() == [[2, 4, 6], [0, 1, 3]]
    assert results.optimal_reward.values.tolist() == [12, 12]


def test_history_is_oldest_first():
    scenario = {"environment": "autoregressive", "coefficients": [[0, 1, 0.5]], "noise": 0, "history": [10, 1]}
    assert run(scenario, ["fixed"], horizon=1, runs=1).total_reward.item() == 1 + 0.5 * 10


def test_order_zero_is_a_gaussian_bandit():
    scenario = {"environment": "autoregressive", "coefficients": [[1.0], [3.5]], "noise": 2}
    results = run(scenario, ["fixed"], horizon=100, runs=2000)
    np.testing.assert_allclose(results.final_regret, 250)
    assert float(results.total_reward.std()) == pytest.approx(20, rel=0.07)


@pytest.mark.parametrize("seed", [0, 17, 2**32 - 1])
def test_the_twister_draws_what_numpy_does(seed):
    twister = MersenneTwister()
    twister.seed(seed)
    assert [twister.normal() for _ in range(700)] == np.random.RandomState(seed).normal(0, 1, 700).tolist()


@st.composite
def coefficient_tables(draw):
    order = draw(st.integers(0, 3))
    row = st.tuples(st.floats(-5, 5), *[st.floats(0, 1.05 / max(1, order))] * order)
    return [list(each) for each in draw(st.lists(row, min_size=1, max_size=4))]


@given(coefficient_tables(), st.floats(0, 3))
def test_autoregressive_regret_never_falls(coefficients, noise):
    scenario = {"environment": "autoregressive", "coefficients": coefficients, "noise": noise}
    regret = run(scenario, ["uniform", "oracle"], horizon=100, runs=2).regret
    assert (regret.diff("t") >= 0).all() and (regret >= 0).all()
    assert (regret.sel(policy="oracle") == 0).all()


@given(coefficient_tables(), st.integers(1, 400))
def test_the_reward_range_follows_the_noise_free_optimum(coefficients, horizon):
    table = np.abs(coefficients)
    context, highest = np.eye(1, table.shape[1])[0], 0
    for _ in range(horizon):
        highest = (table @ context).max()
        context[1:] = [highest, *context[1:-1]][: len(context) - 1]
    low, high = Autoregressive(horizon, table, noise=0).problem.reward_range
    assert low <= table[:, 0].min()
    assert high == pytest.approx(highest, rel=0.05) or high == low + 1


@pytest.mark.parametrize(
    ("law", "variance"),
    [({}, 0.21), ({"rewards": "beta", "concentration": 6}, 0.03), ({"rewards": "gaussian", "noise": 2}, 4)],
)
def test_reward_laws_have_their_mean_and_variance(law, variance):
    rewards = run({"environment": "piecewise", "means": [[0.3]], **law}, ["fixed"], horizon=1, runs=40_000).total_reward
    assert float(rewards.mean()) == pytest.approx(0.3, abs=4 * (variance / 40_000) ** 0.5)
    assert float(rewards.var()) == pytest.approx(variance, rel=0.04)


def test_regret_across_a_change_point_by_hand():
    results = run({**SWITCH, "changes": [4]}, ["fixed"], horizon=5, runs=1)
    assert results.regret.values.ravel() == pytest.approx([0, 0, 0, 0.7, 1.4])


class Witness(Policy):
    """Plays arm 0, queries every arm, and writes down what it sees."""

    name = "witness"

    def __init__(self, problem):
        self.arms, self.horizon, self.seen = problem.arms, problem.horizon, []

    def select(self, t, rng):
        self.waiting = list(range(self.arms))
        return 0

    def query(self, t, rng):
        return self.waiting.pop() if self.waiting else None

    def update(self, arm, reward):
        self.seen.append({"played": reward})

    def observe(self, arm, reward):
        self.seen[-1][arm] = reward

    def alarm(self):
        if len(self.seen) == self.horizon:
            Path("seen.json").write_text(json.dumps(self.seen))
        return False


def test_queries_show_the_rewards_that_playing_earns_and_arms_are_independent():
    scenario = {"environment": "piecewise", "means": [[0.5, 0.5]], "rewards": "beta", "query_cost": 0.25}
    results = run(scenario, ["fixed[arm=1]", Witness], horizon=4000, runs=1, jobs=1).squeeze()
    seen = json.loads(Path("seen.json").read_text())
    first, second = (np.array([row[arm] for row in seen]) for arm in "01")
    assert first.tolist() == [row["played"] for row in seen]
    assert second.sum() == pytest.approx(float(results.total_reward[0]), rel=1e-12)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.06 and abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.06
    assert results.query_cost.values.tolist() == [0, 2000]


def test_failed_queries_are_paid_for_and_show_nothing():
    results = run({**SWITCH, "query_failure": 0.3, "query_cost": 1}, [Witness], horizon=2000, runs=1, jobs=1)
    assert results.query_cost.item() == 6000
    seen = json.loads(Path("seen.json").read_text())
    assert sum(len(row) - 1 for row in seen) == pytest.approx(4200, abs=4 * (6000 * 0.21) ** 0.5)


def test_the_query_budget_is_enforced():
    assert "max_queries" in run({**SWITCH, "max_queries": 2}, [Witness]).reason.item()


class Crier(Policy):
    name = "crier"
    compiled = True

    def __init__(self, problem):
        self.t = 0

    def select(self, t, rng):
        self.t = t
        return 0

    def alarm(self):
        return self.t in (3, 12, 15, 35)


def test_alarms_are_scored_by_hand():
    scenario = {**SWITCH, "segments": 4, "changes": [10, 20, 30]}  # the change in round 20 is missed
    results = run([scenario, UNIT_ROOT], [Crier], horizon=40, runs=1).squeeze()
    scores = [results[name].values for name in ("alarms", "false_alarms", "detection_delay")]
    np.testing.assert_array_equal(scores, [[4, np.nan], [2, np.nan], [(2 + 5) / 2, np.nan]])


def test_policies_are_not_shown_the_truth():
    problem = Autoregressive(100, np.array([[0.123, 0.456], [0.789, 0.25]]), intercept_bound=1).problem
    assert not {"0.123", "0.789"} & set(json.dumps(vars(problem)).replace(",", " ").split())


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ({"environment": "random-walk", "arms": 10, "means": [0, 1, 2]}, "it has 3 values, and there are 10 arms"),
        ({**SWITCH, "change_errors": []}, "one value for each of `changes`"),
    ],
)
def test_parameters_that_disagree_are_refused(scenario, cause):
    with pytest.raises(InputError, match=cause):
        run(scenario, ["uniform"])
