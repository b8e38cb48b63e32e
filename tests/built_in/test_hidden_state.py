"""The drifting, restless, latent and dynamical worlds, and the policies made for them."""

import itertools
import math

import numpy as np
import pytest
from support import assert_same_numbers, near_their_references, run, script

import banditbench
from banditbench import Problem
from banditbench_plugins.environments.drawn import RandomAutoregressive, RandomPiecewise
from banditbench_plugins.environments.drifting import Drifting
from banditbench_plugins.environments.dynamical import Dynamical
from banditbench_plugins.environments.restless import GaussMarkov, Restless
from banditbench_plugins.policies.ar2 import Ar2Experiments
from banditbench_plugins.policies.dynlin_ucb import DynLinUcb
from banditbench_plugins.policies.larl import Larl
from banditbench_plugins.policies.predictive_sampling import PredictiveSampling

NOISE = np.random.default_rng(1).normal(0, 0.6, (90, 3))


def means_of(environment, rounds):
    rng = np.random.default_rng(0)
    return np.array([environment.advance(t, rng) or environment.means.copy() for t in range(1, rounds + 1)])


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"shape": "front-loaded"},
        {"amplitude": 0.3},
        {"shape": "periodic"},
        {"means": np.array([[0, 1], [1, 1]] * 2)},
    ],
)
def test_each_drifting_curve_spends_its_budget(shape):
    environment = Drifting(9000, **shape)
    means = means_of(environment, 9000)
    assert np.abs(np.diff(means, axis=0)).max(axis=1).sum() == pytest.approx(3, abs=0.01)
    assert environment.problem.hints["variation"] == 3 and means.min() >= 0 and means.max() <= 1


def test_a_restless_pull_reveals_the_next_mean():
    rng = np.random.default_rng(0)
    environment, expected = Restless(50, rng, decays=[0.9, 0.3], deviations=[2, 0.1]), None
    for t in range(1, 51):
        environment.advance(t, rng)
        assert expected is None or environment.means.tolist() == expected.tolist()
        expected = np.clip([0.9 * environment.reward(0, rng), 0.3 * environment.reward(1, rng)], -1, 1)


@pytest.mark.parametrize(
    ("scenario", "per_round"),
    [
        ({"environment": "gauss-markov", "decays": [0.3, 0.9], "variance": 4}, 2 / math.sqrt(math.pi)),  # E max(X, Y)
        (
            {"environment": "latent", "lags": [0.6], "loadings": [-1, 1], "start": 1.25},
            1.25 * math.sqrt(2 / math.pi),
        ),  # E|z|
    ],
)
def test_a_fixed_arms_expected_regret_by_hand(scenario, per_round):
    regret = run(scenario, ["fixed", "oracle"], horizon=500, runs=200).final_regret.squeeze()
    assert abs(regret[0].mean() - 500 * per_round) < 4 * regret[0].std() / 200**0.5 and (regret[1] == 0).all()


def test_horizon_regret_is_the_shortfall_from_the_best_sequence_of_actions():
    system = {
        "transition": [[1, 0.3], [0, -0.5]],
        "control": [[0.2, -0.1], [1, 0]],
        "direct": [0, 0.6],
        "output": [1, 0.4],
    }
    scenario = {**system, "environment": "dynamical", "actions": [[1, 0], [0, 1]], "noise": 0, "state_noise": 0}

    def total(arms):
        state, earned = np.zeros(2), 0
        for action in np.eye(2)[list(arms)]:
            earned += state @ system["output"] + action @ system["direct"]
            state = system["transition"] @ state + system["control"] @ action
        return earned

    results = run(scenario, ["uniform", "oracle"], horizon=7)
    best = max(map(total, itertools.product(range(2), repeat=7)))
    np.testing.assert_allclose(results.final_regret + results.total_reward, best)
    assert (results.final_regret[0, 0] > 0).all()


def test_drawn_instances_keep_their_rules():
    for seed in range(30):
        world = RandomPiecewise(20_000, np.random.default_rng(seed), moving=1)
        steps = np.abs(np.diff(world.means, axis=0))
        assert np.diff([*world.starts[:-1], 20_001]).min() >= 1000 and steps.min() >= 0.05 and steps.max() <= 0.3
        table = RandomAutoregressive(100, np.random.default_rng(seed), stability=1, lag_spread=0.1).by_term
        assert table[1:].sum(axis=0).max() == pytest.approx(1) and table[1:].sum(axis=0).min() >= 0.9
        assert table[0].min() >= 8 and table[0].max() <= 10


def test_drawn_lags_may_be_sparse_or_seasonal():
    rng = np.random.default_rng(0)
    sparse, seasonal = (RandomAutoregressive(9, rng, 50, 7, lags=each).by_term[1:] for each in ("sparse", "seasonal"))
    assert set(np.count_nonzero(sparse, axis=0)) == {1, 2} and sparse.any(axis=1).all()
    assert np.flatnonzero(seasonal.any(axis=1)).tolist() == [0, 6]
    np.testing.assert_allclose([sparse.sum(axis=0), seasonal.sum(axis=0)], 0.95)


def test_drawn_means_may_be_scaled_and_gradual():
    plain = RandomPiecewise(1000, None, redraw=True, moving=1, instance=1)
    keys = {"span": (-10, 30), "gradual": True, "rewards": "gaussian", "noise": 2}
    moved = RandomPiecewise(1000, None, redraw=True, moving=1, instance=1, **keys)
    np.testing.assert_allclose(moved.means[plain.starts[:-1] - 1], -10 + 40 * plain.means)
    np.testing.assert_allclose(np.diff(moved.means[: plain.starts[1]], 2, axis=0), 0, atol=1e-12)
    for span, cause in [((1, 0), "below its second"), ((0, 2), "outside")]:
        with pytest.raises(ValueError, match=f"span: .*{cause}"):
            RandomPiecewise(1000, None, span=span, instance=1)


def test_a_numbered_instance_is_the_same_in_all_runs_and_under_any_seed():
    scenario = {"environment": "random-autoregressive", "noise": 0, "sweep": {"instance": [0, 1]}}
    rewards = [run(scenario, ["uniform"], seed=seed).optimal_reward.values[:, 0] for seed in (0, 1)]
    assert [len(np.unique(each)) for each in np.hstack(rewards)] == [1, 1] and len(np.unique(rewards)) == 2


def test_each_run_has_its_own_instance_and_all_policies_share_it():
    scenario = {"environment": "random-autoregressive", "noise": 0}
    results = run(scenario, ["uniform", "ar-ucb"])
    assert len(np.unique(results.optimal_reward)) == 4
    assert_same_numbers(results.isel(run=slice(2)), run(scenario, ["uniform", "ar-ucb"], runs=2, compiled=False))


def test_ar2_as_in_its_experiments():
    alphas, sigmas, queue = np.array([0.9, 1, 0.6]), np.array([0.5, 0.2, 0.4]), set()
    problem = Problem(arms=3, horizon=90, hints={"decays": alphas, "deviations": sigmas, "limit": 1})
    for t, arm, history in script(Ar2Experiments(problem), NOISE):
        if t <= 3:
            assert arm == t - 1
            continue
        last = {played: (when, reward) for when, (played, reward) in enumerate(history, 1)}
        f, w = np.zeros(3), np.zeros(3)
        for i, (p, x) in last.items():
            a = alphas[i]
            f[i] = np.clip(a * x, -1, 1) * a ** (t - 1 - p)
            w[i] = 0.8 * sigmas[i] * math.sqrt(t - p - 1 if a == 1 else (a**2 - a ** (2 * (t - p))) / (1 - a**2))
        expected = leader = f.argmax()
        queue |= {i for i in range(3) if i != leader and f[leader] - f[i] <= w[i]}
        if t % 2 and queue and (f + w)[rival := max(queue, key=(f + w).item)] > (f + w)[leader]:
            queue.remove(expected := rival)
        assert arm == expected


def test_predictive_sampling_by_hand_and_against_gaussian_conditioning():
    decays = [0.9, 0, 1]
    policy, twin = PredictiveSampling(GaussMarkov(90, decays, level=0.2).problem), np.random.default_rng(0)
    assert policy.z[0] == pytest.approx(0.62589, abs=1e-5)
    assert [policy.sampling_variance(arm) for arm in range(3)] == pytest.approx([0.56411, 0, 1], abs=1e-5)
    for t, arm, history in script(policy, NOISE):
        draws = []
        for i, g in enumerate(decays):
            when = np.array([s for s, (played, _) in enumerate(history, 1) if played == i], int)
            gains = np.linalg.solve(g ** abs(when[:, None] - when) + np.eye(len(when)), g ** (t - when))
            mean, v = 0.2 + gains @ (NOISE[when - 1, i] - 0.2), 1 - gains @ g ** (t - when)
            assert (policy.means[i], policy.variances[i]) == pytest.approx((mean, v))
            draws.append(mean + math.sqrt(g * g * v * v / (g * g * v + policy.z[i])) * twin.standard_normal())
        assert arm == np.argmax(draws)


def ridge_fits(history, s):
    """Each arm's V and coefficients; the residuals; and the next context."""
    contexts = [
        np.concatenate(
            [*(x * np.eye(2)[a] for a, x in history[t - s : t]), *(np.eye(2)[a] for a, _ in history[t - s : t]), [1]]
        )
        for t in range(s, len(history) + 1)
    ]
    rows, (arms, rewards) = np.array(contexts[:-1]).reshape(-1, 4 * s + 1), np.array(history[s:]).reshape(-1, 2).T
    grams = [np.eye(4 * s + 1) + rows[arms == a].T @ rows[arms == a] for a in range(2)]
    fits = [np.linalg.solve(grams[a], rows[arms == a].T @ rewards[arms == a]) for a in range(2)]
    return grams, fits, [x - row @ fits[int(a)] for row, a, x in zip(rows, arms, rewards, strict=True)], contexts[-1]


@pytest.mark.parametrize("given", [None, 2])
def test_larl(given):
    states = np.sin(np.arange(150) * 0.9) * 5  # an autoregression of order 2
    rewards = np.outer(states, [-1, 1]) + np.random.default_rng(0).normal(0, 0.1, (150, 2))
    policy, s = Larl(Problem(arms=2, horizon=150), given, explore=100), given
    for t, arm, history in script(policy, rewards):
        if t <= (given or 100):
            assert given or arm == (t - 1) % 2
            continue
        if s is None:
            errors = {s: np.mean(np.square(ridge_fits(history, s)[2])) for s in range(1, 16)}
            s = min(errors, key=lambda s: (100 - s) * math.log(errors[s]) + (4 * s + 1) * math.log(100 - s))
            assert s > 1
        grams, fits, _, context = ridge_fits(history, s)
        expected = [
            context @ fit + math.sqrt(context @ np.linalg.solve(gram, context))
            for gram, fit in zip(grams, fits, strict=True)
        ]
        np.testing.assert_allclose(policy.indices, expected, rtol=1e-7)
        assert expected[arm] >= max(expected) - 1e-9


def test_dynlin_ucb():
    actions, r, ridge = np.array([[1, 0], [0, 1], [0.5, 0.5]]), 0.3, math.log(90)
    world = Dynamical(90, np.diag([r, 0.1]), 2 * np.eye(2), [0.3, 0.4], [1.5, 0], actions, noise=0.1, state_noise=0.1)
    k1, k2, variance = 1.5 * (2 + 1) / (1 - r), 0.5 + 1.5 * 2 / (1 - r), 0.01 * (1 + 1.5**2 / (1 - r * r))
    policy, gram, moment, epoch, end = DynLinUcb(world.problem), ridge * np.eye(2), np.zeros(2), 0, 0
    for t, arm, history in script(policy, NOISE):
        if t > end:
            epoch += 1
            end = t + int(math.log(epoch) / math.log(1 / r))
            beta = k1 * math.log(math.e * t) / ridge**0.5 + k2 * ridge**0.5
            beta += math.sqrt(2 * variance * (math.log(90) + math.log(1 + (t - 1) / (2 * ridge))))
            expected = [
                u @ np.linalg.solve(gram, moment) + beta * math.sqrt(u @ np.linalg.solve(gram, u)) for u in actions
            ]
            np.testing.assert_allclose(policy.indices, expected)
            assert expected[arm] >= max(expected) - 1e-9
        else:
            assert arm == history[-1][0]
        if t == end:
            gram, moment = gram + np.outer(actions[arm], actions[arm]), moment + NOISE[t - 1, arm] * actions[arm]


@pytest.mark.parametrize(
    ("suite", "options", "count", "tolerance"),
    [
        ("restless", {"scenarios": "*[arms=10]", "policies": "ar2-experiments", "runs": 30}, 2, 0.03),
        ("latent", {"policies": "larl[explore=40]", "runs": 100}, 3, 0.03),
        ("dynamical", {"scenarios": "synthetic", "policies": "fixed", "runs": 2}, 6, 1e-7),
    ],
)
def test_the_reference_numbers(suite, options, count, tolerance):
    assert near_their_references(banditbench.run(suite, **options), tolerance) == [True] * count
