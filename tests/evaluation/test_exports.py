import json
import shutil

import numpy as np
import pytest
from PIL import Image

import facemend
from facemend.errors import FacemendError, OptionError
from facemend.evaluation import contenders


@pytest.fixture
def run(folder, crop_model):
    def evaluate(**options):
        usual = {} if "cases" in options else {"occlusions": ["blocks"]}
        return facemend.evaluate(folder, [], **{"model": crop_model, **usual, **options})

    return evaluate


@pytest.fixture
def cases(run, tmp_path):
    run(export=tmp_path / "cases")
    return tmp_path / "cases"


@pytest.fixture
def idle(cases, tmp_path):
    """The results of a tool that changes nothing."""
    return shutil.copytree(cases / "occluded", tmp_path / "idle")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


SEVEN = [0, 8, 16, 30, 36, 45, 57]


@pytest.fixture(scope="module")
def points(portrait):
    return facemend.detect(portrait).faces[0].landmarks


@pytest.fixture(scope="module")
def models(portraits, points, crop_model):
    return None, crop_model, facemend.train(portraits[:10], 10 * [points[SEVEN]], keep_faces=True)


@pytest.mark.parametrize("scheme", [[], SEVEN, range(68), range(84)], ids=len)
def test_no_model_changes_the_cases(
    tmp_path, portrait, points, models, scheme, monkeypatch, write_landmarks
):
    monkeypatch.setattr(contenders, "find_spec", lambda name: None)  # biharmonic is slow
    (tmp_path / "in").mkdir()
    Image.fromarray(portrait).save(tmp_path / "in/a.png")
    if scheme:
        write_landmarks(tmp_path / "in/a.pts", points[scheme] + 2)
    for index, model in enumerate(models):
        options = {"model": model, "occlusions": ["eyes", "blocks"]}
        facemend.evaluate(tmp_path / "in", [], export=tmp_path / str(index), **options)
    first, *others = (contents(tmp_path / str(index)) for index in range(3))
    assert len(first) == 5 and others == [first, first]


@pytest.mark.parametrize("by_manifest", [False, True])
def test_a_tool_is_scored_on_the_exported_cases(run, folder, cases, idle, by_manifest):
    lost, entry, damaged = json.loads((cases / "manifest.json").read_text())["cases"]
    (idle / lost["file"]).unlink()
    (idle / damaged["file"]).write_text("no photo")
    result = idle / entry["file"]
    Image.new("RGB", (23, 25), (9, 9, 9)).save(result.with_suffix(".bmp"))
    result.unlink()
    found = run(outputs={"idle": idle}, **({"cases": cases} if by_manifest else {}))
    missing, scored, unread = (score for score in found.scores if score.method == "idle")
    hole = np.array(Image.open(cases / "masks" / entry["file"])) > 0
    truth = np.array(Image.open(folder / entry["photo"]), float)
    assert scored.metrics["mae"] == pytest.approx(abs(truth - 9)[hole].mean())
    assert f"has no {lost['file']}" in missing.error and unread.error
    assert "2 of the attempts failed" in found.to_text()


@pytest.mark.parametrize(
    "other",
    [{"seed": 1}, {"limit": 2}, {"occlusions": ["nose"]}, {"occlusions": ["nose", "blocks"]}],
)
def test_results_for_other_cases_are_refused(run, idle, other):
    with pytest.raises(OptionError, match="pass --cases"):
        run(outputs={"idle": idle}, **other)


def test_the_manifest_gives_the_options_and_refuses_others(run, tmp_path):
    made = run(export=tmp_path / "cases", seed=7, limit=2)
    again = run(cases=tmp_path / "cases")
    assert [s.metrics["psnr"] for s in again.scores] == [s.metrics["psnr"] for s in made.scores]
    assert again.run["options"]["seed"] == 7
    with pytest.raises(OptionError, match="used as they are"):
        run(cases=tmp_path / "cases", seed=3)


def test_a_new_export_replaces_the_old_and_outdates_its_results(run, cases, idle):
    with pytest.raises(FacemendError, match="exists"):
        run(export=cases, seed=1)
    shutil.copy(next(idle.iterdir()), cases / "occluded/mine.png")
    run(export=cases, seed=1, overwrite=True)
    assert len(contents(cases)) == 8 and (cases / "occluded/mine.png").exists()
    with pytest.raises(OptionError, match="made from other cases"):
        run(cases=cases, outputs={"idle": idle})


@pytest.mark.parametrize("pattern", ["in/b.png", "cases/masks/b.*", "cases/occluded/b.*"])
def test_a_file_changed_since_the_export_is_refused(run, cases, tmp_path, pattern):
    (path,) = tmp_path.glob(pattern)
    pixels = np.array(Image.open(path))
    pixels[0, 0] = 255 - pixels[0, 0]
    Image.fromarray(pixels).save(path)
    with pytest.raises(OptionError, match="has changed since the export"):
        run(cases=cases)


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1, "cases": [{"photo": 1}]}'])
def test_a_damaged_manifest_is_named(run, cases, text):
    (cases / "manifest.json").write_text(text)
    with pytest.raises(OptionError, match="json is damaged"):
        run(cases=cases)


def test_a_result_of_another_size_or_a_second_one_is_refused(run, idle):
    path = min(idle.iterdir())
    Image.new("L", (64, 64)).save(path)
    with pytest.raises(OptionError, match="is 64 x 64, and its case is 23 x 25"):
        run(outputs={"idle": idle})
    shutil.copy(path, path.with_suffix(".jpg"))
    with pytest.raises(OptionError, match="results for one case"):
        run(outputs={"idle": idle})


def test_an_export_never_replaces_results(run, cases):
    before = contents(cases)
    with pytest.raises(OptionError, match="the export would replace the result"):
        run(export=cases, outputs={"in place": cases / "occluded"}, overwrite=True)
    assert contents(cases) == before


def test_an_export_is_private_and_never_taken_for_clean_photos(run, folder):
    (folder / "a.png").chmod(0o600)
    run(export=folder)
    assert {path.stat().st_mode & 0o077 for path in folder.glob("*/a.png.*")} == {0}
    assert len({score.photo for score in run().scores}) == 3
