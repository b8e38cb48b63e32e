"""The curves and the comparisons that a reader of the report can call up."""

from typing import Any

import numpy as np

from banditbench.analysis import notes
from banditbench.analysis.estimates import mean_limits, quotient
from banditbench.analysis.formatting import interval, number, printed_row
from banditbench.analysis.metrics import title_of
from banditbench.analysis.overview import Place, cells_of
from banditbench.analysis.standings import Standings

# These keep the page small and quick, however many pairs there are.
_POINTS, _FEWEST_POINTS, _MOST_POINTS = 40_000, 5, 100  # of all curves, and of one
_MOST_DIFFERENCES = 30_000


def explorer_data(standings: list[Standings], places: list[Place]) -> dict[str, Any]:
    """The first standings are of regret, and the last of the metric that decides."""
    dataset, deciding = standings[0].dataset, standings[-1]
    ranked = [each.column for each in places]
    return {
        "scenarios": dataset["scenario"].values.tolist(),
        "policies": notes.marked_policies(dataset),
        "bestFirst": ranked + sorted(set(range(dataset.sizes["policy"])) - set(ranked)),
        "curves": _curves(standings[0]),
        "metric": title_of(deciding.metric),
        "means": [[cell.text() for cell in row] for row in cells_of(deciding)],
        "contrasts": _contrasts(deciding),
    }


def _curves(standings: Standings) -> list[dict[str, Any]]:
    """For each scenario its rounds, and by the number of each policy that ran, its regret in those."""
    ran, rounds, regret = standings.means.runs > 0, standings.dataset["t"].values, standings.dataset["regret"].values
    count = int(np.clip(_POINTS // max(1, ran.sum()), _FEWEST_POINTS, _MOST_POINTS))
    scenarios = []
    for table, played in zip(regret, ran, strict=True):
        recorded = (
            np.flatnonzero(~np.isnan(table[played]).all(axis=1).any(axis=0)) if played.any() else np.zeros(0, int)
        )
        kept = recorded[
            np.unique(np.ceil(np.linspace(0, len(recorded), count + 1)[1:]).astype(int))[: len(recorded)] - 1
        ]
        mean, low, high = mean_limits(table[played][..., kept].transpose(0, 2, 1))
        curves = {}
        by_round = list(map(printed_row, mean.value.T.tolist(), low.T.tolist(), high.T.tolist()))
        for j, *rows in zip(
            np.flatnonzero(played).tolist(), mean.value.tolist(), low.tolist(), high.tolist(), strict=True
        ):
            curves[j] = dict(zip(("mean", "low", "high"), map(_for_drawing, rows), strict=True))
            curves[j]["text"] = [row[len(curves) - 1].text() for row in by_round]
        scenarios.append({"rounds": rounds[kept].tolist(), "policies": curves})
    return scenarios


def _for_drawing(values: list[float]) -> list[Any]:
    return [float(f"{each:.5g}") if each == each else None for each in values]


def _contrasts(standings: Standings) -> list[list[dict[str, Any]]]:
    """For each policy, against each later one: a digit of `Outcome` for each scenario, and the numbers if they fit."""
    scenarios, policies = standings.means.value.shape
    ran = (standings.means.runs > 0).sum(axis=1)
    has_numbers = (ran * (ran - 1) // 2).sum() <= _MOST_DIFFERENCES
    contrasts = []
    for first in range(policies - 1):
        others = np.arange(first + 1, policies)
        found, outcomes = standings.contrast(first, others)
        ratios = quotient(standings.means.value[:, [first]], standings.means.value[:, others])
        row: list[dict[str, Any]] = [{"outcomes": "".join(map(str, each))} for each in outcomes.T.tolist()]
        for k, entry in enumerate(row if has_numbers else ()):
            entry["numbers"] = [
                None
                if np.isnan(found.value[i, k])
                else [interval(found.value[i, k], found.low[i, k], found.high[i, k]), number(ratios[i, k], 3)]
                for i in range(scenarios)
            ]
        contrasts.append(row)
    return contrasts
