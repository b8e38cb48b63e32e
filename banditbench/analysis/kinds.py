"""Recognises the reports, tables and figures that banditbench wrote, since it replaces no other file."""

import re
from collections.abc import Callable
from pathlib import Path

from banditbench.system.outputs import FileKind

_LARGEST = 200_000_000  # bytes that are looked at


def _matching(pattern: bytes) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_LARGEST), re.DOTALL) is not None

    return recognises


REPORT = FileKind("report", _matching(rb"\s*<!doctype html>.*<pre>banditbench results rerun "))
FIGURE = FileKind("figure", _matching(rb"(\x89PNG|%PDF|<\?xml).*matplotlib\.org"))
TABLE = FileKind(
    "table",
    _matching(
        rb"(\xef\xbb\xbf)?scenario,policy,(run,|[^\n]*\bstatus\b)"
        rb"|\| (scenario|policy) \|.*\n(Mean[^\n]* with 95% intervals|The [^\n]* of one run)"
        rb"|% A table from banditbench|\\begin\{table\}\s*\\centering\s*\\caption\{Means with 95"
    ),
)
BIBLIOGRAPHY = FileKind("bibliography", _matching(rb"% The works that a result of banditbench"))
