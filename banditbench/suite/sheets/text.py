"""A table in a text file. Its first lines show its layout, and pandas reads the rest."""

import csv
import io
import math
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from banditbench.api.errors import InputError
from banditbench.model.names import matching
from banditbench.suite.sheets.dates import ISO_DATE
from banditbench.suite.sheets.headers import Row, first_row_of_data, may_be_row_numbers, titles_above
from banditbench.suite.sheets.sheet import GAPS, Column, number_in, without_currency

_HEAD, _TAIL = 200_000, 20_000  # characters
_MOST_LINES, _CHUNK = 50_000_000, 100_000
# Before 3.1, pandas rounds the last digit otherwise than Python unless it is told not to.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
_WITH_COMMA = r"[-+−]?\d*,\d+([eE][-+]?\d+|\s?%)?"
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_text_table(text: str, arm_titles: Collection[str] | None = None) -> list[Column]:
    """The columns that have a title or a cell. Titles, a header, comments and empty rows may stand among the lines.

    `arm_titles` are given for a history. Columns with those stay text, and in others words such as NA are gaps.
    """
    is_history = arm_titles is not None
    if (lines := text.count("\n")) > _MOST_LINES:
        raise InputError(f"it has {lines:,} lines, and the limit is {_MOST_LINES:,}")
    text = re.sub(r"^#[ #].*", "", text, flags=re.MULTILINE) if "#" in text else text
    separator = _separator(text[-_TAIL:].splitlines()[len(text) > _TAIL :] or [text])
    text = re.sub(rf"\n[ \t{separator}]+(?=\n|$)", "\n", text)  # rows that only look empty
    rows = _rows(text[: text.find("\n", _HEAD) + 1 or None], separator)
    first = first_row_of_data(rows, is_history)
    above, body = rows[:first], rows[first:]
    width, decimal = max(len(cells) for _, cells in body), _decimal_mark(body)
    skipped = body[0][0] - 1
    text = text.split("\n", skipped)[-1]
    if above and len(above[-1][1]) == width - 1 and re.match(r'"[^",]*"' + re.escape(separator) + '[^"]', text):
        above[-1][1].insert(0, "")  # R quotes the names of its rows, and gives them no title
    content = io.BytesIO(text.encode())
    del text  # it may be large
    names = {j for _, cells in above for j, cell in enumerate(cells[:width]) if matching(cell, arm_titles or ())}
    numeric = [j for j in range(width) if is_history and j not in names and _holds_numbers(body, j, decimal)]
    for j in numeric if separator != "," else ():
        _refuse_points_in_thousands([(line, cells[j]) for line, cells in body if j < len(cells)])
    # In a single column a gap stays text for now, or its row would pass for an empty one.
    empty = {j: GAPS if j in numeric and width > 1 else [""] for j in range(width)}
    frame = _parsed(content, separator, decimal, empty, names, skipped)
    if not (filled := [j for j in range(width) if frame[j].notna().any()]):
        raise InputError("it holds no row of numbers")
    titles = titles_above(above, body, filled)
    frame = frame.reindex(columns=range(max(width, len(titles or ()))))
    kept = [j for j in frame if j in filled or (titles and j < len(titles) and titles[j])]
    first_column, *others = (
        Column(titles[j] if titles else None, place, frame[j], decimal) for place, j in enumerate(kept)
    )
    return [replace(first_column, may_be_row_numbers=may_be_row_numbers(first_column.title, body, kept[0])), *others]


def _holds_numbers(body: list[Row], j: int, decimal: str) -> bool:
    cells = [cells[j] for _, cells in body[:100] if j < len(cells) and cells[j] not in GAPS]
    return not any(math.isnan(number_in(cell, decimal)) for cell in cells)


def _refuse_points_in_thousands(cells: list[tuple[int, str]]) -> None:
    """Such as 1.250 beside 980."""
    dotted = [(line, cell) for line, cell in cells if "." in cell]
    are_thousands = dotted and all(_PERHAPS_THOUSANDS.fullmatch(cell.replace(".", ",")) for _, cell in dotted)
    if are_thousands and any(re.fullmatch(r"-?\d{3}", cell) for _, cell in cells):
        line, cell = dotted[0]
        raise InputError(
            f"line {line}: the point in '{cell}' could mark decimals or thousands; save it without separators"
        )


def _separator(lines: list[str]) -> str:
    """One that splits the last line with a digit, and if possible most before it. Those are data, unlike the first."""
    last = [each.strip(" ").replace(" %", "%") for each in reversed(lines) if re.search(r"\d", each)][:9]

    def splits(separator: str, line: str) -> bool:
        return any(len(cells) > 1 for _, cells in _rows(line, separator))

    possible = [each for each in "\t;|, " if last and splits(each, last[0])]
    usual = [
        each for each in possible if each != " " and 2 * sum(splits(each, line) for line in last) > max(4, len(last))
    ]
    return [*usual, *possible, ","][0]


def _rows(text: str, separator: str) -> list[Row]:
    reader, rows, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), [], 1
    try:
        for cells in reader:
            rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _decimal_mark(body: list[Row]) -> str:
    plain = ((line, without_currency(cell)) for line, cells in body for cell in cells if "," in cell)
    with_commas = [(line, cell) for line, cell in plain if re.fullmatch(_WITH_COMMA, cell)]
    if with_commas and all(_PERHAPS_THOUSANDS.fullmatch(cell) for _, cell in with_commas):
        line, cell = with_commas[0]
        raise InputError(
            f"line {line}: the comma in '{cell}' could mark decimals or thousands; "
            f"write {cell.replace(',', '.')} or {cell.replace(',', '')}"
        )
    return "," if with_commas else "."


def _parsed(
    content: io.BytesIO, separator: str, decimal: str, empty: dict[int, Any], names: set[int], skipped: int
) -> Any:
    """Its index has the numbers of the lines. `empty` has, for each column, the texts that stand for no value."""
    width = len(empty)
    try:
        with content, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):  # `Column` names it
            reader = pd.read_csv(
                content,
                sep=separator,
                decimal=decimal,
                names=range(width),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=empty,
                dtype=dict.fromkeys(names, str),
                chunksize=_CHUNK,
                **_EXACT,
            )
            chunks = [_with_dates(chunk, names) for chunk in reader]
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise InputError(
                f"line {skipped + int(long[1])}: it has {long[2]} cells, and those above {width}"
            ) from None
        raise InputError("a quotation mark is never closed" if "EOF" in str(error) else str(error)) from None
    frame = pd.concat(chunks)
    frame.index += skipped + 1
    is_empty = frame.isna().all(axis=1)
    return frame[~is_empty] if is_empty.any() else frame


def _with_dates(chunk: Any, names: set[int]) -> Any:
    """Dates such as 2027-12-31 can mean only one thing, and as text they would take ten times the memory."""
    for j, cell in chunk.iloc[0].items():
        if j not in names and isinstance(cell, str) and ISO_DATE.match(cell):
            with suppress(ValueError):  # `times_of` names the cell that is no date
                chunk[j] = pd.to_datetime(chunk[j], format="ISO8601", utc=True)
    return chunk
