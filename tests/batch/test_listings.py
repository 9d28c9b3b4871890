"""The table and the report, as pandas and the standard library read them."""

import csv
import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import facemend
from facemend.batch import detect_many, restore_many
from facemend.errors import FacemendError

pytestmark = pytest.mark.usefixtures("started")
KINDS = ["sunglasses", "spectacles", "mask", "hand", "object", "mark"]


def test_a_table_has_a_row_for_each_face_and_for_each_file_without_one(save, pictures):
    save("in/wall.png", "faceless")
    Path("in/bad.jpg").write_text("no photo")
    Image.fromarray(np.hstack([pictures["clean"], pictures["covered"]])).save("in/pair.png")
    *_, pair, _ = detect_many("in", table="faces.csv", crops="crops", crop_size=64)
    table = pd.read_csv("faces.csv")
    assert [Path(name).stem for name in table.file] == ["bad", "pair", "pair", "wall"]
    assert list(table.status[[0, 3]]) == ["error", "no_face"]
    assert "not a readable" in table.reason[0]
    assert all(table[column].dtype == float for column in table.loc[:, "x":"mark"])
    assert table.loc[[0, 3], "x":].isna().all(axis=None)

    found = facemend.detect("in/pair.png")
    for index, face in enumerate(found.faces):
        row = table.iloc[1 + index]
        assert (row.face, row.status) == (index, face.status)
        assert list(row["x":"height"]) == pytest.approx(face.box, abs=0.06)
        assert [row.yaw, row.roll] == pytest.approx([face.yaw, face.roll], abs=0.06)
        shares = {**dict.fromkeys(KINDS, 0), **face.occluders, **face.regions}
        shares |= {"score": face.score, "occluded_fraction": face.occluded_fraction}
        assert dict(row[list(shares)]) == pytest.approx(shares, abs=0.001)
        assert np.array_equal(Image.open(row.crop), found.crop(index, size=64))
        assert b"Algorithmic" not in Path(row.crop).read_bytes()
    assert pair.outputs == list(table.crop.dropna())
    assert pair.removed == [kind for face in found.faces for kind in face.removed] != []


def test_crops_are_of_the_restored_faces_that_were_selected(save, pictures):
    Image.fromarray(np.hstack([pictures["covered"]] * 2)).save("pair.png")
    list(restore_many("pair.png", "out.png", crops="crops", select=[1]))
    (crop,) = Path("crops").iterdir()
    assert crop.name == "pair.png.face1.png"
    assert np.array_equal(Image.open(crop), facemend.restore("pair.png", select=[1]).crop(1))
    assert b"compositeWithTrainedAlgorithmicMedia" in crop.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_no_name_becomes_a_formula_and_each_still_opens(save):
    names = ["=1+1.png", "+a.png", "-a.png", "@a.png", "\t=a.png", 'a,"b"\r\n.png', "旅行.png"]
    for name in names:
        save(name, "faceless")
    Path("=bad;=1+1;.png").touch()
    Path(os.fsdecode(b"\xff.png")).touch()
    for resume in (False, True):
        list(detect_many(".", table="t.csv", resume=resume))
        table = pd.read_csv("t.csv")
        assert len(table) == len(names) + 2
        assert {Path(name).name for name in table.file} > set(names)
        cells = [*table.file, *table.reason.dropna()]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
        assert not any(";=" in reason for reason in table.reason.dropna())
        assert Path("t.csv").read_bytes().startswith(b"\xef\xbb\xbffile,")


def test_resume_leaves_each_face_once_and_keeps_the_rows_of_other_runs(save, monkeypatch):
    save("work/in/a.png")
    save("work/in/b.png", "faceless")
    save("other/c.png", "faceless")
    Path("work/in/bad.png").touch()
    list(detect_many(Path("other").absolute(), table="t.csv", report="r.jsonl"))
    list(detect_many("work/in", table="t.csv", report="r.jsonl", resume=True))
    with Path("t.csv").open("a") as table, Path("r.jsonl").open("a") as report:
        table.write('"work/in/a.png",0,"occ')  # as a kill leaves them
        report.write('{"input": "wor')
    monkeypatch.chdir("work")
    batch = detect_many("in", table="../t.csv", report="../r.jsonl", resume=True)
    assert [record.status for record in batch] == ["kept", "kept", "error"]
    expected = [("c", "no_face"), ("a", "occluded"), ("b", "no_face"), ("bad", "error")]
    with Path("../t.csv").open(newline="") as table:
        assert [(Path(r["file"]).stem, r["status"]) for r in csv.DictReader(table)] == expected
    lines = map(json.loads, Path("../r.jsonl").read_text().splitlines())
    assert [(Path(line["input"]).stem, line["status"]) for line in lines] == expected


@pytest.mark.parametrize("write", ["first", "last"])
@pytest.mark.parametrize(
    ("writer", "name"),
    [("report", "r.jsonl"), ("table", "t.csv"), ("out", "mask.png"), ("crops", "crops")],
)
def test_a_full_disk_is_noticed_and_leaves_nothing_cut_short(save, full_disk, writer, name, write):
    save("a.png")

    def run():
        try:
            return next(detect_many("a.png", **{writer: name}, overwrite=True)).error
        except FacemendError as error:
            return str(error)

    assert run() is None
    (path,) = Path(name).iterdir() if writer == "crops" else [Path(name)]
    whole = path.read_bytes()
    with full_disk(10 if write == "first" else len(whole) - 10):
        error = run()
    assert f"cannot write {path}" in error
    assert path.read_bytes() in (whole, b"", whole.partition(b"\n")[0] + b"\n")
    assert not list(Path().rglob("*.partial"))


def test_no_output_appears_that_the_journal_could_not_note(save, full_disk):
    save("in/a.png", "faceless")
    with full_disk(250), pytest.raises(FacemendError, match=r"cannot write .*journal"):
        list(restore_many("in", "out"))
    assert [path.name for path in Path("out").iterdir()] == [".facemend-journal"]
    assert next(restore_many("in", "out", resume=True)).status == "no_face"
