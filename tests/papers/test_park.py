import numpy as np

from facemend import HwangLee, Park


def test_rounds_lead_from_the_mean_face_to_least_squares(lfw_crops, crop_model, crop_hole):
    def fill(method):
        face = lfw_crops[90] * np.float32(~crop_hole)
        return method.recover_luma(crop_model, face, crop_hole)[crop_hole]

    np.testing.assert_allclose(fill(Park(n_rounds=0)), lfw_crops[:80].mean(0)[crop_hole], atol=0.1)
    np.testing.assert_allclose(fill(Park(15, 200, 0.5)), fill(HwangLee(rank=15)), atol=0.05)
