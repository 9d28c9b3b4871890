import numpy as np
import pytest

from facemend import HwangLee, Model, Park, TuLien
from facemend.geometry import regions
from facemend.locate import scheme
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


def error_with_detail(model, rank, detail_rank, lumas, holes):
    """As a share of the error without the detail layer."""

    def error(method):
        cases = [(luma, hole) for luma in lumas for hole in holes]
        return sum(abs(method.recover_luma(model, f * ~h, h) - f)[h].mean() for f, h in cases)

    return error(TuLien(rank=rank, detail_rank=detail_rank)) / error(
        TuLien(rank=rank, detail_rank=0)
    )


def test_the_detail_layer_helps_on_new_draws_from_a_population_that_it_knows():
    model, rng = Model.bundled(), np.random.default_rng(0)
    lumas = [
        model.luma.draw(rng) + rng.normal(0, model.luma.noise**0.5, model.size) for _ in range(5)
    ]
    features = [model.frame.mean_shape[part] * model.size[0] for part in scheme.REGIONS.values()]
    holes = [regions.distance_to(regions.hull_mask(f, model.size)) < 5 for f in features]
    assert error_with_detail(model, 30, 90, lumas, holes) < 0.97


def test_on_held_out_faces_a_small_model_gains_only_from_few_components(
    lfw_crops, crop_model, crop_hole
):
    first, every = (
        error_with_detail(crop_model, 10, n, lfw_crops[80:], [crop_hole]) for n in (10, 69)
    )
    assert first < 0.99 and every > 1.03
