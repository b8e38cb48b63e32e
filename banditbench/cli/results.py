"""`banditbench results ...` and `banditbench report`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banditbench.api.errors import InputError, located
from banditbench.cli import options
from banditbench.cli.options import Jobs, Plugins, ResultFile, Scenarios, Scheduler, Timeout, Wait, repeatable
from banditbench.model.names import proper_name

if TYPE_CHECKING:
    import xarray as xr

    from banditbench.system.outputs import FileKind

app = options.group("Read result files.")

Policies = Annotated[list[str] | None, repeatable("--policy", "PATTERN", "Only the matching policies.")]
Metric = Annotated[str, typer.Option(metavar="NAME", help="A variable with a value for each run, or cost_per_step.")]
DecidingMetric = Annotated[
    str | None, typer.Option(metavar="NAME", help="What to judge by. Default: regret, and the price of any queries.")
]
_KINDS = "regret, best-arm, sweep, heatmap, profile, distribution, arms, cost or run"
_TABLE_ENDINGS = {".csv": "csv", ".md": "markdown", ".tex": "latex"}


@app.command()
def show(
    file: ResultFile,
    scenario: Scenarios = None,
    policy: Policies = None,
    metric: DecidingMetric = None,
    details: Annotated[bool, typer.Option("--details", help="A row for each pair, with its median and tail.")] = False,
) -> None:
    """Print the comparison table."""
    from banditbench.cli.comparison import print_comparison

    print_comparison(_opened(file, scenario, policy), metric, details)


@app.command()
def rank(file: ResultFile, scenario: Scenarios = None, policy: Policies = None, metric: DecidingMetric = None) -> None:
    """Rank the policies over all scenarios."""
    from banditbench.cli.comparison import print_ranking

    print_ranking(_opened(file, scenario, policy), metric)


@app.command()
def compare(
    file: ResultFile,
    a: Annotated[str, typer.Argument(metavar="A", help="A policy.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    scenario: Scenarios = None,
    metric: DecidingMetric = None,
) -> None:
    """Compare two policies, run by run."""
    from banditbench.cli.comparison import print_contrast

    print_contrast(_opened(file, scenario), a, b, metric)


@app.command()
def claims(
    file: ResultFile, details: Annotated[bool, typer.Option("--details", help="Show every number.")] = False
) -> None:
    """Judge the suite's claims."""
    from banditbench.analysis.display import displayed
    from banditbench.analysis.notes import tunings
    from banditbench.cli.comparison import print_claims
    from banditbench.cli.terminal import say_wrapped

    dataset = _opened(file)
    for line in tunings(displayed(dataset)) if print_claims(dataset, details) else ():
        say_wrapped(line)


@app.command()
def plot(
    file: ResultFile,
    output: Annotated[
        Path | None, options.output("A .png, .svg or .pdf file, or a folder. Default: FILE-figures/")
    ] = None,
    form: Annotated[str, typer.Option("--format", metavar="png|svg|pdf", help="For files in a folder.")] = "png",
    figure: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one of the suite's figures.")] = None,
    kind: Annotated[str | None, typer.Option("--kind", metavar="KIND", help=f"Draw this instead: {_KINDS}.")] = None,
    x: Annotated[str | None, typer.Option("--x", metavar="NAME", help="The coordinate along the x axis.")] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="NAME", help="A heat map's second coordinate.")] = None,
    panels: Annotated[str | None, typer.Option(metavar="LABEL", help="A panel for each value of this label.")] = None,
    rows: Annotated[str | None, typer.Option(metavar="LABEL", help="A row of panels for each value.")] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="What is shown in place of regret.")] = None,
    log: Annotated[bool, typer.Option("--log", help="Use a logarithmic y axis.")] = False,
    logx: Annotated[bool, typer.Option("--logx", help="Use a logarithmic x axis.")] = False,
    width: Annotated[float | None, typer.Option(metavar="INCHES", help="The figure's width, such as 3.25.")] = None,
    highlight: Annotated[list[str] | None, repeatable("--highlight", "POLICY", "Make it stand out.")] = None,
    scenario: Scenarios = None,
    policy: Policies = None,
) -> None:
    """Draw the suite's figures, or one of your own. An output file gets the first."""
    from banditbench.analysis import figures
    from banditbench.analysis.kinds import FIGURE
    from banditbench.model.specs import FigureSpec
    from banditbench.system.outputs import check_output

    dataset = _opened(file, scenario, policy)
    content = {
        "kind": kind or ("heatmap" if y else x and "sweep"),
        "x": x,
        "y": y,
        "panels": panels,
        "rows": rows,
        "metric": metric,
    }
    looks = {"log": log, "logx": logx, "width": width, "highlight": highlight}
    own = FigureSpec.read(
        {key: value for key, value in (content | looks).items() if value is not None and value is not False}
    )
    is_new = (any(content.values()) or log) and not figure
    wanted = {str(own.kind): own} if is_new else figures.wanted_figures(dataset)
    names = [proper_name(figure, wanted, "figure")] if figure else list(wanted)
    wanted = {name: wanted[name].model_copy(update=own.given()) for name in names}
    if output and output.suffix and not output.is_dir():
        form, paths = output.suffix[1:], [output]
    else:
        paths = [(output or file.with_name(f"{file.stem}-figures")) / f"{name}.{form.lower()}" for name in wanted]
    form = proper_name(form, figures.FORMATS, "format")
    for path in paths:  # so that a refusal leaves no figure half replaced
        check_output(path, FIGURE, [file])
    for path, (name, each) in zip(paths, wanted.items(), strict=False):
        with located(f"figure '{name}'"):
            picture = figures.render(figures.draw(dataset, each, tells_omissions=True), form)
        _write(path, picture, FIGURE, file)


@app.command()
def export(
    file: ResultFile,
    output: Annotated[Path | None, options.output("A .csv, .md or .tex file. Default: print it.")] = None,
    form: Annotated[
        str | None, typer.Option("--format", metavar="csv|markdown|latex", help="Default: by the ending, or csv.")
    ] = None,
    per_run: Annotated[bool, typer.Option("--per-run", help="A CSV row for each run, not for each pair.")] = False,
    scenario: Scenarios = None,
    policy: Policies = None,
    metric: Metric = "final_regret",
    layout: Annotated[
        str | None,
        typer.Option(
            metavar="wide|transposed|long",
            help="A row for each scenario, for each policy, or for each pair. Default: wide in LaTeX, and else long.",
        ),
    ] = None,
    width: Annotated[float, typer.Option(metavar="INCHES", help="The room for a LaTeX table.")] = 6.5,
) -> None:
    """Write the summary as CSV, Markdown or LaTeX."""
    from banditbench.analysis.kinds import TABLE
    from banditbench.analysis.tables import to_csv

    ending = output.suffix.lower() if output else ".csv"
    if form:
        form = _TABLE_ENDINGS.get(f".{form}", form)
    else:
        form = _TABLE_ENDINGS[proper_name(ending, _TABLE_ENDINGS, "file ending")]
    if per_run and form != "csv":
        raise InputError("--per-run writes CSV only")
    dataset = _opened(file, scenario, policy)
    text = (
        to_csv(dataset, per_run=True)
        if per_run
        else dataset.bandit.table(form, metric, layout, width, output.stem if output else "")
    )
    if output is None:
        print(text, end="")
    else:  # without the byte-order mark, Excel garbles every letter outside ASCII
        _write(output, text.encode("utf-8-sig" if form == "csv" and not text.isascii() else "utf-8"), TABLE, file)


@app.command()
def cite(
    file: ResultFile,
    output: Annotated[Path | None, options.output("A .bib file. Default: print it.")] = None,
    scenario: Scenarios = None,
    policy: Policies = None,
) -> None:
    """Write BibTeX for the policies, the environments and the data that a result used."""
    from banditbench.analysis.kinds import BIBLIOGRAPHY

    text = _opened(file, scenario, policy).bandit.cite()
    if output is None:
        print(text, end="")
    else:
        _write(output, text.encode(), BIBLIOGRAPHY, file)


@app.command()
def merge(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Result files.")],
    output: Annotated[Path, options.output("Where to write the joined result.")],
) -> None:
    """Join files that hold other policies, scenarios or runs."""
    from banditbench.cli.comparison import print_comparison
    from banditbench.cli.terminal import say
    from banditbench.execution.merge import merge
    from banditbench.results.files import RESULT, save
    from banditbench.system.outputs import check_output

    check_output(output, RESULT, files)
    merged = merge(files)
    save(merged, output, files)
    print_comparison(merged)
    say(f"wrote {output}")


@app.command()
def rerun(
    file: ResultFile,
    plugin: Plugins = None,
    stored: Annotated[
        bool, typer.Option("--stored-plugins", help="Run the plugin code that the file holds. Only if you trust it.")
    ] = False,
    jobs: Jobs = None,
    timeout: Timeout = None,
    scheduler: Scheduler = None,
    wait: Wait = 15,
) -> None:
    """Play a result file's runs again, and report any difference. The status is 1 if there is one."""
    from banditbench.cli.terminal import progress_bar, say_wrapped
    from banditbench.execution.options import ExecutionOptions
    from banditbench.execution.rerunning import replay

    dataset = _opened(file)
    execution = ExecutionOptions(jobs=jobs, timeout=timeout, scheduler=scheduler, wait=wait)
    with progress_bar() as progress, located(file):
        outcome = replay(dataset, plugin or (), stored, execution, progress)
    for line in outcome.changes:
        say_wrapped(f"changed: {line}")
    for line in outcome.differences:
        say_wrapped(f"differs: {line}", "red")
    if outcome.differences:
        raise typer.Exit(1)
    but = f", but for rounding in the last digits of {outcome.rounded:,}" if outcome.rounded else ""
    say_wrapped(f"All {outcome.runs:,} runs are identical{but}.", "green")


def report(
    file: ResultFile, output: Annotated[Path | None, options.output("Default: FILE with the ending .html")] = None
) -> None:
    """Write one self-contained HTML page: the verdict, curves to explore, tables, claims and figures."""
    from banditbench.analysis.kinds import REPORT
    from banditbench.execution.reporting import report_of
    from banditbench.system.outputs import check_output

    path = output or file.with_suffix(".html")
    check_output(path, REPORT, [file])
    _write(path, report_of(file).encode(), REPORT, file)


def _opened(file: Path, scenarios: list[str] | None = None, policies: list[str] | None = None) -> "xr.Dataset":
    from banditbench.accessor import load
    from banditbench.analysis.selection import narrowed

    dataset = load(file)
    with located(file):
        return narrowed(dataset, scenarios or (), policies or ())


def _write(path: Path, content: bytes, kind: "FileKind", source: Path) -> None:
    from banditbench.cli.terminal import say
    from banditbench.system.outputs import writing

    with writing(path, kind, [source]) as temporary:
        temporary.write_bytes(content)
    say(f"wrote {path}")
