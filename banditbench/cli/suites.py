"""`banditbench suite ...`"""

from pathlib import Path
from typing import Annotated

import typer

from banditbench.cli import options
from banditbench.cli.options import (
    Jobs,
    NoCache,
    Plugins,
    Scenarios,
    Scheduler,
    SuiteName,
    Timeout,
    Wait,
    count_option,
    repeatable,
    share,
)

app = options.group("List, show, run and challenge suites.")

Horizon = Annotated[int | None, count_option("--horizon", "Replace the suite's horizon.")]
Tuning = Annotated[bool | None, typer.Option("--tune/--no-tune", help="Tune every policy that has ranges, or not.")]
Seed = Annotated[int | None, count_option("--seed", "Replace the suite's seed.")]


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
        labels = ", ".join(
            f"{key}={spell_value(value)}" for key, value in {**each.timing.given(), **each.labels}.items()
        )
        planned = survey.scenarios[each.name]
        arms = "failed" if planned.failure else f"{planned.arms:,}"
        rows.append([each.name, each.cls.name, labels, arms, f"{each.horizon:,}", f"{each.runs:,}"])
    print_table(rows, text_columns=3)
    say()
    for name, planned in survey.scenarios.items():
        for line in filter(
            None, (planned.about.summary, planned.about.notice, plan.suite.doubt or planned.about.doubt)
        ):
            say_wrapped(f"{name}: {line}")
    say_wrapped(f"policies: {', '.join(each.variant.label for each in plan.entrants)}")
    rounds = sum(each.pair.scenario.runs * each.pair.horizon for each in survey.playable)
    say(f"{len(survey.playable)} pairs, {rounds:,} rounds, seed {plan.suite.seed}")
    for entrant in plan.entrants:
        if entrant.search:
            ranges = ", ".join(
                f"{name} from {each.low:g} to {each.high:g}" for name, each in entrant.search.ranges.items()
            )
            say_wrapped(f"tunes {entrant.variant}: {ranges}")
    if plan.held_out:
        say_wrapped(f"tunes on: {', '.join(each.name for each in plan.held_out)}")
    say(f"file: {plan.source.file}")


@app.command()
def run(
    suite: SuiteName,
    output: Annotated[Path | None, options.output("Where to write the results. Default: results/SUITE.nc")] = None,
    runs: Annotated[int | None, count_option("--runs", "Replace the suite's number of runs.")] = None,
    horizon: Horizon = None,
    seed: Seed = None,
    add: Annotated[
        list[str] | None, repeatable("--add", "POLICY", "Run this one too, such as 'ucb1[scale=2]'.")
    ] = None,
    policy: Annotated[list[str] | None, repeatable("--policy", "POLICY", "Run only these.")] = None,
    scenario: Scenarios = None,
    plugin: Plugins = None,
    trace: Annotated[list[int] | None, repeatable("--trace", "RUN", "Record this run round by round.")] = None,
    precision: Annotated[
        float | None,
        typer.Option(parser=share, metavar="SHARE", help="Add runs until each mean is known to this, such as 0.05."),
    ] = None,
    most_runs: Annotated[int | None, count_option("--most-runs", "Where --precision stops. Default: 25600.")] = None,
    tune: Tuning = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    timeout: Timeout = None,
    scheduler: Scheduler = None,
    wait: Wait = 15,
    interpret: Annotated[
        bool, typer.Option("--interpret", help="Compile nothing: slow, with the same results.")
    ] = False,
) -> None:
    """Run a suite, write its results and print the comparison."""
    from banditbench.cli.terminal import progress_bar, say, say_wrapped
    from banditbench.execution.options import ExecutionOptions
    from banditbench.execution.runner import Runner
    from banditbench.model.status import Status
    from banditbench.results import files
    from banditbench.studies.conducting import conduct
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
        precision=precision,
        most_runs=most_runs,
        tune=tune,
    )
    execution_options = ExecutionOptions(
        jobs=jobs, compiled=not interpret, cache=not no_cache, timeout=timeout, scheduler=scheduler, wait=wait
    )
    plan = make_plan(suite, suite_options)
    path = output or Path("results", f"{plan.source.name}.nc")
    check_output(path, files.RESULT)
    with progress_bar() as progress:
        with Runner(execution_options, progress) as runner:
            dataset = conduct(plan, runner)
        earlier = files.save(dataset, path, runner.files_read, keep_earlier=output is None)

    from banditbench.analysis.notes import not_cached
    from banditbench.cli.comparison import print_comparison
    from banditbench.deployment.advice import call_for_winner

    print_comparison(dataset)
    if call := call_for_winner(dataset):
        say(f"to deploy the leader: {call}")
    for line in not_cached(runner.not_cached):
        say_wrapped(line)
    if reused := dataset.attrs["reused_runs"]:
        say(f"reused {reused:,} of {int(dataset['final_regret'].count()):,} runs from the cache")
    if earlier:
        say(f"kept the earlier, different result as {earlier}")
    say(f"wrote {path}")
    if (dataset["status"] == Status.FAILED).any():
        raise typer.Exit(1)


@app.command()
def challenge(
    suite: SuiteName,
    policy: Annotated[str, typer.Argument(metavar="POLICY", help="The policy to find fault with.")],
    against: Annotated[list[str], repeatable("--against", "RIVAL", "It is held against the best of these.")],
    output: Annotated[Path, options.output("Where to write the scenarios, as a suite.")] = Path("found.toml"),
    budget: Annotated[int | None, count_option("--budget", "How many scenarios to try. Default: 600.")] = None,
    keep: Annotated[int | None, count_option("--keep", "How many of the worst to keep. Default: 3.")] = None,
    runs: Annotated[int | None, count_option("--runs", "The fresh runs that confirm each. Default: 400.")] = None,
    trifle: Annotated[
        float | None,
        typer.Option(
            parser=share,
            metavar="SHARE",
            help="This much of the regret of playing the arms in turn is added to both sides. Default: 0.001.",
        ),
    ] = None,
    tune: Tuning = None,
    horizon: Horizon = None,
    seed: Seed = None,
    scenario: Scenarios = None,
    plugin: Plugins = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    timeout: Timeout = None,
    scheduler: Scheduler = None,
    wait: Wait = 15,
) -> None:
    """Search from a suite's scenarios for those where a policy does worst, and confirm them on fresh runs."""
    from banditbench.cli.terminal import progress_bar, say
    from banditbench.execution.options import ExecutionOptions
    from banditbench.execution.runner import Runner
    from banditbench.model.status import Status
    from banditbench.studies.challenging import ChallengeOptions, challenged
    from banditbench.suite.plan import SuiteOptions

    search = ChallengeOptions.given_among(budget=budget, keep=keep, runs=runs, trifle=trifle)
    changes = SuiteOptions(tune=tune, horizon=horizon, seed=seed, scenarios=scenario or (), plugins=plugin or ())
    execution = ExecutionOptions(jobs=jobs, cache=not no_cache, timeout=timeout, scheduler=scheduler, wait=wait)
    with progress_bar() as progress, Runner(execution, progress) as runner:
        dataset = challenged(suite, changes, [policy, *against], search, output, runner)

    from banditbench.analysis.claims import Verdict
    from banditbench.cli.comparison import print_claims, print_comparison

    print_comparison(dataset)
    say()
    if Verdict.SUPPORTED not in print_claims(dataset, details=False):
        say("No counter-example is confirmed. These are the closest that the search came.")
    say(f"wrote {output}")
    if (dataset["status"] == Status.FAILED).any():
        raise typer.Exit(1)
