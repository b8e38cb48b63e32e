"""The formats that a date may be written in. pandas guesses most of them, but few with a clock or without a day."""

import re
import warnings
from contextlib import suppress
from datetime import datetime

from pandas.tseries.api import guess_datetime_format

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
DATE_LIKE = re.compile(
    r"\d{4}-\d\d\b|\d{1,4}([-/.])\d{1,2}\1\d{1,4}|.*\b[a-z]{3,9}\b.*\b\d{4}\b|\d\d?[- /][a-z]{3}[- /]\d\d"
    r"|(\d\d?/\d{4}|\d{4}/\d\d?|[a-z]{3}-\d\d)$",
    re.IGNORECASE,
)
ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_CLOCK = re.compile(r"(?<!\d)\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?( ?(?:[-+]\d\d:?\d\d|Z|UTC|GMT))?$", re.IGNORECASE)
_OTHER_DAYS = ("%d-%m-%y", "%m-%d-%y", "%d-%b-%y", "%d-%b-%Y", "%b-%Y", "%b-%y", "%m-%Y", "%Y-%m")


def looks_like_a_date(cell: str) -> bool:
    return bool(DATE_LIKE.match(cell) and date_formats(cell))


def date_formats(cell: str) -> list[str]:
    """All that this cell allows, for `pandas.to_datetime`. It must have lost any `ORDINAL` by then."""
    cell = ORDINAL.sub("", cell)
    with suppress(ValueError):
        if ISO_DATE.match(cell) and datetime.fromisoformat(cell):
            return ["ISO8601"]  # its rows may differ in their fractions of a second
    day, between, clock = cell, "", ""
    if found := _CLOCK.search(cell):
        day = cell[: found.start()].rstrip(" ,:T")
        between, clock = cell[len(day) : found.start()], clock_format(found[0])
    with warnings.catch_warnings(action="ignore"):  # of a day that can only come first
        guesses = [guess_datetime_format(day, dayfirst=each) for each in (False, not re.match(r"\d{4}", day))]
    marks = re.findall(r"[-/. ]", day) or ["-"]
    guesses += [each for each in (other.replace("-", marks[0]) for other in _OTHER_DAYS) if _fits(day, each)]
    # May is both a month's whole name and its short one.
    names = [each.replace("%B", "%b").replace("%b", name) for each in filter(None, guesses) for name in ("%b", "%B")]
    return [each + between + clock for each in dict.fromkeys(names)]


def clock_format(cell: str) -> str:
    """It is "" unless the cell is a time of day."""
    if not (found := _CLOCK.fullmatch(cell)):
        return ""
    seconds, fraction, noon, zone = (each or "" for each in found.groups())
    noon, zone = re.sub(r"\S+", "%p", noon), re.sub(r"\S+", "%Z" if zone.endswith(("UTC", "GMT")) else "%z", zone)
    return f"{'%I' if noon else '%H'}:%M{seconds and ':%S'}{fraction and '.%f'}{noon}{zone}"


def _fits(cell: str, format: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(cell, format))
    return False
