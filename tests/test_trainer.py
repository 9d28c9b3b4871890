import cv2
import numpy as np
import pytest
from PIL import Image

import facemend
from facemend.errors import LandmarkError, OptionError, TrainingError
from facemend.files.landmarks import write_landmarks
from facemend.methods import METHODS

SEVEN = np.array([[28, 32], [64, 32], [46, 54], [46, 74], [12, 40], [80, 40], [46, 92]], float)


@pytest.fixture(scope="module")
def marked(lfw_crops):
    """Faces of 92 x 100 pixels, with landmarks in a scheme of seven."""
    photos = [cv2.resize(crop, None, fx=4, fy=4) for crop in lfw_crops[:13]]
    return photos, SEVEN + np.random.default_rng(0).normal(size=(13, 7, 2))


@pytest.fixture(scope="module")
def own_model(marked):
    return facemend.train(marked[0][:12], marked[1][:12])


@pytest.mark.parametrize("method", METHODS)
def test_a_model_in_any_scheme_serves_every_method(marked, own_model, method):
    photo, points = marked[0][12], marked[1][12]
    hole = np.zeros(photo.shape, bool)
    hole[22:42, 16:40] = True
    options = {"mask": hole, "model": own_model, "method": method, "landmarks": points}
    filled = facemend.restore(photo * ~hole, **options).image
    assert abs(filled.astype(float) - photo)[hole].mean() < 30
    assert (facemend.restore(photo, seed=1, **options).image != filled).any()


def test_only_keep_faces_keeps_faces(marked, own_model):
    kept = facemend.train(marked[0][:12], marked[1][:12], keep_faces=True)
    face = kept.labels.offset + kept.labels.scale * kept.labels.codes[0, 0, 1:-1, 1:-1, 0]
    assert abs(kept.luma.project(face) - face).mean() < 1
    assert abs(own_model.luma.project(face) - face).mean() > 3
    assert own_model.labels.n_labels == 3


def test_a_folder_is_searched_and_each_skip_has_its_reason(tmp_path, marked, caplog):
    for index, (photo, points) in enumerate(zip(*marked)):
        Image.fromarray(photo).save(tmp_path / f"{index}.png")
        odd = {0: points[:5], 1: points[::-1], 2: points / 100}
        write_landmarks(tmp_path / f"{index}.pts", odd.get(index, points))
    (tmp_path / "broken.jpg").write_text("no photo")
    Image.new("L", (80, 80)).save(tmp_path / "blank.png")
    steps = []
    model = facemend.train(tmp_path, progress=lambda *step: steps.append(step))
    assert len(model.fingerprints) == 10 and ("checking photos", 15, 15) in steps
    reasons = "0.png: it has 5", "1.png: its landmarks are mirrored", "2.png: its landmarks span"
    assert all(text in caplog.text for text in (*reasons, "broken.jpg", "blank.png: no face"))


def test_raw_photos_get_landmarks_and_covered_ones_are_skipped(portrait, censored, caplog):
    model = facemend.train([*(portrait[shift:] for shift in range(10)), censored])
    assert len(model.fingerprints) == 10 and "image 10: something hides" in caplog.text
    assert facemend.restore(censored, model=model).faces[0].status == "restored"


def test_aligned_crops_of_another_size_are_skipped_and_keeping_is_told(lfw_crops, caplog):
    model = facemend.train([lfw_crops[0, 1:], *lfw_crops[:10]], aligned=True)
    assert model.size == (25, 23)
    assert "image 0: it has 23 x 24" in caplog.text and "keeps its training faces" in caplog.text


def test_bad_arguments_are_refused(lfw_crops, tmp_path):
    with pytest.raises(TrainingError, match="at least 10 different faces, and found 3 in 12"):
        facemend.train(4 * list(lfw_crops[:3]), aligned=True)
    with pytest.raises(TrainingError, match="found 0 in 0"):
        facemend.train(tmp_path)
    with pytest.raises(LandmarkError, match="100 images and 1 sets"):
        facemend.train(lfw_crops, [SEVEN])
    with pytest.raises(OptionError, match="one array"):
        facemend.train(lfw_crops[0])
