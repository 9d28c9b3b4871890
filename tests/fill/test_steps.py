"""Each step of the default fill does its job, and the job is not done with the step off."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import facemend
from facemend import Model
from facemend.fill.painter import places_in_crop
from facemend.geometry import affine, regions
from facemend.networks import network

OWN_MODEL = replace(Model.bundled(), refined=False)


def contrast(rgb, region, sigma=1.5):
    grey = rgb.mean(2).astype(np.float32)
    inside = cv2.erode(region.view(np.uint8), np.ones((7, 7), np.uint8)) > 0
    return np.sqrt(np.mean((grey - cv2.GaussianBlur(grey, (0, 0), sigma))[inside] ** 2))


def mean_error(sitters, part, **options):
    return np.mean([s.error(s.filled(s.hole(part), **options), s.hole(part)) for s in sitters])


def eye_sharpness(sitters, sigma):
    eyes = [(s, s.filled(s.hole("eyes")), s.hole("left eye", 0.02)) for s in sitters]
    return np.mean(
        [contrast(rgb, eye, sigma) / contrast(s.rgb, eye, sigma) for s, rgb, eye in eyes]
    )


class FlatPainter:
    def __init__(self, change):
        self.change = change

    def run(self, _, inputs):
        return [np.full((1, 3, *inputs["planes"].shape[1:3]), self.change, np.float32)]


def test_the_linear_estimate_beats_a_membrane_on_the_mean_face(sitters, with_and_without):
    on, off = with_and_without(
        lambda: sum(
            mean_error(sitters, part, detail=0, model=OWN_MODEL) for part in ("eyes", "lower face")
        ),
        "fill.structure._complete",
        lambda field, residual, hidden: 0 * residual,
    )
    assert on < 0.97 * off


def test_the_estimator_beats_the_linear_estimate(sitters):
    def error(sitter, part, model):
        hole = sitter.hole(part, 0.1)
        result = facemend.restore(sitter.rgb, mask=hole, method=facemend.Fusion(0), model=model)
        return sitter.error(result.image, hole)

    cases = [(s.scaled(0.5), part) for s in sitters for part in ("eyes", "left eye", "lower face")]
    ours, linear = (sum(error(*case, m) for case in cases) for m in (Model.bundled(), OWN_MODEL))
    assert ours < 0.985 * linear


def test_the_painter_follows_a_users_own_model(sitter):
    """This one has learned from faces with a dark line under the lips."""
    rows, columns = np.indices(OWN_MODEL.size) + 0.5
    x, y = OWN_MODEL.mesh.shape[[57, 8]].mean(0) * OWN_MODEL.size[0]
    line = (abs(rows - y) < 1.5) & (abs(columns - x) < 8)
    mean = np.where(line, np.float32(0), OWN_MODEL.luma.mean)
    marked = replace(OWN_MODEL, luma=replace(OWN_MODEL.luma, mean=mean))
    x, y = sitter.points[[57, 8]].mean(0).astype(int)
    plain, lined = (
        sitter.filled(sitter.hole("lower face"), model=model)[y - 3 : y + 3, x - 9 : x + 9].mean()
        for model in (OWN_MODEL, marked)
    )
    assert lined < 0.85 * plain


def test_the_painters_cells_are_placed_in_the_crop_as_grid_sample_counts():
    """There -1 and 1 are the crop's outer edges, so a window that is the crop spans them."""
    places = places_in_crop(affine.resizing(0.5, 2), (64, 256))
    np.testing.assert_allclose(places[0, :, 0], np.arange(-15, 16, 2) / 16, atol=1e-6)
    np.testing.assert_allclose(places[:, 0, 1], [-0.75, -0.25, 0.25, 0.75], atol=1e-6)


def test_the_painter_knows_the_face_beyond_its_window(sitters, with_and_without):
    class Blinkered:
        def run(self, outputs, inputs):
            return network("painter").run(outputs, inputs | {"features": 0 * inputs["features"]})

    small = [sitter.scaled(0.5) for sitter in sitters]
    on, off = with_and_without(
        lambda: mean_error(small, "lower face"), "fill.painter.network", lambda _: Blinkered()
    )
    assert on < 0.97 * off


def test_the_painter_draws_eyes_on_a_small_face(sitters, with_and_without):
    small = [sitter.scaled(0.5) for sitter in sitters]
    on, off = with_and_without(
        lambda: eye_sharpness(small, 1.5), "fill.painter.network", lambda _: FlatPainter(0)
    )
    assert 0.65 < on < 1.3 and off < 0.75 * on


def test_donors_make_a_large_face_as_sharp_as_it_was(sitters, with_and_without):
    on, off = with_and_without(
        lambda: eye_sharpness(sitters, 1), "fill.transplant._needs_donors", lambda *_: False
    )
    assert 0.75 < on < 1.35 and off < 0.85 * on


def test_the_mrf_chooses_donors_that_fit(sitters, with_and_without):
    on, off = with_and_without(
        lambda: mean_error(sitters, "eyes") + mean_error(sitters, "mouth"),
        "fill.transplant.choose",
        lambda *_: [0, 8, 16, 24, 32, 40],
    )
    assert on < 0.97 * off


def test_a_hidden_eye_is_the_mirror_of_the_one_in_view(sitter, with_and_without):
    (x, y), twin = (sitter.points[[41, 46]] + [0, 12]).round().astype(int).tolist()
    marked = sitter.showing(cv2.circle(sitter.rgb.copy(), twin, 5, (30, 20, 20), -1))
    on, off = with_and_without(
        lambda: marked.filled(marked.hole("left eye", 0.09))[y - 2 : y + 3, x - 2 : x + 3].mean(),
        "fill.transplant.MIN_MIRRORED",
        np.inf,
    )
    assert on < 0.7 * off


def test_a_half_open_guess_is_closed(sitter, with_and_without):
    guessed = sitter.points.copy()
    guessed[[65, 66, 67], 1] = guessed[[63, 62, 61], 1] + 12
    between = regions.hull_mask(guessed[[61, 62, 63, 65, 66, 67]], sitter.rgb.shape)

    def teeth():
        pixels = sitter.filled(sitter.hole("lower face"), guessed=guessed)[between]
        return np.quantile(pixels[:, 1] / (pixels[:, 0] + 1), 0.8)

    on, off = with_and_without(teeth, "fill.fusion.committed", lambda _, face: face.shape.landmarks)
    assert on < off - 0.03


def test_a_blurred_photo_gets_a_blurred_fill(sitter, with_and_without):
    blurred, hole = sitter.showing(cv2.GaussianBlur(sitter.rgb, (0, 0), 3)), sitter.hole("eyes")
    on, off = with_and_without(
        lambda: contrast(blurred.filled(hole), hole) / contrast(blurred.rgb, hole),
        "fill.graft.MIN_BLUR",
        np.inf,
    )
    assert on < 1.8 and off > 1.5 * on


@pytest.mark.parametrize("scale", [0.4, 1])
def test_a_grey_photo_gets_a_grey_fill_even_from_a_colour_reference(sitter, scale):
    sitter = sitter.scaled(scale)
    grey = sitter.showing(sitter.rgb.mean(2, keepdims=True).repeat(3, 2))
    for references in (), (sitter.dimmer(),):
        assert np.ptp(grey.filled(grey.hole("lower face"), references=references), axis=2).max() < 1


def test_grain_carries_the_photos_noise_into_the_hole(sitter, with_and_without):
    noise = np.random.default_rng(0).normal(0, 6, (*sitter.rgb.shape[:2], 1))
    noisy, hole = sitter.showing(sitter.rgb + noise), sitter.hole("lower face")
    chin = hole & ~sitter.hole("mouth", 0.1)
    on, off = with_and_without(
        lambda: contrast(noisy.filled(hole), chin, 1) / contrast(noisy.rgb, chin, 1),
        "blend.blenders.add_grain",
        lambda *_: None,
    )
    assert 0.6 < on < 1.25 and off < 0.85 * on


def test_the_seam_is_closed(sitters, with_and_without):
    def rim_error():
        holes = [(s, s.hole("lower face")) for s in sitters]
        rims = [(s, hole, hole & (regions.distance_to(~hole) < 2)) for s, hole in holes]
        return np.mean([s.error(s.filled(hole, detail=0), rim) for s, hole, rim in rims])

    on, off = with_and_without(rim_error, "blend.blenders.close_seam", lambda _, f: f.rgb.copy())
    assert on < 0.95 * off


def test_the_jaw_is_drawn_against_a_plain_wall_with_no_halo(sitter):
    sitter = sitter.scaled(0.5)
    head = regions.hull_mask(
        np.r_[sitter.points, sitter.points[6:11] + np.r_[0, 200]], sitter.rgb.shape
    )
    wall = sitter.showing(np.where(head[..., None], sitter.rgb // 2, 190))
    hole = regions.distance_to(regions.hull_mask(sitter.points[2:15], head.shape)) < 14
    beside = wall.filled(hole)[hole & (regions.distance_to(head) > 6)]
    assert abs(np.median(beside) - 190) < 6 and np.quantile(beside, 0.98) < 202


def test_variants_differ_and_are_as_sharp_as_the_default(sitter):
    hole = sitter.hole("eyes")
    variants = [sitter.filled(hole, guessed=sitter.points, seed=seed) for seed in (0, 1)]
    assert abs(variants[0] - variants[1])[hole].mean() > 5
    usual = contrast(sitter.filled(hole, guessed=sitter.points), hole)
    for variant in variants:
        assert 0.8 * usual < contrast(variant, hole) < 1.5 * contrast(sitter.rgb, hole)


def test_a_smooth_chin_never_gets_a_bearded_donor(sitters, other_donors, monkeypatch):
    lent = []
    source = type(other_donors).source
    monkeypatch.setattr(type(other_donors), "source", lambda d, n: lent.append(n) or source(d, n))
    for seed, sitter in enumerate(sitters * 2):
        sitter.filled(sitter.hole("mouth", 0.03), seed=seed)
    assert lent and not other_donors.bearded[lent].any()


def test_a_wholly_hidden_face_takes_the_necks_colour_and_not_the_walls(sitter):
    hole = regions.distance_to(regions.hull_mask(sitter.points, sitter.rgb.shape)) < 15
    neck = regions.hull_mask(
        np.r_[sitter.points[6:11], sitter.points[6:11] + np.r_[0, 200]], hole.shape
    )
    wall = sitter.showing(np.where(neck[..., None], sitter.rgb, [60, 90, 220]))
    red, _, blue = wall.filled(hole)[sitter.hole("mouth", 0.1)].mean(0)
    assert red > 1.2 * blue


def test_a_dim_photo_is_filled_as_a_bright_one_is(sitters, with_and_without):
    def difference(sitter):
        hole, dim = sitter.hole("lower face"), sitter.showing(sitter.rgb / 8 + 0.5)
        return abs(8 * dim.filled(hole) - sitter.filled(hole))[hole].mean()

    small = [sitter.scaled(0.5) for sitter in sitters]
    on, off = with_and_without(lambda: sum(map(difference, small)), "fill.canvas.MIN_LEVEL", 0)
    assert on < 0.7 * off
