import dataclasses

import numpy as np
import pytest
from PIL import Image

import facemend
from facemend.errors import NoFaceError, OptionError
from facemend.evaluation import occluders
from facemend.evaluation.cases import Case
from facemend.evaluation.page import to_html
from facemend.evaluation.regions import Features, region_mask
from facemend.evaluation.samples import read_samples
from facemend.geometry.regions import hull_mask


@pytest.fixture
def folder(tmp_path, lfw_crops):
    """One training face, and two others."""
    (tmp_path / "in").mkdir()
    for name, index in (("a", 0), ("b", 90), ("c&lt;[red]", 91)):
        Image.fromarray(lfw_crops[index]).save(tmp_path / "in" / f"{name}.png")
    return tmp_path / "in"


@pytest.mark.parametrize(
    ("region", "ratio"), [("left-eye", 0.1), ("eyes", 0.24), ("nose", 0.16), ("mouth", 0.2)]
)
def test_regions_have_the_papers_sizes(region, ratio):
    points = 400 * facemend.Model.bundled().mesh.shape
    hole, face = region_mask(region, Features.of(points), (400, 400)), hull_mask(points, (400, 400))
    assert (hole & face).sum() / (face & ~hole).sum() == pytest.approx(ratio, abs=0.01)


def test_another_tool_is_scored_on_the_exported_cases(folder, crop_model, tmp_path):
    options = {"model": crop_model, "occlusions": ["blocks"]}
    facemend.evaluate(folder, [], export=tmp_path / "out", **options)
    tool = tmp_path / "out" / "occluded"  # a tool that changes nothing
    covered = np.array(Image.open(tool / "b.png.blocks.png"), float)
    hole = np.array(Image.open(tmp_path / "out" / "masks" / "b.png.blocks.png")) > 0
    (tool / "a.png.blocks.png").unlink()
    found = facemend.evaluate(folder, ["park"], outputs={"idle": tool}, **options)
    missing, scored, _ = (score for score in found.scores if score.method == "idle")
    truth = np.array(Image.open(folder / "b.png"))
    assert scored.metrics["mae"] == pytest.approx(abs(covered - truth)[hole].mean())
    assert "has no a.png.blocks.png" in missing.error
    assert "1 attempts failed" in found.to_text() and "1 of the 3 photos" in found.to_text()


def test_masks_go_by_name_or_on_every_photo(folder, crop_model, crop_hole, tmp_path):
    def cases(mask_name):
        (masks := tmp_path / mask_name).mkdir()
        Image.fromarray(crop_hole).save(masks / f"{mask_name}.png")
        scores = facemend.evaluate(folder, [], model=crop_model, masks=masks).scores
        return {(s.photo[0], s.occlusion, s.hidden_pixels) for s in scores}

    assert cases("b") == {("b", "masks", 85)}
    assert cases("band") == {(photo, "band", 85) for photo in "abc"}


def test_names_stay_text(folder, crop_model):
    found = facemend.evaluate(folder, [], model=crop_model, occlusions=["nose"])
    scores = [dataclasses.replace(s, method="<i>\x1b[2J") for s in found.scores]
    found = dataclasses.replace(found, scores=scores)
    assert "c&amp;lt;[red].png" in to_html(found) and "<i>" not in to_html(found)
    assert "<i>\\x1b[2J" in found.to_text()


def test_cut_outs_are_pasted_and_the_true_hidden_landmarks_withheld(tmp_path, portrait):
    Image.new("RGBA", (20, 10), "blue").save(tmp_path / "blue.png")
    pasted, model = occluders.cut_outs(tmp_path), facemend.Model.bundled()
    Image.fromarray(portrait).save(tmp_path / "p.png")
    (sample,) = read_samples(tmp_path, [tmp_path / "p.png"], model)
    case = Case.of(sample, pasted, model, 0, True)
    assert np.median(case.covered[case.mask], 0).tolist() == [0, 0, 255]

    case = Case.of(sample, occluders.named("mouth"), model, 0, True)
    moved = sample.landmarks + 2 * (np.arange(84) == 62)[:, None]
    other = dataclasses.replace(case, sample=dataclasses.replace(sample, landmarks=moved))
    np.testing.assert_allclose(other.landmarks, case.landmarks, atol=1e-3)
    assert 0 < case.shape_error(facemend.TuLien()) < 6


def test_bad_requests_are_refused(folder, crop_model):
    with pytest.raises(OptionError, match="unknown occlusion 'ear'"):
        facemend.evaluate(folder, model=crop_model, occlusions=["ear"])
    with pytest.raises(OptionError, match="park is named twice"):
        facemend.evaluate(folder, ["park", facemend.Park()], model=crop_model)
    for path in folder.iterdir():
        Image.new("L", (40, 40)).save(path)
    with pytest.raises(NoFaceError, match="3 photos, none usable"):
        facemend.evaluate(folder, model=crop_model)
