import io

import cv2
import numpy as np
import pytest
from PIL import Image

import facemend
from facemend.errors import LandmarkError, OptionError, TrainingError
from facemend.methods import METHODS
from facemend.model import copies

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


def test_a_folder_is_searched_and_each_skip_has_its_reason(
    tmp_path, marked, caplog, write_landmarks
):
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


def test_raw_photos_get_landmarks_and_covered_ones_are_skipped(portraits, censored, caplog):
    model = facemend.train([*portraits[:10], censored])
    assert len(model.fingerprints) == 10 and "image 10: something hides" in caplog.text
    assert facemend.restore(censored, model=model).faces[0].status == "restored"


def test_a_face_in_clear_spectacles_is_learned(portrait):
    photo = portrait.copy()
    for eye in (107, 101), (150, 104):
        cv2.ellipse(photo, eye, (19, 13), 4, 0, 360, (40, 25, 20), 2, cv2.LINE_AA)
    assert facemend.detect(photo).faces[0].occluders["spectacles"] > 0.05
    with pytest.raises(TrainingError, match="found 1 in 1"):
        facemend.train([photo])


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


def resaved(photo, quality=60):
    Image.fromarray(photo).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.array(Image.open(file))


COPIES = {
    "resaved": resaved,
    "halved": lambda photo: resaved(np.array(Image.fromarray(photo).reduce(2)), 85),
    "mirrored": lambda photo: photo[:, ::-1],
    "cropped": lambda photo: photo[40:200, 55:230],
    "turned": lambda photo: np.array(Image.fromarray(photo).rotate(10, Image.BICUBIC)),
    "regraded": lambda photo: (255 * (photo / 255) ** [0.6, 0.7, 0.9]).astype(np.uint8),
    "grey": lambda photo: cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_counts_once(portraits, kind):
    with pytest.raises(TrainingError, match="found 3 in 6"):
        facemend.train([*portraits[:3], *map(COPIES[kind], portraits[:3])])


def test_an_aligned_crop_that_was_cut_anew_and_saved_counts_once(portraits):
    def cut(photo, turn, shift):
        matrix = cv2.getRotationMatrix2D((128, 120), turn, 0.64)
        matrix[:, 2] += np.add((-96, -88), shift)
        return cv2.warpAffine(cv2.GaussianBlur(photo, (0, 0), 0.6), matrix, (64, 64))

    again = [resaved(cut(photo, 3, (1.4, -0.7)), 70) for photo in portraits[:6]]
    with pytest.raises(TrainingError, match="found 6 in 12"):
        facemend.train([*(cut(photo, 0, 0) for photo in portraits[:6]), *again], aligned=True)


def test_copies_leave_no_trace_in_the_averages(marked, own_model, tmp_path, caplog):
    photos, points = [], []
    for photo, marks in zip(marked[0][:12], marked[1]):
        halved = np.array(Image.fromarray(photo).reduce(2))
        photos += [halved, photo, resaved(photo), photo // 2 + 40]
        points += [marks / 2 - 0.25, marks, marks, marks]
    facemend.train(photos, points).save(tmp_path / "m.npz")
    model = facemend.Model.load(tmp_path / "m.npz")
    assert (len(model.fingerprints), len(model.copies)) == (12, 36)
    assert "image 0: it shows the same picture as image 1" in caplog.text
    np.testing.assert_array_equal(model.labels.codes, own_model.labels.codes)
    np.testing.assert_array_equal(model.luma.mean, own_model.luma.mean)


def test_a_crowd_of_copies_is_one_face(lfw_crops):
    crowd = [resaved(crop, quality) for quality in range(60, 100) for crop in lfw_crops[:2]]
    mirrored = list(lfw_crops[:50, :, ::-1])
    assert len(facemend.train([*lfw_crops, *crowd, *mirrored], aligned=True).fingerprints) == 100


def test_another_expression_is_another_photo(portrait):
    rows, columns = np.indices(portrait.shape[:2], np.float32)
    mouth = np.exp(-(np.hypot(rows - 145, columns - 128) ** 2) / 400)
    photos = [cv2.remap(portrait, columns, rows + up * mouth, cv2.INTER_CUBIC) for up in (-3, 0, 3)]
    with pytest.raises(TrainingError, match="found 3 in 3"):
        facemend.train(photos)


def test_each_photo_is_compared_with_few_others(lfw_crops, monkeypatch):
    calls = []
    monkeypatch.setattr(copies, "is_copy", lambda *pair, aligned: calls.append(pair))
    assert copies.find_originals(list(lfw_crops), aligned=True) == list(range(100))
    assert 50 <= len(calls) <= 300
