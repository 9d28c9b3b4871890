"""The `facemend` command. Commands import what they need when they run, so `--help` is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from facemend import __version__
from facemend.cli.detect import detect
from facemend.cli.evaluate import evaluate
from facemend.cli.restore import restore
from facemend.cli.serve import serve
from facemend.cli.train import train
from facemend.errors import FacemendError, explain

COMMANDS: list[Callable[..., None]] = [
    restore,
    detect,
    train,
    evaluate,
    serve,
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help and errors, which also spares loading Rich
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in COMMANDS:
    app.command(no_args_is_help=command is not serve)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"facemend {__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find what hides a face in a photo and fill it in, offline.

    The fill is a statistical guess and cannot identify anyone.

    \b
    Example:
      facemend restore photo.jpg -o out.jpg
    """


def main() -> None:
    atexit.register(gc.freeze)  # collecting Numba's objects on the way out takes a fifth of a run
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a pipe its own code page
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="facemend")
    except (FacemendError, OSError) as error:
        print(f"error: {explain(error)}", file=sys.stderr)
        sys.exit(1)
