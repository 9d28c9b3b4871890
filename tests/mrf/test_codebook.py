import io

import numpy as np
import pytest

from facemend.mrf.codebook import Codebook
from facemend.mrf.patches import fill


def nearest(image, codebook, patch_size):
    return fill(image, np.ones(image.shape, bool), codebook, patch_size=patch_size, weight=0)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def test_uint8_images_survive_a_file_exactly():
    images = np.random.default_rng(0).integers(7, 256, (5, 9, 14), np.uint8)
    file = io.BytesIO()
    np.savez(file, **Codebook.of_images(images).to_arrays())
    file.seek(0)
    codebook = Codebook.from_arrays(np.load(file, allow_pickle=False))
    assert (codebook.n_labels, codebook.shape, codebook.max_patch_size) == (5, (9, 14), None)
    for image, patch_size in zip(images, [1, 2, 5, 14, 1000]):
        assert np.array_equal(nearest(image + 0.3, codebook, patch_size), image)


def test_float_images_are_kept_to_half_a_step():
    images = noise(4, 8, 8)
    error = nearest(images[1], Codebook.of_images(images), 3) - images[1]
    assert abs(error).max() <= np.ptp(images) / 255 * 0.501


@pytest.mark.parametrize(
    ("stride", "max_patch_size", "sizes"),
    [(4, 5, [1, 2, 3, 4, 5]), (6, 6, [1, 2, 3, 6]), (7, 3, [1, 2, 3]), (1, 2, [1, 2])],
)
def test_learning_finds_the_patterns_under_noise(stride, max_patch_size, sizes):
    patterns = 20 * noise(3, 17, 22)
    images = (np.repeat(patterns, 60, 0) + 2 * noise(180, 17, 22)[::-1]).astype(np.float16)
    learned = Codebook.learn(images, n_labels=20, stride=stride, max_patch_size=max_patch_size)
    codebook = Codebook.from_arrays(learned.to_arrays())
    for patch_size in sizes:
        for pattern in patterns:
            assert (nearest(pattern, codebook, patch_size) - pattern).std() < 1


def test_an_aligned_grid_stores_only_the_arms_and_serves_only_divisors():
    codebook = Codebook.learn(noise(8, 12, 18), n_labels=2, stride=6, max_patch_size=6)
    assert codebook.to_arrays()["codes"].size == 2 * 3 * 8 * 8 * 2
    with pytest.raises(ValueError, match=r"one of 1, 2, 3, 6 .* not 4"):
        codebook.check_patch_size(4)


@pytest.mark.parametrize("patch_size", [0, 4, 2.0])
def test_a_patch_size_out_of_range_is_refused(patch_size):
    codebook = Codebook.learn(noise(8, 8, 8), n_labels=2, stride=2, max_patch_size=3)
    with pytest.raises(ValueError, match=f"from 1 to 3 .* not {patch_size}"):
        codebook.check_patch_size(patch_size)


def test_no_label_is_a_photograph_even_an_outlier():
    images = noise(24, 12, 12)
    images[0] *= 50
    codebook = Codebook.learn(images, n_labels=64, stride=4, max_patch_size=4)
    assert codebook.n_labels == 6
    for image in images:
        assert (nearest(image, codebook, 4) - image).std() > 0.5 * image.std()


def test_restored_contrast_is_that_of_the_images():
    images = noise(300, 16, 16)
    options = {"n_labels": 8, "stride": 8, "max_patch_size": 8}
    assert nearest(images[0], Codebook.learn(images, **options), 8).std() < 0.4
    restored = Codebook.learn(images, **options, restore_contrast=True)
    assert nearest(images[0], restored, 8).std() == pytest.approx(1, abs=0.1)


def test_blank_images_give_blank_labels():
    blank = np.zeros((9, 6, 6))
    codebook = Codebook.learn(blank, n_labels=2, stride=3, max_patch_size=3, restore_contrast=True)
    assert not nearest(noise(6, 6), codebook, 3).any()


def test_the_seed_decides_the_labels():
    first, again, other = (
        Codebook.learn(noise(40, 6, 6), n_labels=4, stride=3, max_patch_size=3, seed=seed).codes
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("images", "message"), [(noise(3, 6, 6), "at least 4"), (noise(8, 6, 6) * np.nan, "NaN")]
)
def test_unfit_images_are_refused(images, message):
    with pytest.raises(ValueError, match=message):
        Codebook.learn(images, n_labels=2, stride=3, max_patch_size=3)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("codes", lambda codes: codes[:, :, 1:]),
        ("codes", lambda codes: codes[..., :0]),
        ("codes", np.float32),
        ("offset", np.ravel),
        ("offset", lambda offset: offset * np.nan),
        ("scale", np.negative),
        ("grid", lambda grid: grid * [2, 1, 1, 1]),
        ("grid", lambda grid: grid * [1, 1, 0, 1]),
        ("grid", lambda grid: grid[:3]),
    ],
)
def test_damaged_or_missing_arrays_are_refused(name, damage):
    arrays = Codebook.learn(noise(8, 6, 6), n_labels=2, stride=3, max_patch_size=3).to_arrays()
    with pytest.raises(ValueError, match="must be"):
        Codebook.from_arrays(arrays | {name: damage(arrays[name])})
    del arrays[name]
    with pytest.raises(ValueError, match=f"lacks {name}"):
        Codebook.from_arrays(arrays)
