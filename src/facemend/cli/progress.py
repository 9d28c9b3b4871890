"""Running a batch in the terminal: a bar, a line for each failure, a summary, an exit status."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from facemend.cli.options import STANDARD_OUTPUT
from facemend.cli.summary import Summary
from facemend.errors import OptionError, printable

if TYPE_CHECKING:
    from facemend.batch import Batch

_INTERRUPTED = 130  # the shell's code for Ctrl-C


def listing_files(report: Path | None, table: Path | None) -> dict[str, Any]:
    """The keywords for those of the two that go to a file."""
    if report == table == STANDARD_OUTPUT:
        raise OptionError("--report and --table cannot both be printed: give one a file's name")
    named = {"report": report, "table": table}
    return {name: path for name, path in named.items() if path and path != STANDARD_OUTPUT}


def run_batch(batch: "Batch", summary: Summary, report: Path | None, table: Path | None) -> None:
    """Exits with 1 if any file failed."""
    from facemend.batch.listings import Report, Table

    try:
        with _progress_bar(batch) as advance, closing(batch):
            if table == STANDARD_OUTPUT:
                _print(Table.HEADER)
            for record in batch:
                summary.add(record)
                if STANDARD_OUTPUT in (report, table):
                    _print((Table if table == STANDARD_OUTPUT else Report).format(record))
                if record.error:
                    named = batch.total == 1 or printable(record.input) in record.error
                    _say(f"error: {'' if named else record.input + ': '}{record.error}")
                advance()
    except KeyboardInterrupt:
        _say("interrupted: run the same command with --resume to finish")
        raise typer.Exit(_INTERRUPTED) from None
    for line in summary.lines(n_not_taken=len(batch.not_taken)):
        _say(line)
    if summary.has_failures:
        raise typer.Exit(1)


def _print(lines: str) -> None:
    """A program gets the names as they are, and a terminal gets them escaped."""
    if sys.stdout.isatty():
        lines = "\n".join(map(printable, lines.split("\n")))
    print(lines, end="", flush=True)


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def _progress_bar(batch: "Batch") -> Iterator[Callable[[], None]]:
    """Yields what to call after each file. One photo is done before a bar would have loaded."""
    if not sys.stderr.isatty() or (batch.total == 1 and not batch.has_video):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task("", total=batch.total)
        batch.on_frame = lambda done, total: progress.update(bar, completed=done, total=total)
        yield lambda: progress.advance(bar)
