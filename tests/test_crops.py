import cv2
import numpy as np
import pytest
from skimage.transform import estimate_transform

import facemend
from facemend.errors import NoFaceError, OptionError

ARCFACE = np.array([[38.29, 51.7], [73.53, 51.5], [56.03, 71.74], [41.55, 92.37], [70.73, 92.2]])


def five(points):
    return np.array([points[36:42].mean(0), points[42:48].mean(0), *points[[30, 48, 54]]])


@pytest.mark.parametrize("size", [112, 224])
def test_a_crop_is_the_usual_similarity_warp(censored, size):
    result = facemend.restore(censored)
    target = ARCFACE * size / 112
    matrix = estimate_transform("similarity", five(result.faces[0].landmarks), target).params[:2]
    for found, image in ((result, result.image), (facemend.detect(censored), censored)):
        expected = cv2.warpAffine(image, matrix, (size, size))
        assert abs(found.crop(0, size).astype(int) - expected).mean() < 0.3


def test_a_large_turned_face_gives_the_same_crop_without_aliasing(portrait):
    matrix = 6 * cv2.getRotationMatrix2D((128, 128), 25, 1)
    large = cv2.warpAffine(portrait // 2 + 64, matrix, (1536, 1536))
    points = facemend.detect(portrait).faces[0].landmarks
    expected = facemend.detect(portrait // 2 + 64, landmarks=points).crop()
    large[::2] += 40
    large[1::2] -= np.minimum(large[1::2], 40)
    crop = facemend.detect(large, landmarks=points @ matrix[:, :2].T + matrix[:, 2]).crop()
    assert abs(crop.astype(int) - expected).mean() < 3


def test_any_photo_gives_three_channels_of_eight_bits_and_black_beyond_its_edge(portrait):
    grey = portrait[85:, :, 1]
    crop = facemend.detect(grey * np.uint16(257)).crop()
    assert crop.shape == (112, 112, 3) and crop.dtype == np.uint8
    np.testing.assert_array_equal(crop, facemend.detect(grey / 255).crop())
    assert not crop[:20].any() and crop[60:].mean() > 100


def test_a_model_with_no_landmarks_crops_too(lfw_crops, crop_model):
    assert facemend.detect(lfw_crops[90], model=crop_model).crop()[40:90, 40:70].min() > 0


def test_a_face_that_is_not_there_is_refused(portrait):
    with pytest.raises(OptionError, match="from 0 to 0, not 1"):
        facemend.detect(portrait).crop(1)
    with pytest.raises(OptionError, match="size"):
        facemend.detect(portrait).crop(0, size=0)
    with pytest.raises(NoFaceError):
        facemend.detect(portrait[:30, :30]).crop()
