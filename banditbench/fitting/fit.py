"""`banditbench.fit`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from banditbench.analysis.kinds import FIGURE
from banditbench.api.errors import InputError, located
from banditbench.api.history import History
from banditbench.fitting.contest import Model, models_of, why_arms_look_alike
from banditbench.fitting.entrants import with_suitable_policies
from banditbench.fitting.residuals import misfit_in
from banditbench.model.pairs import has_class_hook
from banditbench.registry.catalogue import Kind, Registry
from banditbench.suite.tables import TableReader
from banditbench.suite.writing import as_toml, path_from, suite_kind, write_suite
from banditbench.system.limits import explaining_lack_of_memory
from banditbench.system.outputs import check_output, writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARK = "# Made by banditbench fit."
_FITTED = suite_kind("fitted suite", _MARK)
_MOST_ARMS, _FEWEST_ROWS = 1000, 5
_RUNS = 400  # each is another world, so they spread more than a known world's


class FittedSuite(dict[str, Any]):
    """A suite, which `banditbench.run` takes, and what the fit found.

    Attributes:
        models: Each has its `fit` and its held-out `error`. The best comes first.
        findings: In sentences: what was read, what was chosen, and what to doubt.
        doubt: Why the data cannot tell which policy is best, or "".
    """

    history: History
    models: list[Model]
    findings: list[str]
    doubt: str

    def figure(self) -> "Figure":
        """The fit, drawn over the data."""
        from banditbench.fitting.drawing import drawn

        return drawn(self.history, self.models)


@explaining_lack_of_memory()
def fit(
    log: Any,
    *,
    action: str | None = None,
    reward: str | None = None,
    time: str | None = None,
    output: str | os.PathLike[str] | None = None,
    plugins: Sequence[str | Path | type] = (),
) -> FittedSuite:
    """Make a suite whose worlds are like a log of plays. A table of every arm's rewards is replayed instead.

    Args:
        log: A file or a DataFrame, or anything else that the environment `table` reads.
        action: The title of the column of arms. Default: one with a usual title, if there is one.
        reward: That of the rewards. Default: likewise.
        time: That by which the rows are put in order. Default: the column of dates, if there is one.
        output: Also write the suite to this TOML file, and the figure beside it as PNG.
        plugins: Loose files or classes, whose environments may offer models too.
    """
    registry, path = Registry(), None if output is None else Path(output).expanduser()
    registry.add_all(plugins)
    inputs = [Path(log)] if isinstance(log, str | Path) else []
    if path:
        if path.suffix.lower() != ".toml":
            raise InputError(f"{path}: a suite's file should end in .toml")
        check_output(path, _FITTED, inputs)
        check_output(figure_path(path), FIGURE, inputs)
    columns = {
        key: title for key, title in {"time": time, "action": action, "reward": reward}.items() if title is not None
    }
    tables = TableReader(Path())
    history = tables.history(log, columns)
    with located(log if inputs else "the log"):
        fitted = _fitted(history, str(tables.reading_of(history) or "as given"), registry)
    if path:
        _write(fitted, path, log, columns, registry)
    return fitted


def figure_path(suite: Path) -> Path:
    return suite.with_name(f"{suite.stem}-fit.png")


def _fitted(history: History, reading: str, registry: Registry) -> FittedSuite:
    if history.played is not None and not (history.arms <= _MOST_ARMS and len(history) >= _FEWEST_ROWS):
        raise InputError(
            f"it has {len(history):,} rows of {history.arms:,} arms, and a fit takes at least {_FEWEST_ROWS} rows "
            f"and at most {_MOST_ARMS:,} arms"
        )
    environments = [each.item for each in registry.entries(Kind.ENVIRONMENT) if has_class_hook(each.item, "fit_to")]
    models = models_of(history, environments)
    chosen, choice = _chosen(history, models)
    doubt = history.why_too_thin()
    if not doubt and chosen[0].fit.predictions is not None:
        doubt = why_arms_look_alike(history, chosen[0])
    names = ", ".join(history.arm_names[:10]) + (", ..." if history.arms > 10 else "")
    findings = [f"{history.arms:,} arms ({names}), {len(history):,} rows; {reading}.", choice]
    suite = {
        "title": "Which policy suits my data?",
        "description": " ".join(findings),
        **({"doubt": doubt} if doubt else {}),
        "horizon": len(history),
        "runs": _RUNS,
        "policies": list(dict.fromkeys(policy for each in chosen for policy in each.fit.policies)),
        "scenarios": [_scenario(each) for each in chosen],
    }
    fitted = FittedSuite(with_suitable_policies(suite, registry))
    fitted.history, fitted.models, fitted.doubt = history, models, doubt
    fitted.findings = [*findings, f"It cannot tell which policy is best: {doubt}."] if doubt else findings
    return fitted


def _chosen(history: History, models: list[Model]) -> tuple[list[Model], str]:
    """The models to play, and the reason in words."""
    replays = [each for each in models if each.fit.predictions is None]
    if not models or (predictions := models[0].fit.predictions) is None:
        if not replays:
            raise InputError("no environment offers a model of it")
        halves = " Trust a policy only if it does well in both halves too." if len(replays) > 1 else ""
        return replays, f"Every arm's rewards are known, so the suite replays them and needs no model.{halves}"
    best = models[0]
    if misfit := best.fit.objection or misfit_in(history, predictions):
        instead = "So the suite replays the log itself." if replays else "The suite plays it all the same."
        return replays or [best], f"No model fits: the best is {best.fit.name}, but {misfit}. {instead}"
    close = [each for each in models[1:] if each.fit.parameters is not None and each.is_close]
    choice = f"The {best.fit.name} model predicts held-out rows best."
    if close:
        choice += f" They cannot tell it from {' and '.join(each.fit.name for each in close)}, which is played too."
    return [best, *close], choice


def _scenario(model: Model) -> dict[str, Any]:
    return {"name": model.fit.name, "environment": model.environment.name, **(model.fit.parameters or {})}


def _write(fitted: FittedSuite, path: Path, log: Any, columns: dict[str, str], registry: Registry) -> None:
    from banditbench.analysis.figures import render

    scenarios = []
    for scenario in fitted["scenarios"]:
        if replayed := [name for name, value in scenario.items() if value is fitted.history]:
            scenario = {**scenario, replayed[0]: _files_from(path, log), **({"columns": columns} if columns else {})}
        scenarios.append(scenario)
    text = as_toml({**fitted, "scenarios": scenarios}, _MARK, list(registry.sources()), path.parent)
    picture = render(fitted.figure(), "png")
    write_suite(path, _FITTED, text)
    with writing(figure_path(path), FIGURE) as temporary:
        temporary.write_bytes(picture)


def _files_from(suite: Path, given: Any) -> Any:
    """A file, or a file for each arm, as that suite must name it."""
    if isinstance(given, str | Path):
        return path_from(suite.parent, given)
    if isinstance(given, dict):
        return given if "url" in given else {name: _files_from(suite, each) for name, each in given.items()}
    if isinstance(given, list | tuple):
        return [_files_from(suite, each) for each in given]
    raise InputError(f"{suite}: this suite replays the data, so save those in a file and fit that")
