"""The ``netgraph`` command. Each command imports what it needs when it runs, so help is quick."""

import atexit
import errno
import gc
import signal
import sys
from typing import Annotated

import typer

from netgraph import __version__
from netgraph.cli import demo, draw, export, lesson, predict, workbench
from netgraph.cli.fit import command as fit_command
from netgraph.cli.stream import command as stream_command
from netgraph.cli.terminal import discard_output, on_stop_signals, prepare_output, tell

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    fit_command.fit,
    predict.predict,
    stream_command.stream,
    draw.draw,
    lesson.lesson,
    workbench.workbench,
    export.export,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"netgraph {__version__}")
        raise typer.Exit


@app.callback()
def _netgraph(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Fit, draw and explain networks of synapses, summators, converters and multipliers.

    \b
    Examples:
      netgraph demo
      netgraph fit data.csv -o out
      netgraph predict out/model.json new.csv
    """


def main() -> None:
    """Run the command line, and turn what can go wrong into one message."""
    if not (sys.stdin and sys.stdout):
        sys.exit("netgraph: error: standard input and output must be open")
    # The libraries make a million objects that last to the end. Searching them for cycles, as they
    # load and again at exit, would take a quarter of the time of a small fit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    on_stop_signals(signal.default_int_handler)
    prepare_output()
    try:
        try:
            app(prog_name="netgraph", windows_expand_args=False)  # "w*x" is no file pattern.
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        discard_output()
        sys.exit(130)
    except OSError as error:
        # Windows reports a closed pipe as EINVAL, and so a bad file name, but with that name.
        if isinstance(error, BrokenPipeError) or (error.errno, error.filename) == (
            errno.EINVAL,
            None,
        ):
            discard_output()
            sys.exit(1)
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        problem = "there is not enough memory for this"
    except (ValueError, ImportError) as error:
        problem = str(error)
    tell(f"netgraph: error: {problem}")
    sys.exit(1)
