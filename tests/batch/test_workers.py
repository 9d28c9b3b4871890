"""Batches in real worker processes, and on a cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

import facemend
from facemend.batch import journal, restore_many, workers
from facemend.batch.jobs import Job, Task
from facemend.errors import FacemendError, MissingExtraError, OptionError

BAR = np.s_[90:114, 88:170]  # black in `censored`
N_PHOTOS = 12
ON_LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    # The scheduler serves its health checks over HTTP even with no dashboard.
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture
def names(save):
    """The photos in the folder `in`."""
    listed = [f"{number:02}.png" for number in range(N_PHOTOS)]
    for name in listed:
        save(f"in/{name}")
    return listed


def files_in(folder):
    paths = (
        path for path in Path(folder).rglob("*") if path.is_file() and path.name != journal.NAME
    )
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def lines_of(report):
    return [json.loads(line) for line in Path(report).read_text().splitlines()]


def is_filled(path):
    return np.asarray(Image.open(path))[BAR].mean() > 80


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_tree_is_mirrored_and_reported_despite_a_bad_file(save):
    save("in/a.jpg")
    save("in/a.png")
    save("in/旅行/clean.JPG", "clean")
    save("in/旅行/wall.webp", "faceless")
    save("in/out/earlier.png")
    Path("in/bad.jpg").write_text("not a photo")
    batch = facemend.restore_many("in", "in/out", report="report.jsonl", workers=2)
    assert batch.total == 5
    assert files_in("in/out") == ["earlier.png"]
    assert not Path("report.jsonl").exists()

    records = list(batch)
    assert {Path(record.input).name: record.status for record in records} == {
        "a.jpg": "restored",
        "a.png": "restored",
        "clean.JPG": "clean",
        "wall.webp": "no_face",
        "bad.jpg": "error",
    }
    assert files_in("in/out") == [
        "a.jpg",
        "a.png",
        "earlier.png",
        "旅行/clean.JPG",
        "旅行/wall.webp",
    ]
    assert Path("in/out/旅行/clean.JPG").read_bytes() == Path("in/旅行/clean.JPG").read_bytes()
    alone = facemend.restore("in/a.png")
    assert np.abs(np.asarray(Image.open("in/out/a.png"), int) - alone.image).mean() < 0.05

    lines = {Path(line["input"]).name: line for line in lines_of("report.jsonl")}
    (face,) = lines["a.png"]["faces"]
    assert len(lines) == 5
    assert "not a readable" in lines["bad.jpg"]["error"]
    assert lines["a.png"]["seconds"] > 0
    assert face["box"] == pytest.approx(alone.faces[0].box, abs=0.1)
    assert np.allclose(face["landmarks"], alone.faces[0].landmarks, atol=0.1)
    assert face["regions"]["left_eye"] > 0.9 > face["occluded_fraction"] > face["regions"]["mouth"]


def test_an_error_that_every_file_would_meet_ends_the_batch(names):
    with pytest.raises(OptionError, match="no-such-method"):
        list(restore_many("in", "out", method="no-such-method", workers=1))


def test_a_killed_worker_costs_one_file_and_only_what_is_consumed_is_started(names):
    earlier, taken = set(psutil.Process().children()), []
    jobs = (taken.append(name) or Job(Path("in", name), Path("out", name), name) for name in names)
    records = workers.run_in_workers(jobs, Task("restore", {}, {}), 1)
    statuses = [next(records).record.status]
    assert len(taken) == 2
    (worker,) = set(psutil.Process().children()) - earlier
    worker.kill()
    statuses += [outcome.record.status for outcome in records]
    assert sorted(statuses) == ["error"] + ["restored"] * (N_PHOTOS - 1)
    assert set(psutil.Process().children()) == earlier


def test_a_worker_keeps_nothing_from_one_photo_to_the_next(save):
    save("a.bmp")
    earlier = set(psutil.Process().children())
    jobs = (Job(Path("a.bmp"), Path("out.bmp"), "a.bmp") for _ in range(70))
    sizes = []
    for _ in workers.run_in_workers(jobs, Task("restore", {}, {}), 1):
        (worker,) = set(psutil.Process().children()) - earlier
        sizes.append(worker.memory_info().rss)
    # Keeping the 60 photos and their results would take 35 MB.
    assert sizes[-1] - sizes[9] < 8e6


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals and resource limits")
def test_resume_finishes_after_ctrl_c_then_kill_then_a_full_disk(names):
    command = [sys.executable, "-m", "facemend", "restore", "in", "-o", "out", "--workers", "1"]
    command += ["--report", "report.jsonl", "--resume"]

    def stop_early(signal_number):
        n_before = len(list(Path("out").glob("*.png")))
        # Run in the background, the tests ignore Ctrl-C, and the command would inherit that.
        usual = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        signal.signal(signal.SIGINT, usual)
        wait_until(lambda: len(list(Path("out").glob("*.png"))) > n_before)
        children = psutil.Process(process.pid).children()
        process.send_signal(signal_number)
        message = process.communicate()[1]  # returns only when the workers have gone too
        assert children
        assert "Traceback" not in message
        return process.returncode, message

    status, message = stop_early(signal.SIGINT)
    assert (status, "--resume" in message) == (130, True)
    assert set(files_in("out")) < set(names)
    assert stop_early(signal.SIGKILL)[0] == -signal.SIGKILL

    done = [name for name in files_in("out") if name in names]
    fill_disk = ["bash", "-c", 'ulimit -f 64; exec "$@"', "-"]  # no file may pass 64 KB
    full = subprocess.run([*fill_disk, *command], capture_output=True, text=True)
    assert full.returncode == 1
    assert "cannot write" in full.stderr
    assert files_in("out") == done

    # What a worker and a report look like when both are killed in mid-write.
    Path("out/.facemend-0123.partial").write_bytes(b"half")
    with Path("report.jsonl").open("a") as report:
        report.write('{"input": "in/')
    times = {name: Path("out", name).stat().st_mtime_ns for name in done}
    assert subprocess.run(command).returncode == 0
    assert files_in("out") == names
    assert all(is_filled(Path("out", name)) for name in names)
    assert times == {name: Path("out", name).stat().st_mtime_ns for name in done}
    lines = lines_of("report.jsonl")
    assert sorted(Path(line["input"]).name for line in lines) == names
    assert {line["status"] for line in lines} == {"restored"}
    assert {record.status for record in restore_many("in", "out", resume=True)} == {"kept"}


def test_a_cluster_finishes_although_a_worker_is_killed(names):
    distributed = pytest.importorskip("distributed")
    Path("in/bad.jpg").touch()
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **ON_LOOPBACK) as cluster:
        batch = restore_many("in", "out", scheduler=cluster.scheduler_address, report="r.jsonl")
        records = [next(batch)]
        busiest = max(cluster.scheduler.workers.values(), key=lambda state: len(state.processing))
        assert busiest.processing
        os.kill(cluster.workers[busiest.name].pid, signal.SIGKILL)
        records += batch
        assert busiest.address not in cluster.scheduler.workers
    assert sorted(record.status for record in records) == ["error"] + ["restored"] * N_PHOTOS
    assert len(lines_of("r.jsonl")) == N_PHOTOS + 1
    assert files_in("out") == names
    assert all(is_filled(Path("out", name)) for name in names)


def test_a_scheduler_without_workers_is_said_to_be_and_given_up(names, monkeypatch, caplog):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("facemend.batch.cluster._POLL_SECONDS", 0.05)
    with distributed.LocalCluster(n_workers=0, **ON_LOOPBACK) as cluster:
        batch = restore_many("in", "out", scheduler=cluster.scheduler_address, wait=0.1)
        with pytest.raises(FacemendError, match="no workers: start some"):
            list(batch)
    assert "has no workers: waiting 0.1 s" in caplog.text


def test_an_absent_scheduler_is_one_error(names, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("facemend.batch.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent, pytest.raises(FacemendError, match="no Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        list(restore_many("in", "out", scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}"))


def test_a_cluster_without_the_extra_names_it(names, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"\[cluster\]"):
        list(restore_many("in", "out", scheduler="tcp://127.0.0.1:0"))
