"""`banditbench suite ...`"""

from pathlib import Path
from typing import Annotated

import typer

from banditbench.cli import options
from banditbench.cli.options import Jobs, Plugins, Scenarios, Scheduler, SuiteName, Timeout, count_option, repeatable

app = options.group("List, show and run suites.")


@app.command("list")
def list_suites(plugin: Plugins = None) -> None:
    """List the named suites."""
    from banditbench.cli.catalogue import print_broken, registry_with
    from banditbench.cli.terminal import print_table
    from banditbench.registry.catalogue import Kind
    from banditbench.suite.files import title_of

    registry = registry_with(plugin)
    rows = [[entry.name, title_of(entry.item), entry.origin] for entry in registry.entries(Kind.SUITE)]
    print_table([["suite", "title", "from"], *rows], text_columns=3)
    print_broken(registry)


@app.command()
def show(suite: SuiteName, plugin: Plugins = None) -> None:
    """Check a suite, and show what it would run."""
    from banditbench.cli.terminal import print_table, say, say_wrapped
    from banditbench.execution.options import ExecutionOptions
    from banditbench.execution.survey import survey_of
    from banditbench.model.labels import spell_value
    from banditbench.suite.plan import SuiteOptions, make_plan

    plan = make_plan(suite, SuiteOptions(plugins=plugin or ()))
    with ExecutionOptions().local_executor() as executor:
        survey = survey_of(plan, executor)
    say_wrapped(plan.suite.title or plan.source.name, "bold")
    say_wrapped(plan.suite.description, indent="")
    say()
    rows = [["scenario", "environment", "labels", "arms", "horizon", "runs"]]
    for each in plan.scenarios:
        labels = ", ".join(f"{key}={spell_value(value)}" for key, value in each.labels.items())
        planned = survey.scenarios[each.name]
        arms = "failed" if planned.failure else f"{planned.arms:,}"
        rows.append([each.name, each.cls.name, labels, arms, f"{each.horizon:,}", f"{each.runs:,}"])
    print_table(rows, text_columns=3)
    say()
    say_wrapped(f"policies: {', '.join(each.variant.label for each in plan.entrants)}")
    rounds = sum(each.pair.scenario.runs * each.pair.horizon for each in survey.playable)
    say(f"{len(survey.playable)} pairs, {rounds:,} rounds, seed {plan.suite.seed}")
    say(f"file: {plan.source.file}")


@app.command()
def run(
    suite: SuiteName,
    output: Annotated[Path | None, options.output("Where to write the results. Default: results/SUITE.nc")] = None,
    runs: Annotated[int | None, count_option("--runs", "Replace the suite's number of runs.")] = None,
    horizon: Annotated[int | None, count_option("--horizon", "Replace the suite's horizon.")] = None,
    seed: Annotated[int | None, count_option("--seed", "Replace the suite's seed.")] = None,
    add: Annotated[
        list[str] | None, repeatable("--add", "POLICY", "Run this one too, such as 'ucb1[scale=2]'.")
    ] = None,
    policy: Annotated[list[str] | None, repeatable("--policy", "POLICY", "Run only these.")] = None,
    scenario: Scenarios = None,
    plugin: Plugins = None,
    trace: Annotated[list[int] | None, repeatable("--trace", "RUN", "Record this run round by round.")] = None,
    jobs: Jobs = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor save finished runs.")] = False,
    timeout: Timeout = None,
    scheduler: Scheduler = None,
    wait: Annotated[float, typer.Option(metavar="SECONDS", help="How long the cluster may be without workers.")] = 15,
    interpret: Annotated[
        bool, typer.Option("--interpret", help="Compile nothing: slow, with the same results.")
    ] = False,
) -> None:
    """Run a suite, write its results and print the comparison."""
    from banditbench.cli.terminal import progress_bar, say, say_wrapped
    from banditbench.execution.executing import execute
    from banditbench.execution.options import ExecutionOptions
    from banditbench.model.status import Status
    from banditbench.results import files
    from banditbench.suite.plan import SuiteOptions, make_plan
    from banditbench.system.outputs import check_output

    suite_options = SuiteOptions(
        runs=runs,
        horizon=horizon,
        seed=seed,
        add=add or (),
        policies=policy or (),
        scenarios=scenario or (),
        plugins=plugin or (),
        trace=trace or None,
    )
    execution_options = ExecutionOptions(
        jobs=jobs, compiled=not interpret, cache=not no_cache, timeout=timeout, scheduler=scheduler, wait=wait
    )
    plan = make_plan(suite, suite_options)
    path = output or Path("results", f"{plan.source.name}.nc")
    check_output(path, files.RESULT)
    with progress_bar() as progress:
        executed = execute(plan, execution_options, progress)
        earlier = files.save(executed.dataset, path, executed.files_read, keep_earlier=output is None)

    from banditbench.analysis.notes import not_cached
    from banditbench.cli.comparison import print_comparison

    print_comparison(executed.dataset)
    for line in not_cached(executed.not_cached):
        say_wrapped(line)
    if reused := executed.dataset.attrs["reused_runs"]:
        say(f"reused {reused:,} of {executed.runs:,} runs from the cache")
    if earlier:
        say(f"kept the earlier, different result as {earlier}")
    say(f"wrote {path}")
    if (executed.dataset["status"] == Status.FAILED).any():
        raise typer.Exit(1)
