"""The one way in which the terminal, the tables and the report print a number.

Numbers are written out, with commas, and stop at the second digit of their interval. A row of means that are all large
shares the unit k or M. Only huge and tiny numbers have an exponent.
"""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

_LOPSIDED = 1.5  # one side over the other; below this, the longer one stands for both
_PLAIN = 1e-5, 1e12
_UNITS = {"M": (1e6, 1e6), "k": (1e3, 1e5)}  # its size, and the least mean of a row that takes it


class Printed(NamedTuple):
    """A mean and the sides of its interval, times ten to any `exponent`. `below` is "" if they are even."""

    mean: str
    below: str = ""
    above: str = ""
    exponent: str = ""

    def in_unit(self, unit: str) -> "Printed":
        mean, below, above = (part if part in ("", "0", "n/a") else part + unit for part in self[:3])
        return Printed(mean, below, above, self.exponent)

    def text(self, space: str = " ") -> str:
        reach = f" -{self.below}{space}+{self.above}" if self.below else self.above and f" ±{space}{self.above}"
        if not self.exponent:
            return self.mean + reach
        return f"({self.mean}{reach})e{self.exponent}" if reach else f"{self.mean}e{self.exponent}"


def number(value: float, digits: int = 4) -> str:
    """With that many significant digits."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else str(value)
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(exponent)}" if _is_extreme(value) else _rounded(value, int(exponent) - digits + 1)


def printed(mean: float, low: float, high: float, with_exponent: bool = False) -> Printed:
    """By itself, and so without a unit."""
    below, above = mean - low, high - mean
    reach = max(below, above)
    if not math.isfinite(mean) or (mean == 0 and not reach > 0):
        return Printed(number(mean))
    size = max(abs(mean), reach) if math.isfinite(reach) else abs(mean)
    exponent = str(_place(size, 1)) if with_exponent or _is_extreme(size) else ""
    mean, below, above, reach = (each / 10.0 ** int(exponent or 0) for each in (mean, below, above, reach))
    if not math.isfinite(reach):
        return Printed(_rounded(mean, _place(mean, 4)), exponent=exponent)
    if reach <= abs(mean) * 1e-12:  # rounding error in runs that are all alike
        return Printed(re.sub(r"\.0*$|(\.\d*?)0+$", r"\1", _rounded(mean, min(0, _place(mean, 6)))), "", "0", exponent)
    is_even = reach < _LOPSIDED * min(below, above) and not (mean - reach < 0 <= low)
    place = _place(reach, 2)
    if not is_even and min(below, above) > 0:
        place = min(place, _place(min(below, above), 1))
    sides = ("", _rounded(reach, place)) if is_even else (_rounded(below, place), _rounded(above, place))
    return Printed(_rounded(mean, place), *sides, exponent)


def printed_row(means: Iterable[float], lows: Iterable[float], highs: Iterable[float]) -> list[Printed]:
    """They all have the same unit, or all have an exponent, or none has either."""
    row = list(zip(means, lows, highs, strict=True))
    plain = [printed(*each) for each in row]
    if any(each.exponent for each in plain):
        return [printed(*each, with_exponent=True) for each in row]
    least = min((abs(mean) for mean, _, _ in row if abs(mean) > 0), default=0)
    for unit, (size, start) in _UNITS.items():
        if least >= start:
            return [printed(mean / size, low / size, high / size).in_unit(unit) for mean, low, high in row]
    return plain


def interval(value: float, low: float, high: float, digits: int = 4) -> str:
    """`value [low, high]`, with the digits that the interval supports, and at most `digits`."""
    if not math.isfinite(value) or math.isnan(low):
        return number(value, digits)
    ends = value, low, high
    sides = [each for each in (value - low, high - value) if abs(value) * 1e-9 < each < math.inf]
    if not sides or any(_is_extreme(each) for each in ends if math.isfinite(each)):
        return "{} [{}, {}]".format(*(number(each, digits) for each in ends))
    place = min(_place(max(sides), 2), _place(min(sides), 1))
    place = max(place, _place(value, digits)) if value else place
    unit, size = next(((unit, size) for unit, (size, start) in _UNITS.items() if abs(value) >= start), ("", 1))
    shown = (_rounded(each / size, place - _place(size, 1)) + unit if math.isfinite(each) else each for each in ends)
    return "{} [{}, {}]".format(*shown)


def in_lines(text: str, letters: int) -> list[str]:
    """Broken only at spaces, brackets and commas, so never inside a number. A line may be longer than was asked."""
    lines = [""]
    for word in re.split(r"(?<=[^=] )(?!=)|(?<=,)(?!\d)|(?=\[)", text) if len(text) > letters else [text]:
        if lines[-1] and len(lines[-1] + word.rstrip()) > letters:
            lines.append("")
        lines[-1] += word
    return [each.strip() for each in lines]


def tidy(value: object) -> object:
    """A parameter without the last digits that arithmetic leaves, as in 0.8200000000000001."""
    if isinstance(value, list | dict):
        return [*map(tidy, value)] if isinstance(value, list) else {key: tidy(each) for key, each in value.items()}
    return float(f"{value:.12g}") if isinstance(value, float) else value


def printable(text: object) -> str:
    """Text without the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))


def _is_extreme(value: float) -> bool:
    return value != 0 and not _PLAIN[0] <= abs(value) < _PLAIN[1]


def _place(value: float, digit: int) -> int:
    """The power of ten of that significant digit, after rounding to it."""
    return int(f"{value:.{digit - 1}e}".partition("e")[2]) - digit + 1


def _rounded(value: float, place: int) -> str:
    return f"{round(float(value), -place):z,.{max(0, -place)}f}"
