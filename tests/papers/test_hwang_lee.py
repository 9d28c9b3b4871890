import numpy as np

from facemend import HwangLee, TuLien


def test_it_is_least_squares_and_so_tu_lien_without_detail(lfw_crops, crop_model, crop_hole):
    face, space = lfw_crops[90] * np.float32(~crop_hole), crop_model.luma
    basis = space.basis[:15].T.reshape(*crop_hole.shape, 15)
    weights = np.linalg.lstsq(basis[~crop_hole], (face - space.mean)[~crop_hole])[0]
    expected = np.where(crop_hole, space.mean + basis @ weights, face)
    for method in (HwangLee(rank=15), TuLien(rank=15, detail_rank=0)):
        filled = method.recover_luma(crop_model, face, crop_hole)
        np.testing.assert_allclose(filled, expected, atol=0.01)
