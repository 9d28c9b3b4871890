import numpy as np

from facemend import LinTang
from facemend.papers.sampling import visiting_order


def test_each_pixel_is_visited_once_and_has_the_most_known_neighbours():
    hidden = np.random.default_rng(0).random((9, 12)) < 0.8
    known = np.pad(~hidden, 1)
    for pixel in visiting_order(hidden):
        counts = np.lib.stride_tricks.sliding_window_view(known, (3, 3)).sum((2, 3))
        assert hidden.flat[pixel] and counts.flat[pixel] == counts[hidden].max()
        hidden.flat[pixel] = False
        known[1:-1, 1:-1] = ~hidden
    assert not hidden.any()


def test_blocked_updates_equal_conditioning_afresh_at_each_pixel(lfw_crops, crop_model):
    hidden = np.zeros(crop_model.size, bool)
    hidden[4:18, 4:19] = True  # more than one block
    method = LinTang(rank=20, local_share=0.5, bandwidth=1e6)  # every label counts alike
    filled = method.recover_luma(crop_model, lfw_crops[90] * np.float32(~hidden), hidden)
    local = lfw_crops[:80].mean(0)
    for pixel in visiting_order(hidden):
        expected = method.ppca(crop_model).condition(filled, hidden).flat[pixel]
        assert abs(filled.flat[pixel] - (expected + local.flat[pixel]) / 2) < 0.5
        hidden.flat[pixel] = False


def test_alternation_mends_a_first_mask_that_the_mean_face_got_wrong(
    lfw_crops, crop_model, crop_hole
):
    faces = np.where(crop_hole, 255, lfw_crops[80:]).astype(np.float32)
    once, thrice = (
        sum(
            (LinTang(1500, 150, n_rounds=n).detect(crop_model, f) != crop_hole).sum() for f in faces
        )
        for n in (1, 3)
    )
    assert thrice < 0.8 * once
