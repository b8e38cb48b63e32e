"""A run's numbers depend on the seed, the scenario, the run and the policy, and on nothing else."""

import numpy as np
from support import SWITCH, UNIT_ROOT, assert_same_numbers, run

import banditbench
from banditbench import Policy


def test_a_policy_for_unit_rewards_is_skipped_on_others():
    pair = run([SWITCH, UNIT_ROOT], ["kl-ucb"], horizon=5).sel(scenario="root")
    assert (pair.status.item(), pair.reason.item()) == ("skipped", "needs rewards in [0, 1]")


def test_compiled_and_interpreted_agree_to_the_last_bit():
    policies = [
        "ar-ucb",
        "ar-ucb[bonus=last-pull]",
        "ucb1",
        "exp3",
        "b-exp3",
        "ar2",
        "wmd",
        "oracle",
        "uniform",
        "fixed",
    ]
    scenarios = [
        UNIT_ROOT,
        {**UNIT_ROOT, "name": "twisted", "mt19937_seed": 3},
        {**SWITCH, "query_failure": 0.2},
        {**SWITCH, "name": "beta", "rewards": "beta"},
        {**SWITCH, "name": "gaussian", "rewards": "gaussian"},
    ]
    fast, plain = (run(scenarios, policies, horizon=700, runs=2, compiled=each) for each in (True, False))
    assert set(fast.engine.values.flat) == {"compiled", ""} and set(plain.engine.values.flat) == {"interpreted", ""}
    assert_same_numbers(fast, plain)
    assert not (fast.regret.diff("t") < 0).any()
    assert (fast.regret.sel(policy="oracle") == 0).all()


def test_code_for_one_size_agrees_with_code_for_any_size():
    few, many = (run(UNIT_ROOT, ["ar-ucb", "exp3"], horizon=10_000, runs=runs) for runs in (3, 100))
    assert_same_numbers(few, many.isel(run=slice(3)))


def test_one_worker_agrees_with_several_and_all_runs_differ():
    one, several = (run(UNIT_ROOT, ["ucb1", "exp3"], horizon=10_000, runs=150, jobs=jobs) for jobs in (1, 3))
    assert_same_numbers(one, several)
    assert len(np.unique(one.total_reward)) == 300


def test_other_policies_and_scenarios_change_nothing():
    alone = run(SWITCH, ["exp3"])
    among = run([{**SWITCH, "name": "first"}, SWITCH], ["uniform", "ucb1", "exp3"], runs=9)
    assert_same_numbers(alone, among.sel(scenario=["switch"], policy=["exp3"], run=alone.run))


def test_the_seed_matters():
    assert (run(UNIT_ROOT, ["fixed"]).total_reward != run(UNIT_ROOT, ["fixed"], seed=1).total_reward).all()


def test_all_policies_meet_the_same_noise():
    optimal = run(UNIT_ROOT, ["ucb1", "exp3", "uniform"]).optimal_reward
    assert (optimal == optimal.isel(policy=0)).all()


class Dice(Policy):
    name = "dice"
    compiled = True

    def __init__(self, problem):
        self.faces, self.odds = np.array([4, 8, 9]), np.array([0.2, 0.5, 0.3])

    def select(self, t, rng):
        total = rng.integers(2, 7) + rng.integers(2**31 - 9**9) + rng.integers(1) + rng.integers(5, size=2)[1]
        total += (
            rng.choice(5) + rng.choice(self.faces) + rng.choice(self.faces, p=self.odds) + rng.choice(3, p=self.odds)
        )
        total += 1e6 * (rng.standard_normal() + rng.beta(0.5, 2.0))
        return int(total + 1e6 * rng.random()) % 3


def test_the_compiled_generator_draws_what_numpy_does():
    fast = run(SWITCH, [Dice], horizon=3000)
    assert fast.engine.item() == "compiled"
    assert_same_numbers(fast, run(SWITCH, [Dice], horizon=3000, compiled=False))


def test_ties_are_broken_evenly():
    pulls = run({"environment": "piecewise", "means": [[0.5] * 4]}, ["ucb1"], horizon=1, runs=8000).pulls.sum("run")
    assert abs(pulls - 2000).max() < 4 * (8000 * 0.25 * 0.75) ** 0.5


def test_shuffling_the_arms_moves_regret_by_sampling_error_only():
    orders = {"rising": [0.4, 0.5, 0.6], "falling": [0.6, 0.5, 0.4]}
    scenarios = [{"name": name, "environment": "piecewise", "means": [means]} for name, means in orders.items()]
    regret = run(scenarios, ["ucb1"], horizon=20, runs=5000).final_regret.squeeze()
    assert abs(regret[0].mean() - regret[1].mean()) < 4 * (regret.var("run").sum() / 5000) ** 0.5


def test_the_main_job_runs_at_full_size():
    results = banditbench.run("stability")
    assert dict(results.regret.sizes) == {"scenario": 15, "policy": 5, "run": 100, "t": 200}
    assert (results.engine == "compiled").all() and (results.regret.diff("t") >= 0).all()
    assert (results.pulls.sum("arm") == 10_000).all()
    assert results.regret.sel(setting="B", stability=0.999, policy="ar-ucb").dims == ("run", "t")


def test_many_drawn_runs_are_the_same_in_worker_processes():
    scenario = {"environment": "random-piecewise", "availability": 0.8}
    here, there = (run(scenario, ["uniform"], horizon=20, runs=200, jobs=jobs) for jobs in (1, 2))
    assert_same_numbers(here, there)
    assert_same_numbers(here, run(scenario, ["uniform"], horizon=20, runs=200, jobs=1, compiled=False))
