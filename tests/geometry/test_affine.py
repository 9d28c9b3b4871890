import numpy as np
import pytest
import skimage.transform

from facemend.geometry import affine


def test_similarity_matches_scikit_image():
    source, target = np.random.default_rng(0).normal(0, 10, (2, 12, 2))
    target += 2 * source[:, ::-1] * [1, -1]
    expected = skimage.transform.estimate_transform("similarity", source, target).params[:2]
    np.testing.assert_allclose(affine.fit_similarity(source, target), expected, atol=1e-9)


def test_a_point_of_no_weight_does_not_move_the_fit():
    source = np.random.default_rng(1).normal(0, 10, (6, 2))
    matrix = np.array([[0.6, -0.8, 3], [0.8, 0.6, -2]])
    target = affine.apply(matrix, source)
    target[0] += 100
    fitted = affine.fit_similarity(source, target, np.arange(6) > 0)
    np.testing.assert_allclose(fitted, matrix, atol=1e-9)


@pytest.mark.parametrize("scale", [2.0, 0.7, 0.3, 0.06])
def test_resampling_a_ramp_reads_the_right_places(scale):
    ramps = np.dstack(np.indices((901, 803), np.float32)[::-1])
    matrix = scale * np.array([[0.8, 0.6, -500], [-0.6, 0.8, -50]])
    places = affine.apply(affine.invert(matrix), np.dstack(np.indices((12, 16))[::-1]))
    np.testing.assert_allclose(affine.resample(ramps, matrix, (16, 12), 0), places, atol=0.4)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (400, 200))
    small = affine.resample(stripes, affine.resizing(0.13, 0.13, 20, 20), (30, 30), 0)
    assert abs(small - 127.5).max() <= 1
