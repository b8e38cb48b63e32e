"""The two tables that the terminal, the exports and the report share: the means, and the overall ranking."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from banditbench.analysis import notes
from banditbench.analysis.formatting import Printed, interval, number, printed_row
from banditbench.analysis.ranking import Ranking
from banditbench.analysis.standings import Standings
from banditbench.model.status import Status


class Mark(StrEnum):
    NONE = ""
    BEST = "best"
    TIED = "tied"
    UNSURE = "unsure"  # there are too few runs to tell it from the best


@dataclass(frozen=True)
class Cell:
    """`word` stands where there is no mean: skipped, failed, or nothing if the suite did not ask for the pair."""

    printed: Printed | None = None
    word: str = ""
    mark: Mark = Mark.NONE

    def text(self, space: str = " ") -> str:
        return self.printed.text(space) if self.printed else self.word


@dataclass(frozen=True)
class Place:
    """A policy's line of the overall ranking, as text. `rank` is "" if it did not play every contested scenario."""

    column: int
    policy: str
    rank: str
    mark: Mark
    ratio: str
    mean_rank: str
    wins: str
    worst_scenario: str
    worst_ratio: str

    @property
    def overall(self) -> Cell:
        ratio = self.ratio.partition(" ")[0]
        word = self.rank if not self.rank or ratio == "n/a" else f"{self.rank} ({ratio}×)"
        return Cell(word=word, mark=self.mark)


def cells_of(standings: Standings) -> list[list[Cell]]:
    """A row for each scenario, and a column for each policy."""
    found, dataset = standings.summary(), standings.dataset
    marks = _marks(found["best"].values, found["tied"].values, found["enough_runs"].values)
    words = np.where(notes.asked_for(dataset).values, dataset["status"].values, "")
    rows = map(printed_row, standings.means.value, standings.low, standings.high)
    return [
        [
            Cell(each, mark=Mark(marks[i, j])) if words[i, j] == Status.OK else Cell(word=str(words[i, j]))
            for j, each in enumerate(row)
        ]
        for i, row in enumerate(rows)
    ]


def places_of(standings: Standings) -> list[Place]:
    """The best first. Policies that are ranked nowhere have none."""
    ranking = Ranking(standings)
    found = {name: each.values for name, each in ranking.dataset().items()}
    labels = notes.marked_policies(standings.dataset)
    marks = _marks(found["rank"] == 1, found["tied"], found["enough_runs"])
    return [
        Place(
            column=int(j),
            policy=labels[j],
            rank="" if math.isnan(found["rank"][j]) else f"{found['rank'][j]:.0f}",
            mark=Mark(marks[j]),
            ratio=interval(found["ratio"][j], found["low"][j], found["high"][j], 3) if ranking.by_ratio else "n/a",
            mean_rank=f"{found['mean_rank'][j]:.2f}",
            wins=f"{found['wins'][j]:,} of {found['scenarios'][j]:,}",
            worst_scenario=found["worst_scenario"][j] if found["wins"][j] < found["scenarios"][j] else "none",
            worst_ratio=number(found["worst_ratio"][j], 3),
        )
        for j in np.lexsort([found["mean_rank"], found["rank"]])
        if found["scenarios"][j]
    ]


def basis_of_ranking(standings: Standings) -> str:
    if Ranking(standings).by_ratio:
        return "the rank follows the ratio to each scenario's best, in geometric mean"
    return "the rank follows the average over the scenarios, since a mean of 0 or less has no ratio"


def sizes_of(standings: Standings) -> tuple[str, str]:
    """The runs of the pairs, and their rounds."""
    return _span(standings.means.runs[standings.means.runs > 0]), _span(standings.dataset["horizon"].values)


def _marks(best: np.ndarray, tied: np.ndarray, enough_runs: np.ndarray) -> np.ndarray:
    return np.select([best, tied & enough_runs, tied], [Mark.BEST.value, Mark.TIED.value, Mark.UNSURE.value], "")


def _span(values: np.ndarray) -> str:
    return " to ".join(f"{each:,}" for each in sorted({values.min(), values.max()})) if len(values) else "none"
