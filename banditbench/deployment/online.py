"""`online`: a policy that its user drives, round by round."""

import logging
import math
import numbers
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditbench.api.errors import InputError, Unsuitable, located
from banditbench.api.parameters import Flags, Floats
from banditbench.api.policy import Policy
from banditbench.deployment import saving
from banditbench.deployment.setting import Results, Told, as_array, problem_fields, variant_for
from banditbench.execution.heeding import why_not_for_changing_arms
from banditbench.model.pairs import Variant, learns_by_round, overrides
from banditbench.registry.catalogue import Registry
from banditbench.simulation.building import build
from banditbench.simulation.loop import NO_ARM, BadValue, checked_arm, is_integer, queried_arm, refuse_unavailable
from banditbench.simulation.post import exchange
from banditbench.simulation.stage import read_only

_MARGIN = 4  # the deviations by which a range of Gaussian rewards reaches beyond their means


def online(
    policy: Any,
    *,
    arms: int | None = None,
    seed: int | None = None,
    results: "Results | None" = None,
    scenario: str | None = None,
    plugins: Sequence[str | Path | type] = (),
    **problem: Any,
) -> "Online":
    """A policy for a loop of your own: call `select()`, and `update(arm, reward)` when the reward is known.

    Args:
        policy: A label, a class, or a dict as in a suite file.
        arms: The number of arms.
        seed: Of its random draws. Default: a new one each time.
        results: A result or its file, in which the policy was tuned. It gets the setting that was chosen there.
        scenario: Whose setting, if each scenario has its own.
        plugins: Loose files or classes to make known by name.
        problem: What else it is told, by the names of `Problem`. Without `horizon` it goes on for ever.

    Raises:
        InputError: If something given cannot be used, or the policy needs more. The message says what to pass.
    """
    registry = Registry()
    registry.add_all(plugins)
    if isinstance(policy, type):
        registry.add(policy)
    if seed is not None and not (is_integer(seed) and seed >= 0):
        raise InputError(f"seed: should be a whole number from 0, not {seed!r:.40}")
    variant = variant_for(policy, registry, results, scenario)
    return Online(variant, problem_fields(problem if arms is None else {"arms": arms, **problem}), seed)


class Online:
    """A policy outside the benchmark. `online` makes one. It pickles, with the plays whose rewards are to come.

    Attributes:
        label: The policy's, with any setting that tuning chose.
        policy: The policy itself.
        round: The number of the last round.
        features, available: The arrays that were given last. Each `select` reads them afresh, and none writes to them.
    """

    def __init__(self, variant: Variant, fields: dict[str, Any], seed: int | None) -> None:
        self.label, self.round, self._fields = variant.label, 0, fields
        self.features: Floats | None = fields.pop("features")
        self.available: Flags | None = fields.pop("available")
        self._shown = {name: array.copy() for name, array in self._given().items()}  # what the policy reads
        is_guessed, margin = fields["reward_range"] is None, _MARGIN * (fields["noise"] or 0)
        low, high = fields["reward_range"] = fields["reward_range"] or (0 - margin, 1 + margin)
        self._rng = np.random.default_rng(seed)
        # For each arm, the rounds whose rewards are to come, each with the arm's features at the time.
        self._waiting: dict[int, OrderedDict[int, Floats | None]] = defaultdict(OrderedDict)
        self._alarm: bool | None = False  # None while the policy has yet to be asked about this round
        self._queries: list[int] = []
        with located(f"the policy '{self.label}'"):
            if self.available is not None and (reason := why_not_for_changing_arms(variant)):
                raise InputError(f"it {reason}")
            self.policy, self._takes_late = self._built(variant)
        # Gaussian rewards may be of any size, unless the policy relies on a range that nobody gave.
        is_checked = fields["noise"] is None or (is_guessed and "reward_range" in fields["hints"].read)
        is_checked &= not (is_guessed and self.policy.learns_scale)
        self._limits = (low - margin, high + margin) if is_checked else (-math.inf, math.inf)

    def select(self, *, features: Any = None, available: Any = None) -> int:
        """Begin a round, and return the arm to play. Arrays that are given replace the earlier ones."""
        if not self._takes_late and any(self._waiting.values()):
            raise InputError(f"'{self.label}' needs each reward before its next play; call `update` first")
        self._rewrite({"features": features, "available": available})
        self._begin_round()
        arm = checked_arm(self.policy.select(self.round, self._rng), self._fields["arms"])
        if self.available is not None and not self.available[arm]:
            refuse_unavailable(arm)
        self._waiting[arm][self.round] = self._shown["features"][arm].copy() if "features" in self._shown else None
        self._queries = self._ask()
        return arm

    def update(self, arm: int, reward: float, round: int | None = None) -> None:
        """Report the reward of a play: that of `round`, or else the arm's oldest that has had none."""
        arm, reward = self._checked(arm, reward)
        waiting = self._waiting[arm]
        if round is None and not waiting:
            self._learn_unasked(arm, reward)
            return
        if (round := next(iter(waiting)) if round is None else round) not in waiting:
            raise InputError(f"round: no play of arm {arm} in round {round} is waiting for its reward")
        self._learn(int(round), arm, reward, waiting.pop(round))

    def queries(self) -> list[int]:
        """The arms that the policy would query in this round, if it was given `max_queries`."""
        return list(self._queries)

    def observe(self, arm: int, reward: float) -> None:
        """Report the reward of a queried arm, right after that of its round's play."""
        self.policy.observe(*self._checked(arm, reward))

    def alarm(self) -> bool:
        """Whether the policy declares a change as this round ends. Ask after reporting the round's rewards."""
        if self._alarm is None:
            self._alarm = bool(self.policy.alarm())
        return self._alarm

    def _built(self, variant: Variant) -> tuple[Policy, bool]:
        """And whether its rewards may be late. They may, unless it cannot take them or `delay` is 0."""
        fields: dict[str, Any] = self._fields | {name: read_only(array) for name, array in self._shown.items()}
        stated, reason = self._fields["delay"], ""
        for delay in (None, 0) if stated is None else (stated,):
            fields["delay"] = delay
            problem = Told(**fields)
            try:
                return build(variant, self._rng, problem), problem.is_late
            except Unsuitable as error:
                reason = str(error.args[0]) if error.args else "does not fit"
        raise InputError(f"it {reason}. `online` takes the attributes of `Problem` as keywords, `hints` among them")

    def _given(self) -> dict[str, NDArray[Any]]:
        arrays = {"features": self.features, "available": self.available}
        return {name: array for name, array in arrays.items() if array is not None}

    def _rewrite(self, new: dict[str, Any]) -> None:
        """Show the policy the new arrays, or the earlier ones as they are now. Nothing changes unless all is well."""
        arrays = self._given() | {name: value for name, value in new.items() if value is not None}
        for name, value in arrays.items():
            with located(name):
                array = arrays[name] = as_array(name, value)
                if name not in self._shown:
                    raise InputError("give `online` a first such array, so that the policy knows of it")
                if array.shape != self._shown[name].shape:
                    raise InputError(f"should have the shape {self._shown[name].shape}, not {array.shape}")
                if name == "available" and not array.any():
                    raise InputError("no arm is")
                if not np.isfinite(array).all():
                    raise InputError("some are NaN or infinite")
        for name, array in arrays.items():
            setattr(self, name, array)
            self._shown[name][:] = array

    def _begin_round(self) -> None:
        self.alarm()  # a policy may count on being asked once in every round
        if self.round == self._fields["horizon"] and "horizon" in self._fields["hints"].read:
            logging.getLogger("banditbench").warning(
                "'%s' goes on past its horizon, %d, with what it chose for that horizon", self.label, self.round
            )
        self.round, self._alarm = self.round + 1, None

    def _ask(self) -> list[int]:
        asked: list[int] = []
        while (most := self._fields["max_queries"]) > 0:
            arm = queried_arm(self.policy.query(self.round, self._rng), self._fields["arms"])
            if arm == NO_ARM:
                break
            if arm in asked or len(asked) == most:
                raise BadValue("queried one arm twice in a round, or more arms than max_queries")
            asked.append(arm)
        return asked

    def _learn(self, t: int, arm: int, reward: float, row: Floats | None) -> None:
        """As in a simulation, the policy sees the arm's features as they were when it was played."""
        swapped = () if row is None else (self._shown["features"][arm], row)
        if swapped:
            exchange(*swapped)
        try:
            if self._takes_late or learns_by_round(type(self.policy)):
                self.policy.update_late(t, arm, reward)
            else:
                self.policy.update(arm, reward)
        finally:
            if swapped:
                exchange(*swapped)

    def _learn_unasked(self, arm: int, reward: float) -> None:
        """A reward of a play that the policy did not choose, from a log perhaps, counts as a round of its own."""
        if not self._takes_late or overrides(type(self.policy), Policy, "update_late"):
            raise InputError(f"no play of arm {arm} is waiting, and '{self.label}' learns only from its own plays")
        self._rewrite({})
        self._begin_round()
        self.policy.update(arm, reward)

    def _checked(self, arm: Any, reward: Any) -> tuple[int, float]:
        arms, (low, high) = self._fields["arms"], self._limits
        if not is_integer(arm) or not 0 <= arm < arms:
            raise InputError(f"arm: should be a whole number from 0 to {arms - 1}, not {arm!r:.40}")
        if not isinstance(reward, numbers.Real | np.bool_) or not math.isfinite(reward):
            raise InputError(f"reward: should be a finite number, not {reward!r:.40}")
        if not low <= float(reward) <= high:
            raise InputError(f"reward: {reward} is outside [{low:g}, {high:g}]; give `online` the `reward_range`")
        return int(arm), float(reward)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"policy": saving.dumps(self.policy, self._shown)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.policy = saving.loads(state["policy"], self._shown)

    def __repr__(self) -> str:
        waiting = sum(map(len, self._waiting.values()))
        return f"<{self.label} online: {self._fields['arms']} arms, round {self.round}, {waiting} rewards to come>"
