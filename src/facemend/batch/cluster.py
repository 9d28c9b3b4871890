"""Running jobs on a Dask cluster whose workers see the same files under the same paths."""

import logging
import time
from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from facemend.batch.jobs import Job, Task
from facemend.batch.records import Outcome, Record
from facemend.errors import FacemendError, MissingExtraError

WAIT_SECONDS = 30.0  # for a worker to join, which one that was started by hand does much sooner
_CONNECT_SECONDS = 10
_POLL_SECONDS = 1.0  # of silence, before asking whether there are any workers
_JOBS_A_THREAD = 4  # enough to hide the round trip, and few enough to keep memory flat
_RECOUNT_EVERY = 64  # jobs between looks at the cluster's size, which may grow


class Cluster(NamedTuple):
    address: str
    wait: float  # the seconds for which it may be without workers


def run_on_cluster(jobs: Iterator[Job], task: Task, cluster: Cluster) -> Iterator[Outcome]:
    """Yield outcomes as they finish. The scheduler gives a dead worker's jobs to another."""
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError.naming("cluster", "--scheduler") from None
    try:
        client = Client(cluster.address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        problem = f"no Dask scheduler answers at {cluster.address}"
        raise FacemendError(f"{problem}: check it is up") from error
    with client:
        try:
            yield from _outcomes(client, jobs, task, cluster)
        except FacemendError:
            raise
        except Exception as error:  # a lost scheduler, or workers without facemend
            problem = f"the cluster at {cluster.address} failed with {error!r}"
            raise FacemendError(f"{problem}: mend it, then run again with --resume") from error


def _outcomes(client: Any, jobs: Iterator[Job], task: Task, cluster: Cluster) -> Iterator[Outcome]:
    from distributed import KilledWorker

    # A result, unlike scattered data, is made again when its worker dies.
    shared_task = client.submit(copy, task)
    finished: SimpleQueue[Any] = SimpleQueue()
    running: dict[Any, Job] = {}
    n_done = 0
    while True:
        if n_done < _RECOUNT_EVERY or n_done % _RECOUNT_EVERY == 0:
            window = _JOBS_A_THREAD * max(1, sum(client.nthreads().values()))
        for job in islice(jobs, max(0, window - len(running))):
            future = client.submit(_run, job, shared_task, pure=False)
            running[future] = job
            future.add_done_callback(finished.put)
        if not running:
            return
        future = _next_finished(client, finished, cluster)
        job, n_done = running.pop(future), n_done + 1
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = Outcome(job, Record.failed(job, "every worker that tried it died"))
        yield outcome


def _next_finished(client: Any, finished: SimpleQueue[Any], cluster: Cluster) -> Any:
    """Waits as long as there are workers. Jobs stay queued, as some clusters grow on demand."""
    deadline = None
    while True:
        try:
            return finished.get(timeout=_POLL_SECONDS)
        except Empty:
            problem = f"the Dask scheduler at {cluster.address} has no workers"
        if client.nthreads():
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + cluster.wait
            logging.getLogger("facemend").warning("%s: waiting %g s for one", problem, cluster.wait)
        elif time.monotonic() >= deadline:
            raise FacemendError(
                f"{problem}: start some with `dask worker`, or allow them longer with --wait, "
                "and run again with --resume"
            )


def _run(job: Job, task: Task) -> Outcome:
    from facemend.batch.work import run_job

    _limit_threads()
    return run_job(job, task)


@cache
def _limit_threads() -> None:
    from facemend.threads import use_one_thread

    use_one_thread()
