"""Skipping the arms that cannot win never changes a choice."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import kl_index, run

from banditbench import Chooser, IndexPolicy, Problem, RisingIndices
from banditbench_plugins.policies.bounds import kl_bound, kl_floor
from banditbench_plugins.policies.ucb1 import Ucb1

BONUSES = {
    "ucb": lambda count, clock: math.sqrt(math.log(clock) / count),
    "flat at first": lambda count, clock: math.sqrt(max(0.0, math.log(clock / (20 * count))) / count),
    "steps": lambda count, clock: clock // 25 / count,
    "rounded badly": lambda count, clock: (1 + 1e-13 * math.sin(clock)) / math.sqrt(count),
    "none": lambda count, clock: 0.0,
}


class Tallies:
    def __init__(self, arms, bonus):
        self.counts, self.sums, self.bonus, self.calls = [0] * arms, [0.0] * arms, BONUSES[bonus], 0

    def mean(self, arm):
        return self.sums[arm] / max(1, self.counts[arm])

    def index(self, arm, clock):
        self.calls += 1
        return self.mean(arm) + self.bonus(self.counts[arm], clock) if self.counts[arm] else math.inf

    def floor(self, arm, clock):
        return self.index(arm, clock) - 0.01


@settings(max_examples=150, deadline=None)
@given(
    arms=st.sampled_from([1, 2, 5, 17, 40]),
    bonus=st.sampled_from(list(BONUSES)),
    ties=st.sampled_from(["random", "first"]),
    rewards=st.sampled_from([[0.0, 1.0], [0.1, 0.2, 0.3], [-math.inf, 1.0], np.linspace(-1, 1, 999)]),
    batch=st.sampled_from([1, 1, 3, 50]),
    availability=st.sampled_from([1, 1, 0.5]),
    forgetting=st.sampled_from([0, 0.05]),
    seed=st.integers(0, 999),
)
def test_it_chooses_as_a_full_scan_does(arms, bonus, ties, rewards, batch, availability, forgetting, seed):
    available = np.ones(arms, bool)
    problem = Problem(arms=arms, horizon=300, batch=batch, available=available if availability < 1 else None)
    race, scan, tallies = RisingIndices(problem, ties, scanned=0), Chooser(problem, ties), Tallies(arms, bonus)
    world, ours, theirs, played = np.random.default_rng(seed), np.random.default_rng(0), np.random.default_rng(0), []
    for t in range(1, 301):
        available[:] = world.random(arms) < availability
        available[world.integers(arms)] = True
        clock = 1 + sum(tallies.counts) if forgetting else t  # the first may stand still, or fall
        played.append(race.best(tallies.index, clock, ours, tallies.floor if seed % 2 else None))
        assert played[-1] == scan.best(np.array([tallies.index(arm, clock) for arm in range(arms)]), theirs)
        while played and t % batch == 0:
            tallies.counts[arm := played.pop()] += 1
            tallies.sums[arm] += world.choice(rewards)
            race.change(arm, tallies.mean(arm))
        if world.random() < forgetting:
            tallies.counts[arm := world.integers(arms)], tallies.sums[arm] = 0, 0.0
            race.change(arm, 0.0)


@pytest.mark.parametrize("digits", [0, 9], ids=["many ties", "no ties"])
def test_it_computes_few_of_the_indices(digits):
    race, tallies, rng = RisingIndices(Problem(arms=400, horizon=4000)), Tallies(400, "ucb"), np.random.default_rng(0)
    for t in range(1, 4001):
        tallies.counts[arm := race.best(tallies.index, t, rng)] += 1
        tallies.sums[arm] += round(rng.random(), digits)
        race.change(arm, tallies.mean(arm))
    assert tallies.calls < 4000 * 400 / 10


@given(mean=st.floats(0, 1), divergence=st.floats(0, 50))
def test_the_floor_of_a_kl_bound_is_below_it(mean, divergence):
    assert kl_floor(mean, divergence) <= min(kl_bound(mean, divergence), kl_index(mean, divergence) + 1e-7)


def test_an_index_that_is_nan_is_an_error():
    race = RisingIndices(Problem(arms=40, horizon=9), scanned=0)
    with pytest.raises(ValueError, match="NaN"):
        race.best(lambda arm, clock: math.nan if arm == 33 else arm, 1, np.random.default_rng(0))


def test_an_index_that_falls_is_an_error():
    with pytest.raises(ValueError, match="has fallen"):
        RisingIndices(Problem(arms=40, horizon=9), scanned=0).best(
            lambda arm, clock: arm - clock, 1, np.random.default_rng(0)
        )


def test_a_subclass_does_not_inherit_the_promise_that_its_index_rises():
    def falling(self, arm, t):
        return self.means[arm] + 100 / (t + arm * self.pulls[arm])

    def plays(base):
        cls = type("Falling", (base,), {"index": falling})
        policy, rng = cls(Problem(arms=70, horizon=300)), np.random.default_rng(0)
        for t in range(1, 301):
            policy.update(policy.select(t, rng), rng.random())
        return list(policy.pulls)

    assert plays(Ucb1) == plays(IndexPolicy)


@pytest.mark.parametrize("arms", [10, 70], ids=["in vectors", "with ceilings"])
def test_ucb1_plays_its_formula_while_arms_are_forgotten(arms):
    policy, rng = Ucb1(Problem(arms=arms, horizon=400), ties="first"), np.random.default_rng(0)
    for t in range(1, 401):
        bonuses = [math.sqrt(2 * math.log(t - 1) / each) if each else math.inf for each in policy.pulls]
        arm = policy.select(t, rng)
        assert arm == np.argmax(policy.means + bonuses)
        policy.update(arm, rng.random())
        if t % 50 == 0:
            policy.forget(arm)


@pytest.mark.slow
def test_policies_that_skip_arms_can_be_restarted_in_machine_code():
    """A restart copies the learner, which machine code can do only if its parts are not shared."""
    scenario = {"environment": "piecewise", "means": np.linspace([0.9, 0.0], [0.0, 0.9], 20).T ** 8 * 2}
    policies = ["glr-ucb", "restart[base=ucb1]", "restart[base=thompson]"]
    fast, plain = (run(scenario, policies, 3000, 2, compiled=compiled) for compiled in (True, False))
    assert (fast.engine == "compiled").all() and (fast.alarms.sum("run") > 0).all()
    np.testing.assert_array_equal(fast.pulls, plain.pulls)
