"""Running jobs in processes on this machine.

These are plain subprocesses that read jobs from a pipe. Unlike `multiprocessing`'s, they do not
run the caller's script again, they end when their parent is killed, and a crash names its file.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice

from facemend.batch.jobs import Job, Task
from facemend.batch.records import Outcome, Record
from facemend.errors import FacemendError

_START = "import sys; sys.path[:] = sys.argv[1:]; import facemend.batch.workers as w; w.serve()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# By default glibc hands each large photo's memory back to the system, and faulting it in again for
# the next photo takes a quarter of the time.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_in_workers(jobs: Iterator[Job], task: Task, n_workers: int) -> Iterator[Outcome]:
    """Yield outcomes as they finish. Each worker holds one job at a time."""
    workers = [_Worker(task) for _ in range(n_workers)]
    with ThreadPoolExecutor(n_workers) as threads:
        running: dict[Future[Outcome], _Worker] = {}
        try:
            for worker, job in zip(workers, jobs):
                running[threads.submit(worker.run, job)] = worker
            while running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    outcome, worker = future.result(), running.pop(future)
                    for job in islice(jobs, 1):
                        running[threads.submit(worker.run, job)] = worker
                    yield outcome
        finally:
            for worker in running.values():
                worker.interrupt()
            threads.shutdown()
            for worker in workers:
                worker.stop()


class _Worker:
    """A process that starts with its first job, and again after a job has killed it."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job: Job) -> Outcome:
        messages: list[object] = [job]
        if self._process is None:
            messages.insert(0, self._task)
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=KEEP_MEMORY | dict(os.environ) | _ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for the parent to act on
            )
        assert self._process.stdin and self._process.stdout
        try:
            for message in messages:
                pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            problem = f"its worker died (exit status {self.stop()}), perhaps for lack of memory"
            return Outcome(job, Record.failed(job, f"{problem}: try fewer --workers"))
        if isinstance(answer, FacemendError):
            raise answer
        return answer

    def interrupt(self) -> None:
        """Make the process give up its job, and delete the file that it was writing."""
        if process := self._process:
            process.terminate()

    def stop(self) -> int | None:
        """End the process, which has no job, and return its exit status."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()  # tidying up an interpreter takes longer than a photo
        with suppress(OSError):
            process.communicate()
        return process.wait()


def serve() -> None:
    """A worker's life: read the task, then answer each job until the pipe closes."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get into the answers

    gc.disable()  # modules live for ever, and searching them for garbage takes a fifth of start-up
    from facemend.batch.work import run_job
    from facemend.threads import use_one_thread

    gc.freeze()
    gc.enable()
    use_one_thread()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with suppress(EOFError, BrokenPipeError), answers:
        task = pickle.load(sys.stdin.buffer)
        while True:
            answer: Outcome | FacemendError
            try:
                answer = run_job(pickle.load(sys.stdin.buffer), task)
            except FacemendError as error:
                answer = error
            try:
                pickle.dump(answer, answers)
                answers.flush()
            except BrokenPipeError:  # the parent was killed, so nobody will name these drafts
                if isinstance(answer, Outcome):
                    answer.discard()
                raise
