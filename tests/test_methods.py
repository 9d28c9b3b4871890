import dataclasses

import numpy as np
import pytest

import facemend
from facemend.errors import OptionError
from facemend.methods import METHODS, resolve

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_on_unseen_crops_it_beats_the_mean_face(method, lfw_crops, crop_model, crop_hole):
    truth = lfw_crops[80:].astype(float)
    fills = [
        facemend.restore(crop * ~crop_hole, mask=crop_hole, method=method, model=crop_model).image
        for crop in lfw_crops[80:]
    ]
    mean_error = abs(lfw_crops[:80].mean(0) - truth)[:, crop_hole].mean()
    assert abs(fills - truth)[:, crop_hole].mean() < 0.92 * mean_error
    assert (fills == truth)[:, ~crop_hole].all()


@every_method
@pytest.mark.parametrize("grey", [False, True])
def test_with_the_bundled_model_it_fills_the_mask_blind(
    method, grey, portrait, censored, over_eyes
):
    clean, covered = (photo[..., 1] if grey else photo for photo in (portrait, censored))
    filled = facemend.restore(covered, mask=over_eyes, method=method).image
    assert np.array_equal(filled, facemend.restore(clean, mask=over_eyes, method=method).image)
    assert abs(filled.astype(float) - clean)[over_eyes].mean() < 35


@every_method
def test_with_no_mask_it_finds_a_black_bar(method, censored, over_eyes):
    result = facemend.restore(censored, method=method)
    assert result.mask[over_eyes].mean() > 0.7
    assert result.image[over_eyes].mean() > 80


@every_method
def test_a_grey_model_takes_colour_a_seed_and_references(method, lfw_crops, crop_model, crop_hole):
    photo = (lfw_crops[90, ..., None] * [1, 0.8, 0.6]).astype(np.uint8)

    def fill(**options):
        result = facemend.restore(photo, mask=crop_hole, method=method, model=crop_model, **options)
        return result.image[crop_hole].astype(float)

    plain, truth = fill(), photo[crop_hole]
    assert plain[:, 0].mean() > plain[:, 2].mean() + 20
    assert abs(fill(seed=1) - plain).mean() > 1
    assert abs(fill(references=[photo]) - truth).mean() < 0.7 * abs(plain - truth).mean()


@every_method
@pytest.mark.parametrize("text", ["much", "true", "-1", "nan", "inf"])
def test_every_option_refuses_a_bad_value_by_name(method, text):
    for field in dataclasses.fields(METHODS[method]):
        with pytest.raises(OptionError, match=f"^{field.name} must be .*, not [^\n]*$"):
            resolve(method, {field.name: text})


def test_settings_are_typed_and_checked():
    settings = {"patch_size": "2", "solver": "fast", "hidden_cost": "9e2", "rank": "none"}
    assert resolve("yun-choi", settings) == facemend.YunChoi(900, patch_size=2, solver="fast")
    with pytest.raises(OptionError, match="whole number"):
        resolve("yun-choi", {"patch_size": "2.5"})
    with pytest.raises(OptionError, match="no option 'r'"):
        resolve("yun-choi", {"r": "2"})
