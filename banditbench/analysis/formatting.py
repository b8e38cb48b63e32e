"""Numbers and users' text as tables and figures print them."""

import math
import re


def number(value: float, digits: int = 4, longest: int = 5) -> str:
    """`digits` significant digits, with an exponent where there would be over `longest` before the point."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else str(value)
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if value == 0:
        return "0"
    if -4 < int(exponent) < longest:
        return f"{value:.{max(0, digits - 1 - int(exponent))}f}"
    return f"{mantissa}e{int(exponent)}"


def estimate(mean: float, half_width: float, space: str = " ") -> str:
    """`mean ± half_width`, with as many digits of the mean as the interval supports."""
    if not math.isfinite(half_width) or mean == 0 == half_width:
        return number(mean, 5)
    if half_width <= abs(mean) * 1e-12:  # rounding error in runs that are all alike
        return f"{number(mean, 6)} ±{space}0"
    places = math.floor(math.log10(abs(mean) or half_width)) - math.floor(math.log10(half_width))
    shown = number(mean, min(6, max(2, places + 2)))
    return f"{shown} ±{space}{number(half_width, 2, longest=3 if 'e' in shown else 5)}"


def interval(value: float, low: float, high: float, digits: int = 4) -> str:
    if not math.isfinite(value) or math.isnan(low):
        return number(value, digits)
    return f"{number(value, digits)} [{number(low, digits)}, {number(high, digits)}]"


def printable(text: object) -> str:
    """Text without the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))
