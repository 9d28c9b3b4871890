"""Which outputs of an earlier run stand, and giving new ones their names."""

import os
from functools import cached_property
from pathlib import Path

from facemend import __version__
from facemend.batch.fingerprints import Fingerprint, digest_of
from facemend.batch.jobs import Job, Task
from facemend.batch.journal import Entry
from facemend.batch.plan import Plan
from facemend.batch.records import Outcome, Record
from facemend.errors import FacemendError, MaskError
from facemend.files.atomic import check_free, find_partials, publish
from facemend.files.guard import Guard

_DEFAULTS = {"method": "fusion", "select": "all", "remove": "auto"}  # the same as leaving them out
_ADVICE = "choose another output, or add --overwrite to make it again"


class Outputs:
    def __init__(self, plan: Plan, task: Task, *, overwrite: bool, resume: bool) -> None:
        self._plan, self._task, self._overwrite, self._resume = plan, task, overwrite, resume
        # One photo leaves no hidden file without need: a resumed run can make it again and compare.
        is_needed = resume or not plan.is_lone or plan.jobs[0].in_place
        self._journal = plan.journal if is_needed else None
        self._refills: list[Job] = []  # filled in place before, and now again on request
        self._written = Guard()
        self._has_begun = False

    def review(self, job: Job) -> Record | None:
        """The record of a job that needs no run, as it is done already or cannot be done."""
        try:
            if job.in_place and not self._overwrite:
                raise FacemendError(
                    f"{job.output} is the input: choose another output, or pass --overwrite"
                )
            for path in self._task.outputs(job).values():
                check_free(path, overwrite=self._overwrite or self._resume)
            return self._earlier_record(job) if self._resume or job.in_place else None
        except (FacemendError, OSError) as error:
            return Record.failed(job, error)

    def _earlier_record(self, job: Job) -> Record | None:
        if not self._journal or not (entry := self._journal.find(job)):
            return None
        outputs = self._task.outputs(job, entry.record.faces)
        standing = {role for role, path in outputs.items() if self._journal.wrote(entry, path)}
        is_replaced = job.in_place and "main" in standing
        difference = self._difference(job, entry, is_replaced)
        if not difference and standing == outputs.keys():
            return entry.record.naming(job.source, outputs)
        if is_replaced and entry.record.status == "restored":
            if self._resume:
                raise FacemendError(
                    f"{job.source} was filled in place {difference or 'without all these outputs'}"
                    ", and --resume never fills a photo twice: run without it to do so"
                )
            self._refills.append(job)
        elif difference and "main" in standing and not self._overwrite:
            raise FacemendError(f"{job.output} was made {difference}: {_ADVICE}")
        return None

    def _difference(self, job: Job, entry: Entry, is_replaced: bool = False) -> str | None:
        """How `entry` was made otherwise than `job` would be now."""
        if entry.options != self._options:
            return "with other options, or by another version"
        if not is_replaced and not entry.inputs[0].matches(job.source):
            return f"from another file than this {job.source}"
        try:
            companions = self._task.companions(job).values()
        except MaskError:
            return "with a mask that has gone"
        if not all(map(Fingerprint.matches, entry.inputs[1:], companions)):
            return "with another mask or other landmarks"
        return None

    @cached_property
    def _options(self) -> str:
        task = self._task
        options = {
            name: value
            for name, value in task.options.items()
            if not (isinstance(value, str) and value == _DEFAULTS.get(name))
        }
        return digest_of([__version__, task.command, options, task.settings, task.crop_size])

    def commit(self, outcome: Outcome) -> Record:
        """Give the drafts their names. The record says what is then true of the files."""
        job = outcome.job
        if outcome.record.error:
            return outcome.record
        outputs = self._task.outputs(job, outcome.record.faces)
        try:
            standing = self._standing(outcome, outputs)
        except (FacemendError, OSError) as error:
            return Record.failed(job, error)
        self._note(outcome, outputs, standing)
        try:
            # The main output is last, so a photo filled in place has all its others.
            for role, path in reversed(outputs.items()):
                if role not in standing:
                    replaces = self._overwrite or self._is_left_empty(path)
                    publish(outcome.drafts[role].partial, path, overwrite=replaces)
        except (FacemendError, OSError) as error:
            return Record.failed(job, error)
        self._written.protect("another of this run's results,", outputs.values())
        return outcome.record.naming(job.source, outputs)

    def _standing(self, outcome: Outcome, outputs: dict[str, Path]) -> dict[str, Fingerprint]:
        """The outputs that are there and right already. Raises if another may not be written."""
        job, standing = outcome.job, {}
        for role, path in outputs.items():
            fingerprint = outcome.drafts[role].fingerprint
            if job.in_place and role == "main":
                if not outcome.inputs[0].matches(job.source):
                    raise FacemendError(f"{path} changed while it was being filled: run it again")
                if fingerprint.digest == outcome.inputs[0].digest:
                    standing[role] = outcome.inputs[0]
            elif path.exists():
                self._plan.guard.check(path, f"the result for {job.source}")
                self._written.check(path, f"the result for {job.source}")  # where case is ignored
                check_free(path, overwrite=self._overwrite or self._resume)
                if not self._overwrite and not self._is_left_empty(path):
                    standing[role] = self._vouch_for(job, path, fingerprint)
        return standing

    def _vouch_for(self, job: Job, path: Path, made_now: Fingerprint) -> Fingerprint:
        """An existing output stands if it is what this run made, or the journal knows it."""
        found = Fingerprint.of(path)
        if found.digest == made_now.digest:
            return found
        journal = self._journal
        entry = journal.find(job) if journal else None
        if journal and entry and journal.wrote(entry, path) and not self._difference(job, entry):
            return found
        raise FacemendError(f"{path} is not the result for {job.source}: {_ADVICE}")

    def _is_left_empty(self, path: Path) -> bool:
        """As a power cut may leave a new file. Nothing is lost with it."""
        return self._resume and path.is_file() and path.stat().st_size == 0

    def _note(
        self, outcome: Outcome, outputs: dict[str, Path], standing: dict[str, Fingerprint]
    ) -> None:
        if not (journal := self._journal):
            return
        if not self._has_begun:
            self._has_begun = True
            journal.compact()
            for job in self._refills:  # so that this run can be resumed in its turn
                journal.add(job, None)
        fingerprints = {
            journal.name_of(path): standing.get(role, outcome.drafts[role].fingerprint)
            for role, path in outputs.items()
        }
        journal.add(outcome.job, Entry(self._options, outcome.inputs, fingerprints, outcome.record))

    def remove_partials(self) -> None:
        """Delete the temporary files of these jobs. Those of other runs may be in use."""
        jobs, crops = self._plan.jobs, self._task.crops
        folders = {job.output.parent for job in jobs if job.output}
        folders |= {(crops / job.name).parent for job in jobs if crops}
        found = [
            each for folder in filter(os.path.isdir, folders) for each in find_partials(folder)
        ]
        ours = {job.tag for job in jobs} if found else set()
        for partial, tag in found:
            if tag in ours or (tag is None and self._resume):
                partial.unlink(missing_ok=True)
