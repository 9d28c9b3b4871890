import numpy as np
import pytest

from facemend import HwangLee, Model, Park, TuLien
from facemend.locate.face import Shape

UNDER_SCARF = np.isin(np.arange(84), np.r_[48:68])


def faces(count):
    rng = np.random.default_rng(0)
    return [100 * Model.bundled().shape.draw(rng).astype(float) for _ in range(count)]


def completed(method, points, hidden=UNDER_SCARF):
    return method.complete_shape(Model.bundled(), Shape(points, ~hidden, np.zeros(84)))


@pytest.mark.parametrize("method", [TuLien(), HwangLee(), Park()])
def test_hidden_landmarks_are_ignored_and_visible_ones_kept(method):
    (face,) = faces(1)
    points = completed(method, face * ~UNDER_SCARF[:, None])
    np.testing.assert_allclose(points, completed(method, face), atol=1e-6)
    np.testing.assert_array_equal(points[~UNDER_SCARF], face[~UNDER_SCARF])


def test_too_few_visible_points_leave_the_landmarks_as_located():
    (face,) = faces(1)
    np.testing.assert_array_equal(completed(TuLien(), face, np.arange(84) > 0), face)


def test_augmentation_lowers_the_error_under_noisy_landmarks():
    def error(method):
        noise = np.random.default_rng(1).normal(0, 1.5, (20, 84, 2))
        gaps = [completed(method, face + n) - face for face, n in zip(faces(20), noise)]
        return np.linalg.norm(gaps, axis=2)[:, UNDER_SCARF].mean()

    assert error(TuLien(shape_rank=20)) < 0.9 * error(TuLien(shape_rank=20, n_perturbations=0))


def test_the_detail_layer_adds_what_the_global_one_misses(lfw_crops, crop_model, crop_hole):
    def error(detail_rank):
        method = TuLien(rank=10, detail_rank=detail_rank)
        fills = [method.recover_luma(crop_model, f * ~crop_hole, crop_hole) for f in lfw_crops[:10]]
        return abs(np.array(fills) - lfw_crops[:10]).mean()

    assert error(69) < 0.7 * error(0)
