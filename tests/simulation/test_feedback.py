"""What a policy hears, when, and at what price."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from clock import Clock
from hypothesis import given
from hypothesis import strategies as st
from support import SWITCH, assert_same_numbers, run, write, write_plugin

import banditbench
from banditbench import InputError, Notes, Policy
from banditbench.model.timing import Timing
from banditbench.simulation.post import Post
from banditbench.simulation.streams import new_generator


class Diary(Policy):
    """Plays the arms in turn, queries arm 2, and writes down what arrives in which round."""

    name = "diary"
    metric_names = ("nothing",)

    def __init__(self, problem):
        self.lines, self.available = [], problem.available

    def select(self, t, rng):
        self.t, self.asked = t, False
        return t % 3 if self.available is None or self.available[t % 3] else 0

    def query(self, t, rng):
        self.asked = not self.asked
        return 2 if self.asked else None

    def update(self, arm, reward):
        self.lines.append([self.t, "play", arm, reward])

    def observe(self, arm, reward):
        self.lines.append([self.t, "query", arm, reward])

    def metrics(self):
        Path("diary.json").write_text(json.dumps(self.lines))
        return (0.0,)


def diary(horizon, **keys):
    results = run({"environment": Clock, **keys}, [Diary], horizon, 1, jobs=1)
    return json.loads(Path("diary.json").read_text()), results


@pytest.mark.parametrize(
    ("keys", "arrivals"),
    [
        ({}, [1, 2, 3, 4, 5, 6, 7, 8]),
        ({"delay": 3}, [4, 5, 6, 7, 8]),
        ({"batch": 3}, [3, 3, 3, 6, 6, 6]),
        ({"delay": 2, "batch": 4}, [4, 4, 8, 8, 8, 8]),
        ({"delay": 8}, []),
    ],
)
def test_rewards_arrive_when_they_are_due_and_in_order(keys, arrivals):
    lines, results = diary(8, **keys)
    expected = [
        line
        for t, now in enumerate(arrivals, 1)
        for line in ([now, "play", t % 3, t + t % 3 / 10], [now, "query", 2, t + 0.2])
    ]
    assert lines == expected
    assert (results.final_regret.item(), results.queries.item()) == (7, 8)  # what is lost does not wait
    assert results.total_reward.item() == pytest.approx(36.9)


def test_a_geometric_delay_has_its_law():
    lines, _ = diary(6000, delay={"mean": 4})
    delays = np.array([now - int(reward) for now, kind, _, reward in lines if kind == "play"])
    for rounds in (0, 1, 5, 15):
        chance = 0.8 ** (rounds + 1)
        assert np.mean(delays > rounds) == pytest.approx(chance, abs=4 * (chance * (1 - chance) / 6000) ** 0.5)
    assert [line[0] for line in lines[::2]] == [line[0] for line in lines[1::2]]  # a query travels with its play


def test_an_unavailable_arm_counts_for_no_regret_and_shows_nothing_to_a_query():
    lines, results = diary(6, away=True)
    assert [arm for _, kind, arm, _ in lines if kind == "play"] == [1, 2, 0, 1, 0, 0]
    assert results.final_regret.item() == 0 + 0 + 1 + 1 + 1 + 2
    assert [now for now, kind, _, _ in lines if kind == "query"] == [2, 4, 6] and results.queries.item() == 6


class Keeper(Policy):
    def __init__(self):
        self.arrived = []

    def update_late(self, t, arm, reward):
        self.arrived.append(t)


@given(st.integers(0, 30), st.sampled_from([0.0, 0.5, 20.0]), st.integers(1, 9))
def test_each_reward_arrives_once_at_the_end_of_a_batch_and_never_early(delay, mean, batch):
    post, keeper, rng, seen = Post(Timing(delay, mean, batch), 10**6, 1, None), Keeper(), new_generator(), []
    for t in range(1, 201):
        post.begin_round(t, rng)
        post.send(t, 0, 0.0)
        post.deliver(t, keeper)
        assert keeper.arrived == sorted(keeper.arrived) and all(each + delay <= t for each in keeper.arrived)
        assert not keeper.arrived or t % batch == 0
        seen, keeper.arrived = seen + keeper.arrived, []
    assert sorted(seen + [letter[2] for letter in (*post.ready, *post.unsorted)]) == list(range(1, 201))


@given(st.permutations(range(1, 120)))
def test_notes_give_back_what_was_kept_in_any_order(order):
    notes = Notes()
    for t in range(1, 120):
        notes.keep(t, t / 2)
    assert [notes.take(t) for t in order] == [t / 2 for t in order]
    with pytest.raises(ValueError, match="no note"):
        notes.take(order[0])


def test_memory_grows_with_the_rewards_in_flight_and_not_with_the_horizon():
    def peak(rounds):
        notes, keeper, rng = Notes(), Keeper(), new_generator()
        tracemalloc.start()
        post = Post(Timing(0, 50.0, 1), 10**9, 1, np.zeros((1, 2)))
        notes.keep(0, 1.0)  # a reward that never comes holds nothing else back
        for t in range(1, rounds):
            post.begin_round(t, rng)
            post.send(t, 0, 0.0)
            notes.keep(t, 1.0)
            post.deliver(t, keeper)
            while keeper.arrived:
                notes.take(keeper.arrived.pop())
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(10_000) < 1.5 * peak(1000)


def test_no_delay_and_a_batch_of_one_change_nothing():
    plain, stated = (run({**SWITCH, **keys}, ["ucb1", "exp3"]) for keys in ({}, {"delay": 0, "batch": 1}))
    assert_same_numbers(plain, stated)
    assert plain.scenario_parameters.item() == stated.scenario_parameters.item()


def test_timing_is_swept_borrowed_recorded_and_keyed(cache):
    write("base.toml", '[[scenarios]]\nname = "s"\nenvironment = "piecewise"\nmeans = [[0.9, 0.1]]\nBatch = 7\n')
    sweep = {"like": "base.toml:s", "sweep": {"delay": [0, 40, {"mean": 2.0}]}}
    results = run(sweep, ["thompson"])
    assert results.scenario.values.tolist() == ["s[delay=0]", "s[delay=40]", 's[delay={"mean": 2}]']
    recorded = [json.loads(each) for each in results.scenario_parameters.values]
    assert [(each.get("delay"), each["batch"]) for each in recorded] == [(None, 7), (40, 7), ({"mean": 2}, 7)]
    assert (results.delay.values.tolist(), results.delay_law[2]) == ([0, 40, 2], "geometric")
    assert banditbench.rerun(results).differences == []

    early, late = (run({**SWITCH, "delay": each}, ["thompson"], cache=True, compiled=False, jobs=1) for each in (1, 90))
    assert late.attrs["reused_runs"] == 0 and late.final_regret.mean() > early.final_regret.mean()
    with pytest.raises(InputError, match="switch"):
        banditbench.merge(early, run({**SWITCH, "delay": 90}, ["uniform"], compiled=False, jobs=1))


def test_a_policy_that_only_defines_update_late_gets_prompt_rewards_too():
    class Dated(Diary):
        def update_late(self, t, arm, reward):
            self.lines.append([self.t, "play", t])

    run({"environment": Clock}, [Dated], 3, 1, jobs=1)
    assert json.loads(Path("diary.json").read_text())[::2] == [[t, "play", t] for t in (1, 2, 3)]


def test_an_environments_own_delay_wins():
    class Own(Clock):
        def __init__(self, horizon, delay=0):
            super().__init__(horizon)

    assert [line[0] for line in diary(3, environment=Own, delay=5)[0]] == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"delay": -1}, "delay: should be greater than or equal to 0, not -1"),
        ({"delay": 1.5}, "delay: should be a valid integer"),
        ({"delay": {"mean": -2}}, "delay: mean: should be greater than or equal to 0"),
        ({"delay": {"meen": 2}}, "delay: .*mean"),
        ({"batch": 0}, "batch: should be greater than or equal to 1"),
        ({"dealy": 3}, "delay"),
        ({"availability": 0}, "availability: it is 0 for every arm"),
        ({"availability": [1, 1]}, "availability: it has 2 values, and there are 3 arms"),
        ({"query_cost": [0.2, 0.1]}, "query_cost: .* that of 2 queries is below"),
        ({"query_cost": [0.2], "max_queries": 2}, "query_cost: it lists 1 prices, and up to 2"),
    ],
)
def test_bad_terms_name_their_cause(keys, message):
    with pytest.raises(InputError, match=f"scenario 'switch': .*{message}"):
        run({**SWITCH, **keys}, ["ucb1"])


def test_queries_may_have_any_rising_price():
    policies = [f"epsilon-greedy[queries={rate}]" for rate in (0.5, 1.5, 2)]
    results = run({**SWITCH, "query_cost": [0.1, 0.7]}, [*policies, "adaptive-query"], 100, 1, compiled=False, jobs=1)
    assert results.query_cost.values.ravel()[:3] == pytest.approx([50 * 0.1, 50 * 0.1 + 50 * 0.7, 100 * 0.7])
    dear, cheap = (
        run({**SWITCH, "query_cost": prices}, ["adaptive-query"], 100, 1, trace=[0], compiled=False, jobs=1)
        for prices in ([0, 1e6], [0, 0])
    )
    assert (dear.trace_queried.sum("arm").max(), cheap.trace_queried.sum("arm").max()) == (1, 2)


def test_a_policy_that_credits_its_last_play_is_cautioned_where_rewards_are_late():
    text = """
        class Last(Policy):
            name = "last"
            def select(self, t, rng):
                self.played = t % 3
                return self.played
            def update(self, arm, reward):
                self.best = self.played
        class Told(Last):
            name = "told"
            def update(self, arm, reward):
                self.best = arm
    """
    scenarios = [SWITCH, {**SWITCH, "name": "late", "delay": 3}]
    results = run(scenarios, ["last", "told"], plugins=[write_plugin("last.py", text)], compiled=False, jobs=1)
    assert [["`played`" in each for each in row] for row in results.caution.values] == [[False, False], [True, False]]
