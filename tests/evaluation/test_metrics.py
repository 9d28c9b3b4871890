import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from facemend.evaluation.metrics import picture_errors


def test_errors_equal_scikit_images(portrait, censored, over_eyes):
    errors = picture_errors(censored, portrait, over_eyes)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "full": True}
    similarity = structural_similarity(censored, portrait, channel_axis=2, **options)[1]
    assert errors == pytest.approx(
        {
            "psnr": peak_signal_noise_ratio(portrait, censored),
            "psnr_hole": peak_signal_noise_ratio(portrait[over_eyes], censored[over_eyes]),
            "ssim": similarity.mean(),
            "ssim_hole": similarity[over_eyes].mean(),
            "mae": np.mean(portrait[over_eyes]),
        }
    )
