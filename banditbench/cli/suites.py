"""`banditbench suite ...`"""

from pathlib import Path
from typing import Annotated

import typer

from banditbench.cli import options
from banditbench.cli.options import Jobs, Plugins, Scenarios, Scheduler, SuiteName, repeatable, whole

app = options.group("List, show and run suites.")


@app.command("list")
def list_suites(plugin: Plugins = None) -> None:
    """List the named suites."""
    from banditbench.cli.catalogue import print_broken, registry_with
    from banditbench.cli.terminal import print_table
    from banditbench.suite.files import title_of

    registry = registry_with(plugin)
    rows = [[entry.name, title_of(entry.item), entry.origin] for entry in registry.entries("suite")]
    print_table([["suite", "title", "from"], *rows], text_columns=3)
    print_broken(registry)


@app.command()
def show(suite: SuiteName, plugin: Plugins = None) -> None:
    """Check a suite, and show what it would run."""
    from banditbench.cli.terminal import print_table, say, say_wrapped
    from banditbench.suite.plan import Options, make_plan
    from banditbench.suite.spelling import spell_value

    plan = make_plan(suite, Options(plugins=plugin or ()))
    say_wrapped(plan.suite.title or plan.name, "bold")
    say_wrapped(plan.suite.description, indent="")
    say()
    rows = [["scenario", "environment", "labels", "arms", "horizon", "runs"]]
    for each in plan.scenarios:
        labels = ", ".join(f"{key}={spell_value(value)}" for key, value in each.labels.items())
        sizes = plan.environments[each.name].problem.arms, each.horizon, each.runs
        rows.append([each.name, each.cls.name, labels, *(f"{size:,}" for size in sizes)])
    print_table(rows, text_columns=3)
    say()
    say_wrapped(f"policies: {', '.join(each.label for each in plan.policies)}")
    playable = [cell.pair.scenario for cell in plan.cells if cell.status == "ok"]
    say(f"{len(playable)} pairs, {sum(each.runs * each.horizon for each in playable):,} rounds, seed {plan.suite.seed}")
    say(f"file: {plan.file}")


@app.command()
def run(
    suite: SuiteName,
    output: Annotated[Path | None, options.output("Where to write the results. Default: results/SUITE.nc")] = None,
    runs: Annotated[int | None, whole("--runs", "Replace the suite's number of runs.")] = None,
    horizon: Annotated[int | None, whole("--horizon", "Replace the suite's horizon.")] = None,
    seed: Annotated[int | None, whole("--seed", "Replace the suite's seed.")] = None,
    add: Annotated[
        list[str] | None, repeatable("--add", "POLICY", "Run this one too, such as 'ucb1[scale=2]'.")
    ] = None,
    policy: Annotated[list[str] | None, repeatable("--policy", "POLICY", "Run only these.")] = None,
    scenario: Scenarios = None,
    plugin: Plugins = None,
    trace: Annotated[list[int] | None, repeatable("--trace", "RUN", "Record this run round by round.")] = None,
    jobs: Jobs = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor save finished runs.")] = False,
    scheduler: Scheduler = None,
    wait: Annotated[float, typer.Option(metavar="SECONDS", help="How long the cluster may be without workers.")] = 15,
    interpret: Annotated[
        bool, typer.Option("--interpret", help="Compile nothing: slow, with the same results.")
    ] = False,
) -> None:
    """Run a suite, write its results and print the comparison."""
    from banditbench.cli.terminal import progress_bar, say
    from banditbench.results import files
    from banditbench.running import Means, execute
    from banditbench.suite.plan import Options, make_plan

    plan = make_plan(
        suite, Options(runs, horizon, seed, add or (), policy or (), scenario or (), plugin or (), trace or None)
    )
    path = output or Path("results", f"{plan.name}.nc")
    files.check_result_path(path)
    with progress_bar() as progress:
        dataset = execute(plan, Means(jobs, not interpret, not no_cache, scheduler, wait), progress)
        earlier = files.save(dataset, path, keep_earlier=output is None)

    from banditbench.cli.comparison import print_comparison

    print_comparison(dataset)
    if reused := dataset.attrs["reused_runs"]:
        total = sum(cell.pair.scenario.runs for cell in plan.cells if cell.status == "ok")
        say(f"reused {reused:,} of {total:,} runs from the cache")
    if earlier:
        say(f"kept the earlier, different result as {earlier}")
    say(f"wrote {path}")
    if (dataset["status"] == "failed").any():
        raise typer.Exit(1)
