import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

import facemend
from facemend.errors import LandmarkError, MaskError, NoFaceError, OptionError, PhotoError


def error(image, truth, region):
    return np.sqrt(np.mean((image[region].astype(float) - truth[region]) ** 2))


def test_a_bar_is_found_and_filled_better_than_by_telea(portrait, censored, over_eyes):
    result = facemend.restore(censored, method=facemend.Fusion(detail=0))
    telea = cv2.inpaint(censored, over_eyes.view(np.uint8), 3, cv2.INPAINT_TELEA)
    assert (result.mask & over_eyes).sum() / (result.mask | over_eyes).sum() > 0.9
    assert result.changed[over_eyes].all()
    assert error(result.image, portrait, over_eyes) < 0.85 * error(telea, portrait, over_eyes)
    np.testing.assert_array_equal(result.image[~result.changed], censored[~result.changed])


def test_the_report_says_which_parts_are_hidden(censored):
    detection = facemend.detect(censored)
    (face,) = detection.faces
    assert face.regions["left_eye"] == face.regions["right_eye"] == 1
    assert face.regions["mouth"] == 0 and 0 < face.regions["nose"] < 0.5
    assert not face.visible[36:48].any() and face.visible[48:68].all()
    assert 0.15 < face.occluded_fraction < 0.35
    np.testing.assert_array_equal(detection.mask, facemend.restore(censored).mask)


def test_a_clean_photo_comes_back_identical(portrait):
    result = facemend.restore(portrait)
    assert [face.status for face in result.faces] == ["clean"]
    assert not result.changed.any() and not np.shares_memory(result.image, portrait)
    np.testing.assert_array_equal(result.image, portrait)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 2, 3), (64, 64, 4)])
def test_a_photo_with_no_face_is_unchanged(shape):
    photo = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    result = facemend.restore(photo)
    assert result.faces == []
    np.testing.assert_array_equal(result.image, photo)


def test_what_lies_under_a_given_mask_has_no_effect(portrait, over_eyes):
    mask = over_eyes.copy()
    mask[120:, 100:120] = mask[5:20, 5:20] = True  # over the jaw, past the mesh, and far away
    noise = np.random.default_rng(0).integers(0, 256, portrait.shape, np.uint8)
    first = facemend.restore(portrait, mask=mask)
    second = facemend.restore(np.where(mask[..., None], noise, portrait), mask=mask)
    np.testing.assert_array_equal(first.image, second.image)
    np.testing.assert_array_equal(first.changed, mask)
    np.testing.assert_array_equal(first.image[~mask], portrait[~mask])


def test_threads_give_the_same_result_and_leave_blas_as_it_was(censored):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        first, *others = pool.map(facemend.restore, [censored] * 8)
        assert threadpool_info() == before
    assert all(np.array_equal(first.image, other.image) for other in others)


@pytest.mark.parametrize("dtype, white", [("u2", 65535), ("f4", 1), ("f8", 1), ("f2", 1)])
def test_every_depth_gives_the_same_fill(censored, dtype, white):
    photo = (censored * (white / 255)).astype(dtype)
    result = facemend.restore(photo)
    assert result.image.dtype == photo.dtype
    np.testing.assert_array_equal(result.image[~result.changed], photo[~result.changed])
    expected = facemend.restore(censored).image
    np.testing.assert_allclose(result.image.astype(float) * (255 / white), expected, atol=0.7)


def test_alpha_is_left_alone(censored):
    alpha = np.random.default_rng(0).integers(1, 256, censored.shape[:2], np.uint8)
    result = facemend.restore(np.dstack([censored, alpha]))
    np.testing.assert_array_equal(result.image[..., 3], alpha)
    np.testing.assert_array_equal(result.image[..., :3], facemend.restore(censored).image)


def test_a_grey_photo_stays_grey(portrait, censored, over_eyes):
    grey, truth = (cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) for photo in (censored, portrait))
    flat = facemend.restore(Image.fromarray(grey), method=facemend.Fusion(detail=0)).image
    assert flat.shape == grey.shape and error(flat, truth, over_eyes) < 45
    stacked = facemend.restore(np.dstack([grey] * 3)).image
    assert np.ptp(stacked, axis=2).max() <= 1


def test_only_the_selected_faces_change(censored):
    pair = np.hstack([censored, cv2.resize(censored[20:220, 30:230], (256, 256))])
    result = facemend.restore(pair, select="largest")
    assert [face.status for face in result.faces] == ["restored", "skipped"]
    assert result.changed[:, 256:].any() and not result.changed[:, :256].any()
    assert not facemend.restore(pair, select=[1]).changed[:, 256:].any()
    with pytest.raises(OptionError, match="2 faces"):
        facemend.restore(pair, references=[censored])


def test_a_box_or_landmarks_stand_in_for_the_finder(portrait, censored, over_eyes):
    (face,) = facemend.detect(portrait).faces
    for hint in ({"boxes": [(80, 70, 100, 105)]}, {"landmarks": face.landmarks}):
        result = facemend.restore(censored, method=facemend.Fusion(detail=0), **hint)
        assert abs(result.faces[0].landmarks - face.landmarks).mean() < 2
        assert error(result.image, portrait, over_eyes) < 45


def test_a_face_turned_too_far_is_reported_and_left_alone(portrait, censored, over_eyes):
    points = facemend.detect(portrait).faces[0].landmarks.copy()
    points[np.r_[0:3, 14:17], 0] = np.repeat([85, 120], 3)
    points[27:36, 0] += 10
    result = facemend.restore(censored, landmarks=points)
    assert result.faces[0].status == "skipped" and "turned" in result.faces[0].reason
    np.testing.assert_array_equal(result.image, censored)
    assert facemend.restore(censored, landmarks=points, mask=over_eyes).image[over_eyes].min() > 0


def test_a_reference_brings_the_fill_closer(portrait, censored, over_eyes):
    turned = cv2.warpAffine(portrait, cv2.getRotationMatrix2D((128, 128), 8, 1.2), (256, 256))
    alone = facemend.restore(censored, mask=over_eyes)
    steered = facemend.restore(censored, mask=over_eyes, references=[turned // 5 * 4])
    assert error(steered.image, portrait, over_eyes) < 0.9 * error(alone.image, portrait, over_eyes)


def test_a_reference_with_landmarks_is_not_searched_for_a_face(portrait, censored):
    blank, points = np.full_like(portrait, 128), facemend.detect(portrait).faces[0].landmarks
    assert facemend.restore(censored, references=[(blank, points)]).changed.any()
    with pytest.raises(NoFaceError):
        facemend.restore(censored, references=[blank])


def test_each_seed_has_its_own_plausible_fill(portrait, censored, over_eyes):
    one, again, two = (facemend.restore(censored, seed=seed).image for seed in (1, 1, 2))
    np.testing.assert_array_equal(one, again)
    assert error(one, two, over_eyes) > 4
    assert max(error(fill, portrait, over_eyes) for fill in (one, two)) < 52


def test_uncertainty_ranks_the_errors(portrait, censored, over_eyes):
    result = facemend.restore(censored, mask=over_eyes)
    assert not result.uncertainty[~over_eyes].any()
    expected = result.uncertainty[over_eyes]
    actual = abs(result.image / 255 - portrait / 255).mean(2)[over_eyes]
    unsure = expected > np.median(expected)
    assert actual[unsure].mean() > 1.5 * actual[~unsure].mean()
    assert 0.5 < actual.mean() / expected.mean() < 2


@pytest.mark.parametrize(
    "arguments, kind, message",
    [
        ({"mask": np.eye(30, 40, dtype=bool)}, MaskError, "40 x 30.*256 x 256"),
        ({"method": "magic"}, OptionError, "magic.*fusion"),
        ({"model": "m.npz"}, OptionError, "Model.load"),
        ({"select": 3}, OptionError, "0 to 0"),
        ({"select": "some"}, OptionError, "some"),
        ({"seed": -1}, OptionError, "-1"),
        ({"boxes": [(1, 2, 3)]}, LandmarkError, "4 numbers"),
        ({"boxes": [(900, 0, 50, 50)]}, LandmarkError, "outside"),
        ({"boxes": [(0, 0, np.nan, 50)]}, LandmarkError, "NaN"),
        ({"landmarks": np.ones((106, 2))}, LandmarkError, "5 x 2 or 68 x 2 or 84 x 2.*106"),
        ({"channels": "BGRA"}, OptionError, "rgb or bgr"),
        ({"remove": ["hat"]}, OptionError, "sunglasses.*hat"),
        ({"remove": 1}, OptionError, "auto, all"),
        ({"remove": "mask", "method": "yun-choi"}, OptionError, "kinds apart"),
        ({"landmarks": np.ones((84, 2))}, LandmarkError, "form a face"),
        ({"references": [np.zeros((99, 99), np.uint8)]}, NoFaceError, "reference 0"),
        ({"references": [("a.jpg", "b.jpg", "c.jpg")]}, PhotoError, "not tuple"),
        ({"references": ["absent.jpg"]}, PhotoError, "absent.jpg"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(censored, arguments, kind, message):
    with pytest.raises(kind, match=message) as caught:
        facemend.restore(censored, **arguments)
    assert "\n" not in str(caught.value)


def test_a_mask_with_no_face_asks_for_a_box(over_eyes):
    with pytest.raises(NoFaceError, match="boxes="):
        facemend.restore(np.full((256, 256), 90, np.uint8), mask=over_eyes)


@pytest.mark.parametrize("hint", [{}, {"boxes": [(80, 70, 100, 105)]}])
def test_an_inverted_mask_is_named_even_where_it_leaves_the_border_alone(censored, hint):
    mask = np.zeros((256, 256), bool)
    mask[:90] = mask[:, :88] = True
    with pytest.raises(MaskError, match="inverted"):
        facemend.restore(censored, mask=mask, **hint)


def test_the_written_mask_restores_as_an_automatic_run_does(portrait, censored, over_eyes):
    automatic = facemend.restore(censored)
    given = facemend.restore(censored, mask=facemend.detect(censored).changed)
    np.testing.assert_array_equal(given.changed, automatic.changed)
    errors = [error(result.image, portrait, over_eyes) for result in (given, automatic)]
    assert errors[0] < 1.1 * errors[1]


def test_memory_does_not_grow_by_a_photo_for_each_face(censored):
    def peak(n_faces):
        photo = np.zeros((2000, 3000, 3), np.uint8)
        photo[:256, : 256 * n_faces] = np.tile(censored, (1, n_faces, 1))
        boxes = [(80 + 256 * index, 70, 100, 105) for index in range(n_faces)]
        tracemalloc.start()
        try:
            found = facemend.detect(photo, boxes=boxes)
            detecting = tracemalloc.get_traced_memory()[1]
            facemend.restore(photo, detection=found, mask=found.changed)
            return np.array([detecting, tracemalloc.get_traced_memory()[1]])
        finally:
            tracemalloc.stop()

    facemend.restore(censored)
    assert (peak(4) - peak(1) < 2000 * 3000 / 2).all()


def test_a_notebook_shows_before_and_after(censored):
    result = facemend.restore(censored)
    shown = np.array(Image.open(io.BytesIO(result._repr_png_())))
    np.testing.assert_array_equal(np.hsplit(shown, 3)[::2], [censored, result.image])


def test_a_result_is_never_saved_over_its_mask_or_reference(
    portrait, censored, over_eyes, tmp_path
):
    mask, reference = tmp_path / "mask.png", tmp_path / "reference.png"
    Image.fromarray(over_eyes).save(mask)
    Image.fromarray(portrait).save(reference)
    before = mask.read_bytes(), reference.read_bytes()
    result = facemend.restore(censored, mask=mask, references={0: [str(reference)]})
    for path in mask, reference:
        with pytest.raises(OptionError, match="would replace"):
            result.save(path, overwrite=True)
    assert (mask.read_bytes(), reference.read_bytes()) == before
