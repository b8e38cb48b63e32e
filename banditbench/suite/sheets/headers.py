"""Tells a table's titles and header from its data."""

from typing import TypeAlias

from banditbench.api.errors import InputError
from banditbench.suite.sheets.dates import looks_like_a_date
from banditbench.suite.sheets.sheet import FLAGS, PERIODS, TIME_TITLES, is_amount, looks_numeric

Row: TypeAlias = tuple[int, list[str]]  # the line's number, and its cells
ROUND_TITLES = {"round", "rounds", "t", "time", "step", "from", "start", "from round", "first round"}
COUNTER_TITLES = {"", "#", "segment", "index", "row", "arm", "id", "no", "unnamed: 0", *ROUND_TITLES}


def first_row_of_data(rows: list[Row], may_lack_numbers: bool = False) -> int:
    """In a history a row may have a gap or a word for its reward, and must not be taken for a title."""
    for i, (_, cells) in enumerate(rows):
        following = rows[i + 1][1] if i + 1 < len(rows) else [""]
        has_values = any(looks_numeric(cell) or cell.lower() in FLAGS for cell in cells)
        if has_values and not _is_header_of_numbers(cells, following):
            return i
        if may_lack_numbers and i and _is_like_those_below(rows[i - 1][1], cells, rows[i + 1 : i + 100]):
            return i
    raise InputError("it holds no row of numbers")


def _is_like_those_below(header: list[str], cells: list[str], below: list[Row]) -> bool:
    """Whether a row under a header has an amount, or a cell or a date that recurs in its column."""
    if len(cells) < 2 or len(header) < len(cells) or not all(header[1 : len(cells)]):
        return False
    if below and any(is_amount(cell) and is_amount(under) for cell, under in zip(cells, below[0][1], strict=False)):
        return True
    pairs = [(cell, under) for _, row in below for cell, under in zip(cells, row, strict=False) if cell]
    is_dated = any(looks_like_a_date(cell) and looks_like_a_date(under) for cell, under in pairs[: len(cells)])
    return is_dated or any(cell == under for cell, under in pairs)


def _is_header_of_numbers(cells: list[str], following: list[str]) -> bool:
    """Such as pandas writes for unnamed columns, or one with numbered arms after the title of the dates."""
    if cells[0] == "" and [cell for cell in cells[1:] if cell] == list(map(str, range(len(cells) - 1))):
        return True
    is_titled_time = cells[0].lower() in ROUND_TITLES | TIME_TITLES | PERIODS and looks_numeric(following[0])
    return is_titled_time or (looks_like_a_date(following[0]) and not any(map(str.isdigit, cells[0])))


def titles_above(above: list[Row], body: list[Row], filled: list[int]) -> list[str] | None:
    """The titles of the columns, if a row gives them all."""
    width, (line, first) = filled[-1] + 1, body[0]
    rows = [cells + [""] * (width - len(cells)) for _, cells in above]
    headers = [cells for cells in rows if len(filled) > 1 and all(cells[j] for j in filled[1:])]
    known = [
        cells
        for cells in headers
        if (COUNTER_TITLES | TIME_TITLES | PERIODS) & {cell.lower() for cell in cells if cell}
    ]
    distinct = [cells for cells in headers if len(set(cells)) == len(cells)]  # unlike a row of units
    titles = ([each for each in known if each in distinct] or known or distinct or headers)[-1] if headers else None
    if not titles and len(body) > 1 and _counts([cell for cell in first if cell]) and _has_decimals(body[1][1]):
        raise InputError(f"line {line} could be a header or values; name the columns, or write values as 0.0 and 1.0")
    return titles


def may_be_row_numbers(title: str | None, body: list[Row], j: int) -> bool:
    """Whether the first column, `j`, counts the rows beside decimals, without a title that says so."""
    column = [cells[j] for _, cells in body if len(cells) > j]
    return (title is None or title.lower() not in COUNTER_TITLES) and _counts(column) and _has_decimals(body[0][1])


def _has_decimals(cells: list[str]) -> bool:
    return any("." in cell or "," in cell for cell in cells)


def _counts(cells: list[str]) -> bool:
    return len(cells) > 1 and any(all(cell == str(i) for i, cell in enumerate(cells, start)) for start in (0, 1))
