import dataclasses

import numpy as np
import pytest
from PIL import Image
from scipy.stats import ttest_rel

import facemend
from facemend import api
from facemend.errors import NoFaceError, OptionError
from facemend.evaluation import occluders
from facemend.evaluation.cases import Case, Trial
from facemend.evaluation.page import to_html
from facemend.evaluation.regions import Features, region_mask
from facemend.evaluation.samples import read_sample
from facemend.geometry.regions import hull_mask


@pytest.mark.parametrize(
    ("region", "ratio"), [("left-eye", 0.1), ("eyes", 0.24), ("nose", 0.16), ("mouth", 0.2)]
)
def test_regions_have_the_papers_sizes(region, ratio):
    points = 400 * facemend.Model.bundled().mesh.shape
    hole, face = region_mask(region, Features.of(points), (400, 400)), hull_mask(points, (400, 400))
    assert (hole & face).sum() / (face & ~hole).sum() == pytest.approx(ratio, abs=0.01)


def test_differences_are_paired_and_count_failures(folder, crop_model):
    """One photo has a size that the model refuses, so Park's method fails on it."""
    Image.open(folder / "b.png").resize((46, 50)).save(folder / "big.png")
    found = facemend.evaluate(folder, ["park"], model=crop_model, occlusions=["eyes"])
    park, telea = ([s for s in found.scores if s.method == name] for name in ("park", "telea"))
    assert [s.error is not None for s in park] == [False, False, True, False]
    sample = read_sample(folder, "big.png")
    hole = region_mask("eyes", sample.features, (50, 46))
    assert park[2].metrics["mae"] == pytest.approx(sample.pixels[hole].mean())
    assert park[2].metrics["iou"] == 0

    summary = found.summaries()[0]
    ours, theirs = ([s.metrics["psnr_hole"] for s in scores] for scores in (park, telea))
    assert (summary.n, summary.failed) == (4, 1)
    assert summary.mean["psnr_hole"] == pytest.approx(np.mean(ours))
    gaps = {(gap.method, gap.baseline, gap.metric): gap for gap in found.differences()}
    gap, truth = gaps["telea", "park", "psnr_hole"], ttest_rel(theirs, ours).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(truth)
    assert f"[{truth.low:+.2f}, {truth.high:+.2f}]" in found.to_text()
    assert f"[{-truth.high:+.2f}, {-truth.low:+.2f}]" in to_html(found)
    assert "1 of the 4 photos were in the model's training set" in found.to_text()

    worst = [strip.photo for _, strip in found.gallery.worst["eyes", "park"]]
    assert worst == [park[index].photo for index in np.argsort(ours)[:3]]
    assert worst[0] == "big.png"


def test_one_photo_gives_no_interval(folder, crop_model):
    found = facemend.evaluate(folder, [], model=crop_model, occlusions=["nose"], limit=1)
    assert {(gap.low, gap.high) for gap in found.differences()} == {(None, None)}
    assert "nan" not in found.to_text() + found.to_json().lower()


def test_a_metric_of_ones_own_gets_a_column_and_intervals(folder, crop_model):
    def spoiling(result, truth, mask):
        error = abs(result.astype(float) - truth)[mask].mean()
        truth[:] = 0
        return error

    options = {"model": crop_model, "occlusions": ["nose"]}
    found = facemend.evaluate(folder, [], metrics={"mine": spoiling}, **options)
    assert all(s.metrics["mine"] == pytest.approx(s.metrics["mae"]) for s in found.scores)
    assert found.to_text().count("mine") == 2
    with pytest.raises(OptionError, match="mine gave nan"):
        facemend.evaluate(folder, [], metrics={"mine": lambda *_: np.nan}, **options)
    with pytest.raises(OptionError, match="psnr is named twice"):
        facemend.evaluate(folder, [], metrics={"psnr": spoiling}, **options)


def test_a_dropped_copy_is_known_as_a_training_photo(folder, lfw_crops):
    model = facemend.train([*lfw_crops[1:12], lfw_crops[0] // 2, lfw_crops[0]], aligned=True)
    assert len(model.fingerprints) == 12
    assert [read_sample(folder, name).trained(model) for name in ("a.png", "b.png")] == [1, 0]


def test_automatic_runs_remove_every_kind(folder, crop_model, monkeypatch):
    asked, restore = [], api.restore
    monkeypatch.setattr(api, "restore", lambda *a, **k: asked.append(k) or restore(*a, **k))
    facemend.evaluate(folder, ["park"], model=crop_model, auto=True, limit=1, occlusions=["nose"])
    assert asked[0]["mask"] is None and asked[0]["remove"] == "all"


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
    sample = read_sample(tmp_path, "p.png")
    case = Case.of(sample, pasted, 0)
    assert np.median(case.covered[case.mask], 0).tolist() == [0, 0, 255]

    case = Case.of(sample, occluders.named("mouth"), 0)
    moved = sample.landmarks + 2 * (np.arange(84) == 62)[:, None]
    other = dataclasses.replace(case, sample=dataclasses.replace(sample, landmarks=moved))
    trial = Trial(case, model, True)
    np.testing.assert_allclose(Trial(other, model, True).landmarks, trial.landmarks, atol=1e-3)
    (face,) = facemend.restore(case.covered, mask=case.mask, landmarks=trial.landmarks).faces
    assert 0 < trial.shape_error(facemend.TuLien(), face) < 6


@pytest.mark.parametrize("auto", [False, True])
def test_the_shape_error_is_of_the_landmarks_that_restore_used(tmp_path, portrait, auto):
    Image.fromarray(portrait).save(tmp_path / "p.png")
    sample = read_sample(tmp_path, "p.png")
    case, truth = Case.of(sample, occluders.named("mouth"), 0), sample.landmarks
    (face,) = facemend.restore(case.covered, mask=None if auto else case.mask).faces
    hidden = case.mask[tuple(truth.round().astype(int).T[::-1])]
    error = np.linalg.norm(face.landmarks - truth, axis=1)[hidden].mean()
    found = facemend.evaluate(tmp_path, "fusion", occlusions="mouth", auto=auto)
    assert found.scores[0].metrics["shape"] == pytest.approx(100 * error / np.ptp(truth, 0).max())


def test_finding_only_a_bystander_is_a_failure(tmp_path, portrait):
    (photos := tmp_path / "photos").mkdir()
    pair = Image.new("RGB", (448, 256))
    pair.paste(Image.fromarray(portrait))
    pair.paste(Image.fromarray(portrait).resize((192, 192)), (256, 0))
    pair.save(photos / "p.png")
    mask = np.zeros((256, 448), bool)
    mask[10:220, 40:220] = True
    Image.fromarray(mask).save(tmp_path / "head.png")
    score = facemend.evaluate(photos, "park", masks=tmp_path / "head.png").scores[0]
    assert score.error == "the occluded face was not found" and "shape" not in score.metrics


def test_bad_requests_are_refused(folder, crop_model):
    with pytest.raises(OptionError, match="unknown occlusion 'ear'"):
        facemend.evaluate(folder, model=crop_model, occlusions=["ear"])
    with pytest.raises(OptionError, match="park is named twice"):
        facemend.evaluate(folder, ["park", facemend.Park()], model=crop_model)
    for name in ("outputs", "metrics"):
        with pytest.raises(OptionError, match=f"{name} must be a dict"):
            facemend.evaluate(folder, model=crop_model, **{name: ["results"]})
    for path in folder.iterdir():
        Image.new("L", (40, 40)).save(path)
    with pytest.raises(NoFaceError, match="3 photos, none usable"):
        facemend.evaluate(folder, model=crop_model)
