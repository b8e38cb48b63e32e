"""`banditbench plugin ...`"""

from pathlib import Path
from typing import Annotated

import typer

from banditbench.cli import options
from banditbench.cli.options import Plugins

app = options.group("Write and check plugins.")


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The name of the policy, and of the new folder.")],
    environment: Annotated[
        bool, typer.Option("--environment", help="Write an environment and a suite instead.")
    ] = False,
) -> None:
    """Write an installable package in ./NAME, with a working plugin, a test and a README."""
    from banditbench.cli.terminal import say
    from banditbench.registry.catalogue import Kind
    from banditbench.scaffold import write_package

    for path in write_package(name, Kind.ENVIRONMENT if environment else Kind.POLICY, Path(name)):
        say(f"wrote {path}")
    say(f"\nNext:\n  pip install -e ./{name}\n  banditbench plugin check {name}")
    say(f"  banditbench suite run {name}" if environment else f"  banditbench suite run stability --add {name}")


@app.command()
def check(
    target: Annotated[str, typer.Argument(help="A policy, an environment, or a plugin file.")], plugin: Plugins = None
) -> None:
    """Check that a plugin keeps the rules, and time it."""
    from banditbench import testing
    from banditbench.cli.terminal import say

    reports = testing.check(target, plugin or ())
    for report in reports:
        say(report.name, "bold")
        for title, fault in report.faults.items():
            say(f"  FAIL  {title}" if fault else f"  ok    {title}", "red" if fault else "")
            for line in fault.splitlines():
                say(f"        {line}")
        if report.speed is not None:
            say(f"  speed {report.speed:,.0f} ns per round, {'compiled' if report.compiled else 'interpreted'}")
    if not all(report.passed for report in reports):
        raise typer.Exit(1)
