"""Decides which columns of a history hold its times, its arms and its rewards."""

from dataclasses import dataclass

from banditbench.api.errors import InputError, located
from banditbench.model.names import proper_name
from banditbench.model.section import Section
from banditbench.suite.sheets.dates import clock_format
from banditbench.suite.sheets.headers import COUNTER_TITLES, ROUND_TITLES
from banditbench.suite.sheets.sheet import Column
from banditbench.suite.sheets.suspects import refuse_doubtful_arms, refuse_false_counters, refuse_unread_times
from banditbench.suite.sheets.values import OUTCOME_TITLES, PLAY_TITLES, names_rows


class NamedColumns(Section):
    """A scenario's `columns`. `action` is `arm`, and also says that the rows are a log of plays.

    A `time` of "" keeps the order of the rows.
    """

    time: str | None = None
    arm: str | None = None
    action: str | None = None
    reward: str | list[str] | None = None

    @property
    def arm_titles(self) -> list[str]:
        """Those that a column of arms' names may have."""
        return [title] if (title := self.arm or self.action) else sorted(PLAY_TITLES)


@dataclass(frozen=True)
class Roles:
    """`arm` is None if each arm has a column of `rewards`. `passed_over` are the others that a reader might miss."""

    time: Column | None
    clock: Column | None
    arm: Column | None
    rewards: list[Column]
    passed_over: list[Column]


def roles_of(columns: list[Column], named: NamedColumns) -> Roles:
    with located("columns"):
        if named.arm and named.action:
            raise InputError("give `arm` or `action`, not both")
        time, arm = (_titled(columns, title) if title else None for title in (named.time, named.arm or named.action))
        titles = [named.reward] if isinstance(named.reward, str) else named.reward or []
        rewards = [_titled(columns, title) for title in titles]
        taken = [each.position for each in (time, arm, *rewards) if each]
        if len(set(taken)) < len(taken):
            raise InputError("it names one column twice")
    others = [each for each in columns if each.position not in taken]
    if named.time is None and not (time := _likely_time(others)):
        refuse_unread_times(others)
    clock = next((each for each in others if time and clock_format(each.first_text)), None)
    others = [each for each in others if each not in (time, clock) and not each.holds_times]
    plays, outcomes = (_with_titles(others, each) for each in (PLAY_TITLES, OUTCOME_TITLES))
    if not arm and len(plays) == 1 and len(rewards or outcomes) == 1:
        arm = plays[0]
    values = [each for each in others if each is not arm and not _with_titles([each], COUNTER_TITLES - {"arm"})]
    if arm:
        rewards = rewards or outcomes or [each for each in values if _with_numbers([each])]
        if len(rewards) != 1:
            raise InputError(f"name the one column of rewards, among {', '.join(str(each.title) for each in columns)}")
    if rewards:
        return Roles(time, clock, arm, rewards, [])
    refuse_false_counters([each for each in (*others, None if named.time else time) if each and each not in values])
    numeric = _with_numbers(values)
    words = [each for each in values if each not in numeric and names_rows(each)]
    if not (rewards := [each for each in values if each not in words]):
        raise InputError("it holds no column of numbers")
    refuse_doubtful_arms(rewards, words, time)
    return Roles(time, clock, None, rewards, words)


def _with_numbers(columns: list[Column]) -> list[Column]:
    """Answers such as yes and no are rewards only where nothing else could be."""
    numeric = [each for each in columns if not each.holds_words or each.holds_amounts]
    return numeric or [each for each in columns if each.holds_answers]


def _titled(columns: list[Column], title: str) -> Column:
    if not (titles := [each.title for each in columns if each.title]):
        raise InputError(f"there is no column '{title}', since the table has no header")
    found = proper_name(title, dict.fromkeys(titles), "column")
    if titles.count(found) > 1:
        raise InputError(f"{titles.count(found)} columns are called '{found}'; rename one")
    return next(each for each in columns if each.title == found)


def _with_titles(columns: list[Column], titles: set[str]) -> list[Column]:
    return [each for each in columns if each.title is not None and each.title.lower() in titles]


def _likely_time(columns: list[Column]) -> Column | None:
    dated = [each for each in columns if each.holds_times]
    if len(dated) > 1:
        raise InputError(
            f"several columns hold times ({', '.join(str(each.title) for each in dated)}); name one as `time`"
        )
    counted = [each for each in _with_titles(columns, ROUND_TITLES) if each.cells.dtype.kind in "fiu"]
    return [*dated, *counted, None][0]
