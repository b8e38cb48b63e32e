"""Detectors against a direct computation on the whole stream, and the policies built on them step by step."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    SWITCH,
    assert_highest_bound,
    assert_same_numbers,
    coin_flips,
    kl,
    near_their_references,
    rewards_of,
    run,
    script,
    tallies,
)

import banditbench
from banditbench import Detector, Policy, Problem, Unsuitable
from banditbench_plugins.detectors.cumulative import Cusum, PageHinkley
from banditbench_plugins.detectors.halves import Halves
from banditbench_plugins.detectors.shiryaev_roberts import ShiryaevRoberts
from banditbench_plugins.detectors.splits import Adwin, Glr
from banditbench_plugins.policies.adapt_eve import AdaptEve
from banditbench_plugins.policies.adr import Adr
from banditbench_plugins.policies.detect_and_restart import CusumUcb, GlrUcb, MUcb, SrUcb
from banditbench_plugins.policies.references import Fixed

T = 700
PROBLEM = Problem(arms=3, horizon=T, max_queries=3, hints={"changes": 1})
FLIPS = coin_flips([0.95, 0.4, 0.05], T)


def climb(steps):
    """The value of g ← max(0, g + step), as the largest sum of latest steps."""
    return max([0, *np.cumsum(steps[::-1])])


def cusum(x):
    return len(x) > 20 and max(climb(sign * (x[20:] - x[:20].mean()) - 0.1) for sign in (1, -1)) >= 4.01


def page_hinkley(x):
    return climb(x.cumsum() / np.arange(1, len(x) + 1) - x - 0.05) > 4.01


def halves(x):
    return len(x) >= 30 and abs(x[-15:].sum() - x[-30:-15].sum()) > 7.5


def glr(x, every=1):
    splits = range(1, len(x), every)
    gains = [s * kl(x[:s].mean(), x.mean()) + (len(x) - s) * kl(x[s:].mean(), x.mean()) for s in splits]
    return max(gains, default=0) > math.log(len(x) ** 1.5 * math.sqrt(T))


def adwin(x):
    def width(n):
        return math.sqrt(math.log(10) / (2 * n))

    return any(abs(x[:s].mean() - x[s:].mean()) >= width(s) + width(len(x) - s) for s in range(1, len(x)))


def shiryaev_roberts(x):
    candidates = np.array([i / 20 for i in range(1, 20) if i != 10])[:, None]
    ratios = (x * candidates + (1 - x) * (1 - candidates)) / 0.5
    return ratios[:, ::-1].cumprod(axis=1).sum(axis=1).mean() >= T


def gaussian_shiryaev_roberts(x):
    return np.exp(np.cumsum(((x - 0.5) ** 2 - (x - 0.8) ** 2)[::-1] / (2 * 0.4**2))).sum() >= T


DETECTORS = {
    cusum: lambda: Cusum(PROBLEM, 20, 0.1, 4.01),
    page_hinkley: lambda: PageHinkley(PROBLEM, 0.05, 4.01),
    halves: lambda: Halves(PROBLEM, 30, 7.5),
    glr: lambda: Glr(PROBLEM, test_every=1, split_every=1),
    adwin: lambda: Adwin(PROBLEM, 0.1),
    shiryaev_roberts: lambda: ShiryaevRoberts(PROBLEM, before=0.5),
    gaussian_shiryaev_roberts: lambda: ShiryaevRoberts(Problem(arms=3, horizon=T, noise=0.4), before=0.5, after=0.8),
}


@pytest.mark.parametrize("direct", DETECTORS, ids=lambda direct: direct.__name__)
@given(seed=st.integers(0, 2**32), fractional=st.booleans())
def test_a_detector_alarms_when_its_rule_says(direct, seed, fractional):
    rng, means = np.random.default_rng(seed), np.repeat([0.98, 0.02, 0.98], 45)
    rewards = rng.beta(9 * means, 9 * (1 - means)) if fractional else 1.0 * (rng.random(135) < means)
    detector, start, alarms = DETECTORS[direct](), 0, 0
    for n, reward in enumerate(rewards, 1):
        detector.observe(2, 0.5)  # another arm, which must not matter
        alarm = detector.observe(1, reward)
        assert alarm == direct(rewards[start:n])
        if alarm:
            detector.forget(1)
            start, alarms = n, alarms + 1
    assert alarms


def test_a_detector_does_not_keep_its_whole_history():
    for detector in (Glr, Adwin, Halves):
        short, long = (vars(detector(Problem(arms=3, horizon=horizon))).values() for horizon in (10**4, 10**9))
        assert sum(map(np.size, short)) == sum(map(np.size, long))


def test_cusum_ucb():
    policy, twin, kept, alarms = CusumUcb(PROBLEM, 20, 0.1, 4.01), np.random.default_rng(0), [], 0
    rng = np.random.default_rng(0)
    for t, row in enumerate(FLIPS, 1):
        twin.bit_generator.state = rng.bit_generator.state
        arm = policy.select(t, rng)
        if twin.random() < math.sqrt(math.log(T) / T):
            assert arm == int(3 * twin.random())
        else:
            assert_highest_bound(arm, *tallies(kept, np.ones(len(kept))), math.log(max(1, len(kept))), 1)
        policy.update(arm, row[arm])
        kept.append((arm, row[arm]))
        alarm = policy.alarm()
        assert alarm == cusum(np.array(rewards_of(kept, arm)))
        kept, alarms = [each for each in kept if not (alarm and each[0] == arm)], alarms + alarm
    assert alarms


@pytest.mark.parametrize("name", ["m-ucb", "glr-ucb", "sr-ucb"])
def test_policies_that_restart_all_arms(name):
    policy = {"m-ucb": MUcb(PROBLEM, 30, 7.5), "glr-ucb": GlrUcb(PROBLEM), "sr-ucb": SrUcb(PROBLEM, before=0.5)}[name]
    rng, kept, heard, episode = np.random.default_rng(0), [], [], 1
    for t, row in enumerate(FLIPS, 1):
        share = math.sqrt(3 * (15 + 3 * 30**0.5) / (2 * T) if name == "m-ucb" else episode * 3 * math.log(T) / T)
        age, arm = len(kept) + 1, policy.select(t, rng)
        if name != "sr-ucb" and 1 <= age % int(3 / share) <= 3:
            assert arm == age % int(3 / share) - 1
        else:
            assert_highest_bound(
                arm, *tallies(kept, np.ones(age - 1)), math.log(age), None if name == "glr-ucb" else 2**0.5
            )
        queried = list(iter(lambda t=t: policy.query(t, rng), None))
        assert queried == ([(t - 1) % 3] if name == "sr-ucb" else [])
        policy.update(arm, row[arm])
        kept.append((arm, row[arm]))
        for watched in queried:
            policy.observe(watched, row[watched])
        heard.append((watched := [*queried, arm][0], row[watched]))
        x = np.array(rewards_of(heard, watched))
        expected = (
            halves(x) if name == "m-ucb" else shiryaev_roberts(x) if name == "sr-ucb" else age % 10 == 1 and glr(x, 5)
        )
        assert policy.alarm() == expected
        if expected:
            kept, heard, episode = [], [], episode + 1
    assert episode > 1


def test_adr_watches_each_blocks_favourite():
    class Moving(Policy):
        def select(self, t, rng):
            return 1 if t <= 30 else 0 if t <= 90 else 2

    def expected(t):  # K·N = 30, so blocks end in rounds 30, 90, 210 and 450
        watched, upcoming, end = next(
            each for each in [(None, None, 30), (1, 0, 90), (0, 2, 210), (2, 2, 450)] if t <= each[2]
        )
        if watched is not None and (t % 3 == 0 or (t % 3 == 1 and t > end - 30)):
            return upcoming if t % 3 else watched
        return Moving(PROBLEM).select(t, None)

    assert [arm for _, arm, _ in script(Adr(PROBLEM, Moving), np.zeros((450, 3)))] == list(map(expected, range(1, 451)))


def test_adr_begins_again_at_an_alarm():
    policy = Adr(PROBLEM, Fixed, delta=0.1)
    ages = [policy.age for _ in script(policy, np.repeat([[1.0] * 3, [0.0] * 3], 100, axis=0))]
    assert ages.index(1, 1) == next(n for n in range(101, 200) if adwin(np.repeat([1.0, 0.0], 100)[:n]))


def assert_ucb_tuned(arm, history, arms=3):
    indices = []
    for x in (rewards_of(history, each) for each in range(arms)):
        share = math.log(len(history)) / len(x) if x else 0
        indices.append(np.mean(x) + math.sqrt(share * min(0.25, np.var(x) + math.sqrt(2 * share))) if x else math.inf)
    assert indices[arm] >= max(indices) - 1e-9


def test_adapt_eve():
    policy, learners, choices, watched, trials = AdaptEve(PROBLEM, "meta", 0.05, 4.01, trial=60), [[], None], [], [], 0
    for t, arm, _ in script(policy, FLIPS):
        reward, acting = FLIPS[t - 1, arm], policy.acting
        assert_ucb_tuned(arm, learners[acting])
        means = [np.mean(rewards_of(learners[0], each) or [0]) for each in range(3)]
        learners[acting].append((arm, reward))
        if learners[1] is not None:
            assert_ucb_tuned(acting, choices, arms=2)
            choices.append((acting, reward))
            if len(choices) == 60:
                learners = [learners[int(np.mean(rewards_of(choices, 1)) > np.mean(rewards_of(choices, 0)))], None]
        elif means[arm] >= max(means):
            watched.append((arm, reward))
            if page_hinkley(np.array(rewards_of(watched, arm))):
                learners[1], choices, watched, trials = [], [], [], trials + 1
    assert trials


def test_adapt_eves_other_reaction_discounts_the_counts_and_keeps_the_means():
    policy = AdaptEve(Problem(arms=1, horizon=99), "discount", 0, threshold=0.5, discount=0.5)
    for reward in (1, 1, 1, 0):
        policy.update(0, reward)
    assert policy.alarm() and (policy.old.pulls[0], policy.old.means[0]) == (2, 0.75)


class Clockwork(Detector):
    name = "clockwork"
    compiled = True

    def __init__(self, problem, every: int = 50):
        self.every, self.seen = every, 0

    def observe(self, arm, reward):
        self.seen += 1
        return self.seen == self.every

    def forget(self, arm):
        self.seen = 0


class Hoarder(Policy):
    """Plays arm 1 until it has seen ten rewards. It has no `forget`, and rebinds its array."""

    name = "hoarder"
    compiled = True

    def __init__(self, problem):
        self.seen = np.zeros(1)

    def select(self, t, rng):
        return 1 if self.seen[0] < 10 else 0

    def update(self, arm, reward):
        self.seen = self.seen + 1


class PlainHoarder(Hoarder):
    name = "plain-hoarder"
    compiled = False


def test_a_users_detector_restarts_a_users_policy():
    policies = [
        f"restart[base={base},detector=clockwork[every=30],exploration=0]" for base in ("hoarder", "plain-hoarder")
    ]
    options = {"plugins": [Clockwork, Hoarder, PlainHoarder]}
    results = run(SWITCH, policies, **options)
    assert results.engine.values.tolist() == [["compiled", "interpreted"]] and (results.reason == "").all()
    assert (results.alarms == 10).all() and (results.pulls.sel(arm=1) == 100).all()
    assert_same_numbers(results, run(SWITCH, policies, compiled=False, **options))
    with pytest.raises(banditbench.InputError, match="defines `forget`"):
        run(SWITCH, ["restart[base=hoarder,restarts=local]"], **options)


def test_the_restarting_oracle_begins_again_at_each_true_change():
    results = run({**SWITCH, "segments": 3}, [{"name": "restart-oracle", "base": Hoarder}])
    assert results.oracle.item() and (results.pulls.sel(arm=1) == 30).all()


def test_who_is_told_what_is_recorded():
    told = run(SWITCH, ["sw-ucb", "sw-ucb[window=9]", "cusum-ucb", "glr-ucb"], horizon=5, runs=1, compiled=False).told
    assert told.values.tolist() == [["changes", "", "changes", ""]]


@pytest.mark.slow
def test_a_part_of_the_published_regrets():
    policies = ["restart-oracle", "kl-ucb", "exp3s", "sw-ucb", "d-ucb", "m-ucb", "cusum-ucb", "glr-ucb", "thompson"]
    results = banditbench.run(
        "switching", scenarios=["problem-1[horizon=5000]", "thesis-4"], policies=policies, runs=60
    )
    assert near_their_references(results, 0.03) == [True] * 13


@pytest.mark.parametrize("base", ["tsallis-inf", "master"])
def test_a_base_survives_plays_that_it_did_not_choose(base):
    still = {**SWITCH, "means": [[0.1, 0.9, 0.1]]}
    results = run(still, [f"restart[base={base}]"], horizon=600, runs=6, compiled=False, jobs=1)
    assert results.final_regret.max(skipna=False) < 600 * 0.8 * 2 / 3


def test_shiryaev_roberts_refuses_means_that_its_candidates_do_not_cover():
    with pytest.raises(Unsuitable, match="means in"):
        ShiryaevRoberts(Problem(arms=2, horizon=100, noise=1, reward_range=(46, 104)))
