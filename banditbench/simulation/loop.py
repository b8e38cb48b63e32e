"""One run of one policy in one environment. This same code is interpreted and compiled."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from banditbench.api.environment import Environment
from banditbench.api.parameters import Floats
from banditbench.api.policy import Policy
from banditbench.provenance.origins import Origin, origin_of
from banditbench.simulation.post import QUERY, Post
from banditbench.simulation.progress import ROUND, RUN, STOP
from banditbench.simulation.recorder import Recorder
from banditbench.simulation.streams import seek, subkey

NO_ARM = -1
NOT_AVAILABLE = "is not available in this round"


class Stopped(Exception):
    """The watcher asked the loop to stop."""


class BadValue(Exception):
    """A plugin gave the loop something that it cannot use."""


class NanInState(BadValue):
    """A NaN in a policy's fields, which would lock it on to one arm."""


def play(
    policy: Policy,
    environment: Environment,
    recorder: Recorder,
    row: int,
    policy_rng: Generator,
    world_rng: Generator,
    arm_rng: Generator,
) -> None:
    run, arms, flags = recorder.first_run + row, recorder.arms, recorder.flags
    flags[RUN], flags[ROUND] = run, 0
    run_key = subkey(recorder.world_key, run)
    seek(policy_rng, recorder.policy_key, run)
    seek(world_rng, run_key, 0)
    environment.start(run, world_rng)
    available, features = recorder.stage
    timing, delay_key = recorder.timing, subkey(recorder.delay_key, run)
    post = None if timing is None else Post(timing, recorder.horizon, delay_key, features)

    regret = earned = paid = 0.0
    t = queries = changes = alarms = detections = delay = undetected_since = best_plays = 0
    for checkpoint in range(len(recorder.checkpoints)):
        end = int(recorder.checkpoints[checkpoint])
        while t < end:
            if flags[STOP]:
                raise Stopped
            t += 1
            flags[ROUND] = t
            environment.advance(t, world_rng)
            if available is not None and not available.any():
                raise BadValue("the environment left no arm available")
            changed = environment.changed()
            if changed:
                changes += 1
            if recorder.policy_foresees:
                policy.foresee(environment.best_arm(), changed)

            arm = checked_arm(policy.select(t, policy_rng), arms)
            if available is not None and not available[arm]:
                refuse_unavailable(arm)
            asked = _ask(policy, recorder, t, policy_rng) if recorder.policy_queries else 0
            # Each round has a stream for each arm's reward, and one for each arm's query.
            streams = 2 * arms * t
            reward = _reward(environment, arm, arm_rng, run_key, streams)
            if post is not None:
                post.begin_round(t, arm_rng)
                post.send(t, arm, reward)
            elif recorder.tells_round is None:
                policy.update(arm, reward)
            else:
                policy.update_late(t, arm, reward)
            for i in range(asked):
                queried = int(recorder.asked[i])
                seek(arm_rng, run_key, streams + arms + queried)
                succeeds = recorder.query_failure == 0 or arm_rng.random() >= recorder.query_failure
                if succeeds and (available is None or available[queried]):
                    shown = _reward(environment, queried, arm_rng, run_key, streams)
                    if post is None:
                        policy.observe(queried, shown)
                    else:
                        post.send(QUERY, queried, shown)
                if recorder.traced:
                    recorder.trace_queried[row, t - 1, queried] = True
            if post is not None:
                post.deliver(t, policy)

            alarm = False
            if recorder.policy_alarms:
                alarm = bool(policy.alarm())
                if changed:
                    undetected_since = t
                if alarm:
                    alarms += 1
                    if undetected_since:
                        detections += 1
                        delay += t - undetected_since
                        undetected_since = 0
            if recorder.traced:
                recorder.trace_arm[row, t - 1] = arm
                recorder.trace_best_arm[row, t - 1] = environment.best_arm() if recorder.knows_best_arm else NO_ARM
                recorder.trace_reward[row, t - 1] = reward
                recorder.trace_alarm[row, t - 1] = alarm
                recorder.trace_change[row, t - 1] = changed

            loss = environment.regret(arm, reward)
            regret += loss
            if recorder.knows_best_arm and ((loss == 0 and recorder.ties_are_best) or arm == environment.best_arm()):
                best_plays += 1
            if not math.isfinite(regret):
                raise BadValue("the environment's regret is NaN or infinite")
            environment.update(arm, reward)
            earned += reward
            queries += asked
            if recorder.query_prices is not None:
                paid += recorder.query_prices[asked]
            recorder.pulls[row, arm] += 1
            if recorder.watches_nan:
                _refuse_nan(policy)
        recorder.regret[row, checkpoint] = regret
        recorder.best_arm_plays[row, checkpoint] = best_plays

    if recorder.refuses_nan:
        _refuse_nan(policy)
    recorder.final_regret[row] = regret
    recorder.total_reward[row] = earned
    recorder.queries[row] = queries
    recorder.query_cost[row] = queries * recorder.query_price if recorder.query_prices is None else paid
    recorder.alarms[row] = alarms
    recorder.false_alarms[row] = alarms - detections
    recorder.missed_changes[row] = changes - detections
    recorder.detection_delay[row] = delay / detections if detections else math.nan
    if recorder.environment_reports:
        note_metrics(environment.metrics(), recorder.environment_metrics, row)
    if recorder.policy_reports:
        note_metrics(policy.metrics(), recorder.policy_metrics, row)
    if recorder.policy_queries:
        for each in range(arms):
            recorder.asked_in[each] = 0


def note_metrics(values: tuple[float, ...], table: Floats, row: int) -> None:
    if len(values) < table.shape[1]:
        raise BadValue("`metrics` gave fewer values than there are `metric_names`")
    for column in range(table.shape[1]):
        table[row, column] = values[column]


def checked_arm(arm: Any, arms: int) -> int:
    if not is_integer(arm) or not 0 <= arm < arms:
        refuse_arm(arm, arms)
    return int(arm)


def refuse_arm(arm: Any, arms: int) -> None:
    raise BadValue(f"chose the arm {arm}, but arms are whole numbers from 0 to {arms - 1}")


def refuse_unavailable(arm: int) -> None:
    raise BadValue(f"chose the arm {arm}, which {NOT_AVAILABLE}")


def queried_arm(arm: Any, arms: int) -> int:
    if arm is None:
        return NO_ARM
    return checked_arm(arm, arms)


def _ask(policy: Policy, recorder: Recorder, t: int, rng: Generator) -> int:
    """Note the arms that the policy queries, all before it sees any of this round's rewards."""
    count = 0
    while True:
        arm = queried_arm(policy.query(t, rng), recorder.arms)
        if arm == NO_ARM:
            return count
        if recorder.asked_in[arm] == t:
            raise BadValue("queried one arm twice in a round; query must answer None when it has enough")
        if count == recorder.max_queries:
            raise BadValue("queried more arms in a round than the scenario's max_queries")
        recorder.asked[count], recorder.asked_in[arm] = arm, t
        count += 1


def _reward(environment: Environment, arm: int, rng: Generator, run_key: int, streams: int) -> float:
    seek(rng, run_key, streams + arm)
    reward = float(environment.reward(arm, rng))
    if not math.isfinite(reward):
        raise BadValue("the environment's reward is NaN or infinite")
    return reward


def _refuse_nan(policy: Policy) -> None:
    if holds_nan(policy):
        raise NanInState("a field of the policy has become NaN")


def is_integer(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def holds_nan(value: Any, depth: int = 4) -> bool:
    """Whether there is a NaN among an object's numbers."""
    if isinstance(value, float | np.ndarray):
        return np.asarray(value).dtype.kind == "f" and bool(np.isnan(value).any())
    if hasattr(value, "__dict__") and not callable(value) and origin_of(type(value)) is not Origin.LIBRARY:
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    return depth > 0 and isinstance(value, list) and any(holds_nan(member, depth - 1) for member in value)
