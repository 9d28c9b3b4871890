"""Showing the progress of a job with stages: a bar in a terminal, and plain lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LINES = 5  # for each stage, in a log


@contextmanager
def show_stages() -> Iterator[Callable[[str, int, int], None]]:
    """Yields what to call with the stage, the steps done and their total."""
    if not sys.stderr.isatty():
        yield _log_stage
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True, soft_wrap=True), transient=True) as progress:
        bar = progress.add_task("starting", total=None)

        def update(stage: str, done: int, total: int) -> None:
            if done <= 1:
                progress.reset(bar, total=total, description=stage)
            progress.update(bar, completed=done)

        yield update


def _log_stage(stage: str, done: int, total: int) -> None:
    if _LINES * done // total != _LINES * (done - 1) // total:
        print(f"{stage}: {done} of {total}" if done else stage, file=sys.stderr, flush=True)
