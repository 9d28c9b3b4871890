"""What is reported as done is on disk, and came from this input with these options."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facemend
from facemend.batch import detect_many, journal, restore_many
from facemend.batch.fingerprints import digest_of


@pytest.fixture(autouse=True)
def photos(save, started, over_eyes):
    save("in/a.bmp")
    save("in/b.bmp")
    Image.fromarray(over_eyes).save("mask.png")


def statuses(*arguments, **options):
    return [record.status for record in restore_many(*arguments, **options)]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


def stop_after_one(*arguments, **options):
    batch = restore_many(*arguments, **options)
    assert next(batch).status == "restored"
    batch.close()


def mirror_keeping_date_and_size(path):
    before = Path(path).stat()
    with Image.open(path) as photo:
        mirrored = photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    mirrored.save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Path(path).stat().st_size == before.st_size


@pytest.mark.parametrize("resume", [False, True])
def test_of_two_runs_into_one_folder_only_the_one_that_wrote_says_so(save, resume):
    save("other/a.bmp", "faceless")
    save("other/b.bmp", "faceless")
    save("other/0.bmp", "faceless")
    late = restore_many("other", "out", resume=resume)
    next(late)  # by now it has seen that all its names are free
    assert statuses("in", "out") == ["restored"] * 2
    written = contents("out")
    assert [record.status for record in late] == ["error"] * 2
    assert contents("out") == written
    assert not list(Path("out").glob("*.partial"))


def test_a_replaced_input_is_not_done_earlier(started):
    statuses("in", "out")
    mirror_keeping_date_and_size("in/a.bmp")
    stale, kept = restore_many("in", "out", resume=True)
    assert ("from another file" in stale.error, kept.status) == (True, "kept")
    assert statuses("in", "out", resume=True, overwrite=True) == ["kept", "restored"]
    assert started == ["a.bmp", "b.bmp", "a.bmp"]
    assert np.array_equal(Image.open("out/a.bmp"), facemend.restore("in/a.bmp").image)


@pytest.mark.parametrize(
    "change",
    [
        {"method": "park"},
        {"seed": 1},
        {"remove": "all"},
        {"select": "largest"},
        {"settings": {"detail": "0"}},
        {"boxes": [(80, 60, 90, 110)]},
        {"mask": "mask.png"},
        {"references": ["mask.png"]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_other_options_are_not_done_earlier(save, change):
    save("walls/a.bmp", "faceless")
    statuses("walls", "out")
    assert statuses("walls", "out", resume=True, method="fusion", remove=["auto"]) == ["kept"]
    (record,) = restore_many("walls", "out", resume=True, **change)
    assert "with other options" in record.error


@pytest.mark.parametrize("mask", ["mask.png", "masks"])
def test_an_edited_mask_is_not_done_earlier(mask, over_eyes):
    Path("masks").mkdir()
    for name in "ab":
        shutil.copy("mask.png", f"masks/{name}.png")
    statuses("in", "out", mask=mask)
    for name in ("mask.png", "masks/a.png"):
        Image.fromarray(np.roll(over_eyes, 2, axis=0)).save(name)
    expected = ["error", "kept" if mask == "masks" else "error"]
    assert statuses("in", "out", mask=mask, resume=True) == expected


def test_the_outputs_of_another_folder_are_neither_claimed_nor_replaced(save):
    save("other/a.bmp", "faceless")
    statuses("in", "out")
    written = contents("out")
    assert statuses("other", "out", resume=True) == ["error"]
    Path("out", journal.NAME).unlink()
    assert statuses("other", "out", resume=True) == ["error"]
    assert statuses("in", "out", resume=True) == ["restored"] * 2  # made again, and found alike
    assert contents("out") == written


@pytest.mark.parametrize(("left", "status"), [(b"", "restored"), (b"BM", "error")])
def test_a_damaged_output_is_not_reported_as_restored(left, status):
    statuses("in", "out", report="r.jsonl")
    whole = Path("out/b.bmp").read_bytes()
    Path("out/b.bmp").write_bytes(left)
    assert statuses("in", "out", report="r.jsonl", resume=True) == ["kept", status]
    lines = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert [line["status"] for line in lines] == ["restored", status]
    assert Path("out/b.bmp").read_bytes() == (left or whole)


def test_a_missing_or_newly_wanted_output_is_made_beside_the_others():
    statuses("in", "out", compare=True)
    Path("out/b.bmp.compare.jpg").unlink()
    before = Path("out/b.bmp").stat().st_ino
    assert statuses("in", "out", compare=True, resume=True) == ["kept", "restored"]
    assert statuses("in", "out", crops="crops", resume=True) == ["restored"] * 2
    assert (len(contents("out")), len(contents("crops"))) == (4, 2)
    assert Path("out/b.bmp").stat().st_ino == before


def test_copies_of_both_folders_resume_without_any_work(started):
    statuses("in", "out")
    shutil.copytree("in", "moved/photos", copy_function=shutil.copy)
    shutil.copytree("out", "moved/results", copy_function=shutil.copy)
    assert statuses("moved/photos", "moved/results", resume=True) == ["kept"] * 2
    assert len(started) == 2


def test_an_interrupted_overwrite_replaces_only_what_it_had_not_reached():
    statuses("in", "fresh")
    statuses("in", "out", seed=1)
    stop_after_one("in", "out", overwrite=True)
    assert statuses("in", "out", overwrite=True, resume=True) == ["kept", "restored"]
    assert contents("out") == contents("fresh")


@pytest.mark.parametrize("cut", ["between photos", "before a rename", "after a rename"])
def test_in_place_each_photo_is_filled_once(cut, monkeypatch):
    from facemend.batch.outputs import publish

    def publish_and_die(partial, path, overwrite):
        if path.name != "a.bmp" or cut == "after a rename":
            publish(partial, path, overwrite=overwrite)
        if path.name == "a.bmp":
            raise KeyboardInterrupt

    options = {"mask": "mask.png", "variants": 1, "overwrite": True}
    statuses("in", "once", **options)
    if cut == "between photos":
        stop_after_one("in", "in", **options, report="r.jsonl")
    else:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("facemend.batch.outputs.publish", publish_and_die)
            statuses("in", "in", **options, report="r.jsonl")
    first = "restored" if cut == "before a rename" else "kept"
    assert statuses("in", "in", **options, report="r.jsonl", resume=True) == [first, "restored"]
    assert statuses("in", "in", **options) == ["kept"] * 2
    assert contents("in") == contents("once")
    lines = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert [line["faces"][0]["status"] for line in lines] == ["restored"] * 2


def test_in_place_other_options_fill_again_only_without_resume():
    options = {"mask": "mask.png", "overwrite": True}
    statuses("in", "in", **options)
    refused = restore_many("in", "in", **options, seed=1, resume=True)
    assert ["never fills a photo twice" in record.error for record in refused] == [True] * 2
    stop_after_one("in", "in", **options, seed=1)
    assert statuses("in", "in", **options, seed=1, resume=True) == ["kept", "restored"]


def test_one_photo_leaves_no_journal_unless_it_is_filled_in_place():
    assert statuses("in/a.bmp", "out/a.bmp") == ["restored"]
    assert [path.name for path in Path("out").iterdir()] == ["a.bmp"]
    assert statuses("in/a.bmp", "out/a.bmp", resume=True, seed=1) == ["error"]
    assert statuses("in/a.bmp", "out/a.bmp", resume=True) == ["restored"]
    for status in ("restored", "kept"):
        assert statuses("in/a.bmp", "in/a.bmp", overwrite=True, resume=True) == [status]


def test_masks_beside_their_photos_are_not_taken_for_photos():
    list(detect_many("in", "in"))
    assert [record.status for record in detect_many("in", "in", resume=True)] == ["kept"] * 2


def test_comparisons_in_several_folders_filled_in_place_are_not_taken_for_photos(save):
    save("more/c.bmp")
    for status in ("restored", "kept"):
        options = {"compare": True, "overwrite": True, "resume": True}
        assert statuses(["in", "more"], ".", **options) == [status] * 3


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_for_a_journal_is_refused():
    os.mkfifo(journal.NAME)
    assert "is a pipe" in next(restore_many("in/a.bmp", "a.bmp", resume=True)).error


def test_the_journal_outlasts_damage_and_does_not_grow_for_ever(save):
    save("walls/a.bmp", "faceless")
    path = Path("out", journal.NAME)
    statuses("walls", "out")
    one_run = path.read_bytes()
    for _ in range(8):
        statuses("walls", "out", overwrite=True)
    assert path.stat().st_size < 4 * len(one_run)
    path.write_bytes(b"\xff{}}\n" + one_run[:-30])
    assert statuses("walls", "out", resume=True) == ["no_face"]
    assert statuses("walls", "out", resume=True) == ["kept"]


def test_a_model_in_memory_is_known_by_its_contents(crop_model, lfw_crops, crop_hole):
    crop_model.save("model.npz")
    used, unused = facemend.Model.load("model.npz"), facemend.Model.load("model.npz")
    facemend.restore(lfw_crops[-1], mask=crop_hole, model=used)
    assert digest_of(used) == digest_of(unused) != digest_of(facemend.Model.bundled())
