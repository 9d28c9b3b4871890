"""Running a batch in the terminal: a bar, a line for each failure, a summary, an exit status."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from facemend.batch import Batch, Record

_STANDARD_OUTPUT = Path("-")
_INTERRUPTED = 130  # the shell's code for Ctrl-C
_WORDS = {"no_face": "with no face", "kept": "done earlier", "error": "failed"}


def report_file(report: Path | None) -> Path | None:
    return None if report == _STANDARD_OUTPUT else report


def run_batch(batch: "Batch", report: Path | None) -> None:
    """Exits with 1 if any file failed."""
    counts: Counter[str] = Counter()
    try:
        with _progress_bar(batch) as advance, closing(batch):
            for record in batch:
                counts[record.status] += 1
                if report == _STANDARD_OUTPUT:
                    print(record.to_json(), flush=True)
                if record.error:
                    named = batch.total == 1 or record.input in record.error
                    _say(f"error: {'' if named else record.input + ': '}{record.error}")
                elif batch.total == 1:
                    _say(_outcome(record))
                advance()
    except KeyboardInterrupt:
        _say("interrupted: run the same command with --resume to finish")
        raise typer.Exit(_INTERRUPTED) from None
    if batch.total > 1:
        parts = (f"{n} {_WORDS.get(status, status)}" for status, n in counts.most_common())
        _say(f"{batch.total} files: {', '.join(parts)}")
    if counts["error"]:
        raise typer.Exit(1)


def _outcome(record: "Record") -> str:
    if record.frames:
        what = f"{record.frames['restored']} of {record.frames['total']} frames restored"
    elif record.status == "no_face":
        what = "no face found; if there is one, pass --box X,Y,W,H"
    elif record.faces:
        states = (
            face["status"] + (f" ({face['reason']})" if face["reason"] else "")
            for face in record.faces
        )
        what = ", ".join(
            f"{n} {'face' if n == 1 else 'faces'} {state}" for state, n in Counter(states).items()
        )
    else:
        what = _WORDS.get(record.status, record.status)
    return f"{record.outputs[0]}: {what}"


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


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
