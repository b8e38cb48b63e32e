"""The part of a result that a claim is about."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import xarray as xr

from banditbench.analysis.estimates import Estimate
from banditbench.analysis.standings import Standings
from banditbench.api.errors import InputError
from banditbench.model.specs import ClaimSpec


class Evidence:
    """Arrays lie along the claim's scenarios, and then along policies. What the results lack is NaN.

    Attributes:
        test: The table's own, so a claim sees the intervals that `compare` prints.
        is_exact: Whether the claim is about the suite's very runs, which leaves no sampling error.
    """

    def __init__(self, standings: Standings, claim: ClaimSpec) -> None:
        self.scenarios, self.policies = list(claim.scenarios), list(claim.policy)
        self.metric, self.sign, self.test = standings.metric, standings.sign, standings.test
        self._standings, self._same_runs, self._trifle = standings, claim.same_runs, claim.trifle
        self.is_exact = bool(claim.same_runs)
        scenarios, policies = (set(standings.values[name].values) for name in ("scenario", "policy"))
        if scenarios.isdisjoint(self.scenarios) or policies.isdisjoint(self.policies):
            raise InputError("these results lack its scenarios or its policies")

    def pairs(self) -> list[tuple[str, str]]:
        return list(product(self.scenarios, self.policies))

    def values(self, policies: Sequence[str], variable: str | None = None) -> xr.DataArray:
        """Of the claim's metric, or of another variable."""
        values = self._standings.dataset[variable] if variable else self._standings.values
        values = values.reindex(scenario=self.scenarios, policy=list(policies))
        if not isinstance(self._same_runs, dict):
            return values
        wanted = xr.DataArray([self._same_runs[name] for name in self.scenarios], dims="scenario")
        values = values.where(values["run"] < wanted)
        return values.where(values.count("run") == wanted)

    def means(self, policies: Sequence[str]) -> Estimate:
        """With the claim's trifle added to each run."""
        trifle = sum(share * self.values([policy]).values for policy, share in self._trifle.items())
        return self.mean_of(self.values(policies).values + trifle)

    def mean_of(self, values: np.ndarray) -> Estimate:
        mean = Estimate.of_mean(values)
        return Estimate.exact(mean.value) if self.is_exact else mean

    def published(self, numbers: dict[str, float]) -> Estimate:
        """As one rival."""
        return Estimate.exact([[numbers[name]] for name in self.scenarios])

    def misses_more(self) -> list[str]:
        """Its policies whose delays or false alarms cannot be held against others'."""
        mask = self._standings.values.isel(run=0, drop=True).copy(data=self._standings.misses_more)
        mask = mask.reindex(scenario=self.scenarios, policy=self.policies, fill_value=False).any("scenario")
        return [policy for policy, misses in zip(self.policies, mask.values, strict=True) if misses]
