"""Reads a table of numbers as spreadsheets save it. What could mean two things is refused."""

import csv
import io
import math
import re
from contextlib import suppress

import numpy as np

from banditbench.api.errors import InputError
from banditbench.api.parameters import Floats

_ROUND_TITLES = {"round", "rounds", "t", "time", "step", "from", "start", "from round", "first round"}
_COUNTER_TITLES = {"", "#", "segment", "index", "row", "arm", "id", "no", "unnamed: 0", *_ROUND_TITLES}
_SPOILED_NUMBER = re.compile(r"[-+]?(nan|inf)|n/?a|null|none|#.*[!?a]|[-?]|[\d.,\s+-]+|o?[.,]\d+", re.IGNORECASE)
_SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|means?|averages?):?", re.IGNORECASE)

Row = tuple[int, list[str]]  # the line's number, and its cells


def read_csv(text: str, horizon: int | None) -> Floats:
    """Titles and a header may stand above the numbers, and titled columns of counters or names beside them."""
    rows = _rows(text)
    first = next((i for i, (_, cells) in enumerate(rows) if _holds_data(cells)), None)
    if first is None:
        raise InputError("it holds no row of numbers")
    width = max(len(cells) for _, cells in rows[first:])
    rows = [(line, (cells + [""] * width)[:width]) for line, cells in rows]
    above, body = rows[:first], rows[first:]
    filled = [j for j in range(width) if any(cells[j] for _, cells in body)]
    header = _header(above, body, filled)
    kept = [
        j
        for j in filled
        if len(filled) == 1 or _holds_values(header[j] if header else None, j == filled[0], j, body, horizon)
    ]
    if not kept:
        raise InputError("it holds no column of numbers")
    body = [(line, [cells[j] for j in kept]) for line, cells in body]
    if len({mark for _, cells in body for mark in ".," if mark in "".join(cells)}) > 1:
        raise InputError("its numbers hold both '.' and ','; use one decimal mark, and no thousands separator")
    table = np.array([[_number(cell) for cell in cells] for _, cells in body])
    for i, j in np.argwhere(~np.isfinite(table))[:1]:
        line, cells = body[i]
        cause = f"'{cells[j][:40]}' is not a finite number" if cells[j] else "it is missing, so the table is ragged"
        raise InputError(f"line {line}, value {j + 1}: {cause}")
    return table


def _rows(text: str) -> list[Row]:
    """The lines that hold something besides a comment. The last of them shows the separator."""
    text = re.sub(r"^#[ #].*", "", text, flags=re.MULTILINE)
    last = next((line for line in reversed(text.splitlines()) if re.search(r"\d", line)), "")
    spaced = re.fullmatch(r"\s*[\w.+-]+( +[\w.+-]+)+\s*", last)
    separator = next((each for each in "\t;|" if each in last), " " if spaced else ",")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _holds_data(cells: list[str]) -> bool:
    if cells[0] == "" and [cell for cell in cells[1:] if cell] == list(map(str, range(len(cells) - 1))):
        return False  # the header that pandas writes for unnamed columns
    return any(map(_looks_numeric, cells))


def _header(above: list[Row], body: list[Row], filled: list[int]) -> list[str] | None:
    """The titles of the columns, if a row gives them all."""
    headers = [cells for _, cells in above if len(filled) > 1 and all(cells[j] for j in filled[1:])]
    line, first = body[0]
    if not headers and len(body) > 1 and _counts([first[j] for j in filled]) and _has_decimals(body[1][1]):
        raise InputError(f"line {line} could be a header or values; name the columns, or write values as 0.0 and 1.0")
    known = [cells for cells in headers if _COUNTER_TITLES & {cell.lower() for cell in cells if cell}]
    for j, title in enumerate((known or headers)[-1] if headers else ()):
        if title and j not in filled:
            raise InputError(f"the column '{title}' has no values")
    return [title.lower() for title in (known or headers)[-1]] if headers else None


def _holds_values(title: str | None, first: bool, j: int, body: list[Row], horizon: int | None) -> bool:
    """False for a column that names or counts the rows."""
    column = [cells[j] for _, cells in body]
    if title is not None and not any(map(_looks_numeric, column)):
        for (line, _), cell in zip(body, column, strict=True):
            if _SUMMARY_ROW.fullmatch(cell):
                raise InputError(f"line {line} is a summary of the others; remove it")
        return False
    if title in _COUNTER_TITLES:
        start = 0 if _number(column[0]) == 0 else 1
        for expected, ((line, _), cell) in enumerate(zip(body, column, strict=True), start):
            if _number(cell) != expected:
                advice = "; put rounds of change in `changes`" if title in _ROUND_TITLES else ""
                raise InputError(
                    f"line {line}: the column '{title}' should count on with {expected}, not '{cell}'{advice}"
                )
        if title in _ROUND_TITLES and horizon not in (None, len(body)):
            raise InputError(f"it has a row for each of {len(body):,} rounds, but the horizon is {horizon:,}")
        return False
    if first and _counts(column) and _has_decimals(body[0][1]):
        raise InputError(
            "its first column could be row numbers or values; title it 'segment', or write values as 0.0 and 1.0"
        )
    return True


def _looks_numeric(cell: str) -> bool:
    return not math.isnan(_number(cell)) or bool(_SPOILED_NUMBER.fullmatch(cell))


def _has_decimals(cells: list[str]) -> bool:
    return any("." in cell or "," in cell for cell in cells)


def _counts(cells: list[str]) -> bool:
    return len(cells) > 1 and any(all(cell == str(i) for i, cell in enumerate(cells, start)) for start in (0, 1))


def _number(cell: str) -> float:
    with suppress(ValueError):
        plain = cell.replace(",", ".").replace("−", "-").replace("_", "?")
        return float(plain[:-1].strip() + "e-2") if plain.endswith("%") else float(plain)
    return math.nan
