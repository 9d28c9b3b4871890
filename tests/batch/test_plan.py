"""Where outputs go, and where they may not."""

import logging
import os
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facemend
from facemend.batch import detect_many, restore_many
from facemend.errors import FacemendError, OptionError
from facemend.files.photos import write_photo

pytestmark = pytest.mark.usefixtures("started")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_masks_of_detect_go_back_in_even_when_empty(save, over_eyes):
    save("in/a.png")
    save("in/a.jpg", "clean")
    assert [record.status for record in detect_many("in", "in/masks")] == ["clean", "occluded"]
    save("in/unmasked.png")
    batch = restore_many("in", "out", mask="in/masks", model=facemend.Model.bundled())
    assert [record.status for record in batch] == ["clean", "restored", "error"]
    assert Path("out/a.jpg").read_bytes() == Path("in/a.jpg").read_bytes()
    changed = (np.asarray(Image.open("out/a.png")) != np.asarray(Image.open("in/a.png"))).any(2)
    automatic = facemend.restore("in/a.png")
    assert np.array_equal(np.asarray(Image.open("in/masks/a.png.png")) > 0, automatic.changed)
    assert changed[over_eyes].mean() > 0.99  # a new pupil may be as black as the bar
    assert not changed[~automatic.changed].any()


def test_nothing_is_overwritten_unasked(save):
    save("a.png")
    save("b.png", "faceless")
    Path("notes.txt").write_text("to keep")
    before = contents()
    for output in ("a.png", "b.png"):
        for resume in (False, True):
            (record,) = restore_many("a.png", output, resume=resume)
            assert "--overwrite" in record.error
    for listing in ("report", "table"):
        with pytest.raises(FacemendError, match="--overwrite"):
            list(restore_many("a.png", "c.png", **{listing: "notes.txt"}))
        with pytest.raises(FacemendError, match=f"not a {listing}"):
            list(restore_many("a.png", "c.png", resume=True, **{listing: "notes.txt"}))
    with pytest.raises(OptionError, match="magic"):
        list(restore_many("a.png", "c.png", report="notes.txt", overwrite=True, method="magic"))
    assert contents() == before


@pytest.mark.parametrize(
    ("inputs", "out", "options", "message"),
    [
        (["in/a.png", "in/in/a.png"], "out", {}, "both be written"),
        ("in", ".", {}, "replace the input"),
        ("in", "out", {"report": "in/a.png"}, "the report would replace the input"),
        ("in", "out", {"table": "link/a.png"}, "the table would replace the input"),
        ("in", "out", {"report": "x", "table": "./x"}, "the table would replace the report"),
        ("in", "out", {"table": "out/.facemend-journal"}, "the journal would replace the table"),
        ("in", "out", {"report": "other.png"}, "names a photo"),
        ("in", "out", {"report": "m.npz", "model": "m.npz"}, "replace the model"),
        ("in", "out", {"table": "given/a.pts", "landmarks": "given"}, "replace the landmarks"),
        ("in", "given", {"mask": "given"}, "replace the mask"),
        ("in/a.png", "other.png", {"mask": "other.png"}, "replace the mask"),
        ("in/a.png", "other.png", {"references": ["other.png"]}, "replace the reference"),
        ("in/a.png", "other.png", {"references": {0: ["other.png"]}}, "replace the reference"),
        ("in", "in", {"references": "in/a.png"}, "replace the reference"),
        (["a.png", "a.variant1.png"], ".", {"variants": 1}, "replace the input"),
        (["a.png", "a.png.face0.png"], "out", {"crops": "."}, "replace the input"),
        ("in", "out.jpg", {}, "is a folder"),
        ("in", "out", {"crops": "other.png"}, "is a folder"),
        ("in", "out", {"report": "faces.CSV"}, "pass --table faces.csv"),
        ("in", "out", {"table": "faces.xlsx"}, "writes CSV"),
        ("in", "out", {"remove": "hat"}, "sunglasses, spectacles"),
        ("in", "out", {"workers": 0}, "1 or more"),
        ("in", "out", {"masks": "m"}, "unknown option 'masks'"),
        ("in", "out", {"mask": "missing"}, "does not exist"),
        ("in", "out", {"mask": "x" * 300}, "does not exist"),
        ([], "out", {}, "no JPEG"),
    ],
)
def test_a_bad_plan_is_refused_before_any_work(save, inputs, out, options, message):
    for name in ("in/a.png", "in/in/a.png", "given/a.png", "other.png"):
        save(name, "faceless")
    Path("m.npz").touch()
    Path("link").symlink_to("in")
    with pytest.raises(FacemendError, match=message):
        restore_many(inputs, out, overwrite=True, **options)


def test_a_mask_never_replaces_its_photo(save):
    save("a.png", "faceless")
    with pytest.raises(OptionError, match="replace the input"):
        detect_many("a.png", "a.png", overwrite=True)


def test_a_later_crop_never_replaces_an_input(save, pictures):
    Image.fromarray(np.hstack([pictures["clean"]] * 2)).save("a.png")
    save("a.png.face1.png", "faceless")
    before = Path("a.png.face1.png").read_bytes()
    pair, _ = detect_many(["a.png", "a.png.face1.png"], crops=".", overwrite=True)
    assert "would replace the input" in pair.error
    assert Path("a.png.face1.png").read_bytes() == before


def test_what_is_not_taken_is_counted_and_named(save, caplog):
    save("in/a.png", "faceless")
    for name in ("clip.mp4", "loop.gif", "table.csv", *(f"{n:02}.txt" for n in range(25))):
        Path("in", name).touch()
    batch = restore_many("in", "out", table="in/table.csv", overwrite=True)
    assert len(list(batch)) == 1
    assert len(batch.not_taken) == 27
    notes, clip, loop = caplog.messages
    assert notes.endswith("19.txt and 5 more")
    assert clip == f"not taken: {Path('in/clip.mp4')} (a video is taken only when it is named)"
    assert "loop.gif" in loop


def test_a_repeated_warning_is_counted(save, caplog, monkeypatch):
    def write_and_warn(path, *arguments, **keywords):
        logging.getLogger("facemend").warning("%s lacks a thumbnail", path)
        return write_photo(path, *arguments, **keywords)

    monkeypatch.setattr("facemend.result.write_photo", write_and_warn)
    for number in range(5):
        save(f"in/{number}.png", "faceless")
    list(restore_many("in", "out", variants=1))
    assert caplog.messages == [
        *(f"{Path('out', name)}.png lacks a thumbnail" for name in ("0", "0.variant1", "1")),
        "likewise for 7 more: the file lacks a thumbnail",
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")
def test_odd_names_and_files_fail_alone(save):
    save("a.png", "faceless")
    save(long := "b" * 250 + ".png", "faceless")  # its comparison's name is too long
    os.mkfifo("pipe.png")
    inputs = ["x" * 300 + ".png", "nul\0.png", "pipe.png", long, "a.png"]
    batch = restore_many(inputs, "out", compare=True, table="t.csv", resume=True)
    errors = {each.input: each.error for each in batch}
    causes = ["too long", "null", "pipe or a device", "too long"]
    assert [cause in errors[name] for name, cause in zip(inputs, causes)] == [True] * 4
    assert sorted(path.name for path in Path("out").glob("*.p*")) == ["a.png", "a.png.compare.jpg"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_all_that_comes_of_a_private_photo_is_private(save):
    save("in/a.png")
    Path("in/a.png").chmod(0o600)
    extras = {"variants": 1, "compare": True, "uncertainty": True, "crops": "out/crops"}
    list(restore_many("in", "out", **extras))
    list(detect_many("in", "out/masks", table="out/t.csv", report="out/r.jsonl"))
    modes = [stat.S_IMODE(p.stat().st_mode) for p in Path("out").rglob("*") if p.is_file()]
    assert modes == [0o600] * 10  # with the two journals
