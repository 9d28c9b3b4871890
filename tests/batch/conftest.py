from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facemend
from facemend.batch.work import run_job


@pytest.fixture(scope="session")
def pictures(portrait, censored):
    facemend.restore(censored)  # compiles once, for all the workers
    return {"clean": portrait, "covered": censored, "faceless": np.full((64, 64, 3), 90, np.uint8)}


@pytest.fixture
def save(tmp_path, pictures, monkeypatch):
    """Writes one of `pictures` under a name, in a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def save_as(name, kind="covered"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pictures[kind]).save(name)

    return save_as


@pytest.fixture
def started(monkeypatch):
    """Runs the jobs in this process, which spares starting workers, and lists their inputs."""
    names = []

    def run_here(jobs, task, n_workers):
        for job in jobs:
            names.append(job.source.name)
            yield run_job(job, task)

    monkeypatch.setattr("facemend.batch.run.run_in_workers", run_here)
    return names
