"""Running jobs on a Dask cluster whose workers see the same files under the same paths."""

from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import islice
from typing import Any

from facemend.batch.jobs import Job
from facemend.batch.records import Record
from facemend.batch.task import Task
from facemend.errors import FacemendError, MissingExtraError

_CONNECT_SECONDS = 10
_JOBS_A_THREAD = 4  # enough to hide the round trip, and few enough to keep memory flat
_RECOUNT_EVERY = 64  # jobs between looks at the cluster's size, which may grow


def run_on_cluster(jobs: Iterator[Job], task: Task, address: str) -> Iterator[Record]:
    """Yield records as they finish. The scheduler gives a dead worker's jobs to another."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise MissingExtraError.naming("cluster", "--scheduler") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FacemendError(f"no Dask scheduler answers at {address}: check it is up") from error
    with client:
        # A result, unlike scattered data, is made again when its worker dies.
        shared_task = client.submit(copy, task)
        finished = as_completed(loop=client.loop)
        running: dict[Any, Job] = {}
        n_done = 0
        while True:
            if n_done % _RECOUNT_EVERY == 0:
                window = _JOBS_A_THREAD * max(1, sum(client.nthreads().values()))
            for job in islice(jobs, max(0, window - len(running))):
                future = client.submit(_run, job, shared_task, pure=False)
                running[future] = job
                finished.add(future)
            if not running:
                return
            future = next(finished)
            job, n_done = running.pop(future), n_done + 1
            try:
                record = future.result()
            except KilledWorker:
                record = Record(str(job.source), "error", error="every worker that tried it died")
            except FacemendError:
                raise
            except Exception as error:  # a lost scheduler, or workers without facemend
                problem = f"the cluster at {address} failed with {error!r}"
                raise FacemendError(f"{problem}: mend it, then run again with --resume") from error
            yield record


def _run(job: Job, task: Task) -> Record:
    from facemend.batch.work import run_job

    _limit_threads()
    return run_job(job, task)


@cache
def _limit_threads() -> None:
    from facemend.threads import use_one_thread

    use_one_thread()
