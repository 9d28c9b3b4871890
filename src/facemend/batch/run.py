"""A whole batch: what is left to do, where it runs, and its listings."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from facemend.batch.cluster import Cluster, run_on_cluster
from facemend.batch.jobs import Job, Task
from facemend.batch.listings import Listing
from facemend.batch.notices import Relay, warn_not_taken
from facemend.batch.outputs import Outputs
from facemend.batch.plan import make_plan
from facemend.batch.records import Outcome, Record
from facemend.batch.workers import count_cores, run_in_workers
from facemend.errors import OptionError
from facemend.files.atomic import check_free
from facemend.files.formats import is_video


class Batch(Iterator[Record]):
    """Yields one `Record` for each of its `total` files, in the order in which they finish.

    No photo is read and nothing is written until it is iterated. `not_taken` lists what else the
    folders hold. `on_frame(done, total)`, if set, hears of a lone video's progress.
    """

    def __init__(
        self,
        inputs: Sequence[Path],
        out: Path | None,
        task: Task,
        listings: Sequence[Listing],
        *,
        overwrite: bool,
        resume: bool,
        workers: int | None,
        cluster: Cluster | None,
    ) -> None:
        if workers is not None and workers < 1:
            raise OptionError(f"workers is {workers}: give 1 or more")
        plan = make_plan(inputs, out, task, {each.role: each.path for each in listings})
        self._jobs, self._task, self._listings = plan.jobs, task, listings
        self._outputs = Outputs(plan, task, overwrite=overwrite, resume=resume)
        self._overwrite, self._resume, self._cluster = overwrite, resume, cluster
        self._n_workers = workers or count_cores()
        self._has_begun = False
        self._records = self._run()
        self.total = len(plan.jobs)
        self.not_taken = plan.not_taken
        self.has_video = any(is_video(job.source) for job in plan.jobs)
        self.on_frame: Callable[[int, int], None] | None = None

    def __next__(self) -> Record:
        return next(self._records)

    def close(self) -> None:
        """Stop early, and end the workers."""
        self._records.close()

    def _run(self) -> Generator[Record, None, None]:
        for listing in self._listings:
            check_free(listing.path, overwrite=self._overwrite or self._resume)
        warn_not_taken(self.not_taken)
        if self._resume:
            self._outputs.remove_partials()
        pending = []
        for job in self._jobs:
            if (record := self._outputs.review(job)) is None:
                pending.append(job)
                continue
            self._begin_listings()
            self._list(record)
            yield record if record.error else replace(record, status="kept", seconds=0.0)
        with closing(self._execute(pending)) as outcomes, closing(Relay()) as relay:
            for outcome in outcomes:
                try:
                    self._begin_listings()
                    record = self._outputs.commit(outcome)
                finally:
                    outcome.discard()
                self._list(record)
                if not record.error:
                    relay.warn(record, outcome.warnings)
                yield record

    def _begin_listings(self) -> None:
        """Not before there is a record, so that a mistyped option costs no earlier report."""
        if not self._has_begun:
            self._has_begun = True
            sources = [job.source for job in self._jobs]
            for listing in self._listings:
                listing.start(sources, overwrite=self._overwrite, resume=self._resume)

    def _list(self, record: Record) -> None:
        for listing in self._listings:
            listing.add(record)

    def _execute(self, jobs: list[Job]) -> Generator[Outcome, None, None]:
        if not jobs:
            return
        if self.total == 1 and not self._cluster:
            from facemend.batch.work import run_job

            yield run_job(jobs[0], self._task, self.on_frame)
            return
        try:
            if self._cluster:
                yield from run_on_cluster(iter(jobs), self._task, self._cluster)
            else:
                yield from run_in_workers(iter(jobs), self._task, min(self._n_workers, len(jobs)))
        finally:
            self._outputs.remove_partials()  # of workers that died or were stopped
