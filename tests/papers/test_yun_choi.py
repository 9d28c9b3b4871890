import pytest

import facemend
from facemend import YunChoi
from facemend.errors import OptionError


@pytest.mark.parametrize(("edge_weight", "found"), [(10.9, True), (11.1, False)])
def test_a_lone_pixel_is_hidden_when_it_outweighs_c_and_four_cuts(crop_model, edge_weight, found):
    luma = crop_model.luma.mean.copy()
    luma[9, 9] += 10  # 100 against 12 + 4 * 2 * w_b
    assert YunChoi(12, edge_weight).detect(crop_model, luma).sum() == found


@pytest.mark.parametrize("solver", ["expansion", "fast"])
def test_a_training_face_comes_back_exactly(lfw_crops, crop_model, crop_hole, solver):
    face, method = lfw_crops[3], YunChoi(solver=solver)
    result = facemend.restore(face * ~crop_hole, mask=crop_hole, method=method, model=crop_model)
    assert abs(result.image.astype(int) - face).max() <= 1


def test_a_patch_size_beyond_the_codebook_is_refused(censored, over_eyes):
    with pytest.raises(OptionError, match=r"from 1 to 5 .* not 9"):
        facemend.restore(censored, mask=over_eyes, method=YunChoi(patch_size=9))
