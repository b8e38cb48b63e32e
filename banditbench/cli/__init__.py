"""The command line. Commands import what they need when they run, so that help is instant."""

import atexit
import gc
import io
import os
import sys

import typer

from banditbench import __version__
from banditbench.api.errors import InputError
from banditbench.cli import cache, catalogue, fitting, plugins, results, suites

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # imports make many that all stay in use

app = typer.Typer(
    help="Benchmark bandit algorithms in worlds that do not stand still.\n\nStart with: banditbench suite list",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(suites.app, name="suite")
app.add_typer(results.app, name="results")
app.add_typer(plugins.app, name="plugin")
app.add_typer(cache.app, name="cache")
app.command("list")(catalogue.list_plugins)
app.command()(catalogue.describe)
app.command()(fitting.fit)
app.command()(results.report)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"banditbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    pass


def _refuse(error: InputError) -> None:
    from banditbench.analysis.formatting import printable

    print(f"error: {printable(error)}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or leaving would look for garbage among all that was imported
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        # Left to itself, click would replace a pattern such as "*" by file names on Windows.
        app(prog_name="banditbench", windows_expand_args=False)
    except InputError as error:
        _refuse(error)
    except MemoryError:
        from banditbench.system.limits import lack_of_memory

        _refuse(lack_of_memory())
    except SystemExit as stop:
        if stop.code == 130:  # Ctrl-C: do not wait for a thread that a plugin may never give back
            print("interrupted", file=sys.stderr, flush=True)
            os._exit(130)
        raise
