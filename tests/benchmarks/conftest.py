"""Prints the benchmarks as nanoseconds per round, and their ratios. Nothing here asserts a time."""

import pytest
from timing import FIGURES


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures")
    for title, value in FIGURES.items():
        terminalreporter.write_line(f"{value:12,.2f}  {title}")


@pytest.fixture
def timed(benchmark):
    """Time a call after a first one that compiles. Returns the least of the seconds."""

    def time(function, rounds=3):
        benchmark.pedantic(function, rounds=rounds, warmup_rounds=1)
        return benchmark.stats.stats.min

    return time
