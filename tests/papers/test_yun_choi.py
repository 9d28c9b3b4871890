from pathlib import Path

import numpy as np
import pytest

import facemend
from facemend import YunChoi
from facemend.errors import OptionError

ORL = Path(__file__).parents[3] / "shared" / "faces" / "lab" / "orl64"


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


@pytest.mark.skipif(not ORL.exists(), reason="needs the ORL faces")
def test_table_1_on_orl_and_fusion_above_it():
    model = facemend.train(ORL / "train", aligned=True)
    for name, least in {"eyes": 32.5, "nose": 36.9, "mouth": 34.5, "combined": 28.6}.items():
        psnr = {"yun-choi": [], "fusion": []}
        for path in sorted(ORL.glob("test/*.png")):
            for method, values in psnr.items():
                mask = ORL / "masks" / f"{name}.png"
                result = facemend.restore(path, mask=mask, method=method, model=model)
                error = np.square(result.image.astype(float) - result.original.pixels).mean()
                values.append(10 * np.log10(255**2 / error))
        assert least <= np.mean(psnr["yun-choi"]) < np.mean(psnr["fusion"])
