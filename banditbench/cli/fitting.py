"""`banditbench fit`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from banditbench.cli import options
from banditbench.cli.options import Plugins


def _column(purpose: str) -> Any:
    return typer.Option(metavar="COLUMN", help=purpose)


def fit(
    log: Annotated[str, typer.Argument(metavar="LOG", help="A table with a play in each row, or a column per arm.")],
    action: Annotated[str | None, _column("The arm that was played.")] = None,
    reward: Annotated[str | None, _column("What it earned.")] = None,
    time: Annotated[str | None, _column("What orders the rows. Default: the column of dates, if any.")] = None,
    output: Annotated[Path, options.output("Where to write the suite.")] = Path("mine.toml"),
    plugin: Plugins = None,
) -> None:
    """Make a suite whose worlds are like your own data."""
    import shlex

    from banditbench.analysis.formatting import number
    from banditbench.cli.terminal import print_table, say, say_wrapped
    from banditbench.fitting.fit import figure_path
    from banditbench.fitting.fit import fit as fitted_suite

    fitted = fitted_suite(log, action=action, reward=reward, time=time, output=output, plugins=plugin or ())
    reading, *findings = fitted.findings
    say_wrapped(reading)
    if models := [each for each in fitted.models if each.fit.predictions is not None]:
        rows = [["model", "found", "held-out error", "behind the best"]]
        for each in models:
            behind = "" if each is models[0] or each.fit.parameters is None else f"{each.excess:.1f} standard errors"
            rows.append([each.fit.name, each.fit.summary, number(each.error), behind])
        say()
        print_table(rows, text_columns=2)
        say()
    for line in findings:
        say_wrapped(line)
    say(f"wrote {output} and {figure_path(output)}")
    if not fitted.doubt:
        say(f"next: banditbench suite run {shlex.quote(str(output))} --tune")
