"""Each step of the default fill does its job, and the job is not done with the step off."""

import cv2
import numpy as np
import pytest

from facemend.geometry import regions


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
        lambda: mean_error(sitters, "eyes", detail=0) + mean_error(sitters, "lower face", detail=0),
        "fill.structure._complete",
        lambda field, residual, hidden: 0 * residual,
    )
    assert on < 0.97 * off


def test_the_refiner_lowers_the_error(sitters, with_and_without):
    on, off = with_and_without(
        lambda: mean_error(sitters, "eyes", detail=0),
        "fill.fusion.refine",
        lambda refiner, frame, estimate, *_: (estimate, None),
    )
    assert on < 0.93 * off


def test_the_least_error_fill_hedges_against_guessed_landmarks(sitters, with_and_without):
    def error():
        fills = [
            (s, s.filled(s.hole("eyes"), detail=0, guessed=s.points + np.array([4, 6])))
            for s in sitters
        ]
        return np.mean([s.error(rgb, s.hole("eyes")) for s, rgb in fills])

    on, off = with_and_without(error, "fill.fusion.HEDGE", 0.01)
    assert on < 0.99 * off


def test_the_painter_draws_eyes_on_a_small_face(sitters, with_and_without):
    small = [sitter.scaled(0.5) for sitter in sitters]
    on, off = with_and_without(
        lambda: eye_sharpness(small, 1.5), "fill.painter.network", lambda _: FlatPainter(0)
    )
    assert 0.65 < on < 1.3 and off < 0.75 * on


def test_donors_make_a_large_face_as_sharp_as_it_was(sitters, with_and_without):
    on, off = with_and_without(
        lambda: eye_sharpness(sitters, 1), "fill.transplant.MIN_DONOR_FACE", np.inf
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


def test_nothing_beside_the_face_outshines_its_surroundings(sitter, monkeypatch, with_and_without):
    monkeypatch.setattr("facemend.fill.painter.network", lambda _: FlatPainter(1.5))
    head, hole = (
        regions.hull_mask(sitter.points, sitter.rgb.shape),
        np.zeros(sitter.rgb.shape[:2], bool),
    )
    x, y = sitter.points[3].round().astype(int)
    hole[y - 12 : y + 12, x - 50 : x + 40] = True
    wall = sitter.showing(np.where(head[..., None], sitter.rgb // 2, 150))
    on, off = with_and_without(
        lambda: wall.filled(hole)[y - 8 : y + 8, x - 45 : x - 20].mean(),
        "fill.painter.without_halo",
        lambda rgb, *_: rgb,
    )
    assert 140 < on < 156 < off


def test_variants_differ_and_are_as_sharp_as_the_truth(sitter):
    hole = sitter.hole("eyes")
    variants = [sitter.filled(hole, guessed=sitter.points, seed=seed) for seed in (0, 1)]
    assert abs(variants[0] - variants[1])[hole].mean() > 5
    for variant in variants:
        assert 0.65 < contrast(variant, hole) / contrast(sitter.rgb, hole) < 1.5


def test_a_smooth_chin_never_gets_a_bearded_donor(sitters, other_donors, monkeypatch):
    lent = []
    source = type(other_donors).source
    monkeypatch.setattr(type(other_donors), "source", lambda d, n: lent.append(n) or source(d, n))
    for seed, sitter in enumerate(sitters * 2):
        sitter.filled(sitter.hole("mouth", 0.03), seed=seed)
    assert lent and not other_donors.bearded[lent].any()


def test_a_face_with_no_skin_in_view_does_not_take_the_walls_colour(sitter):
    hole = regions.distance_to(regions.hull_mask(sitter.points, sitter.rgb.shape)) < 15
    wall = sitter.showing(np.broadcast_to([60, 90, 220], sitter.rgb.shape))
    red, _, blue = wall.filled(hole)[sitter.hole("mouth", 0.1)].mean(0)
    assert red > blue


def test_the_painters_specks_are_tempered_on_skin(sitter, monkeypatch, with_and_without):
    class Speckler(FlatPainter):
        def run(self, outputs, inputs):
            (change,) = super().run(outputs, inputs)
            change[0, 1, ::7, ::7] = 1
            return [change]

    monkeypatch.setattr("facemend.fill.painter.network", lambda _: Speckler(0))
    small = sitter.scaled(0.5)
    chin = small.hole("lower face") & ~small.hole("mouth", 0.1)

    def green():
        rgb = small.filled(small.hole("lower face"))
        return contrast((rgb[..., 1] - rgb[..., 0])[..., None], chin, 1)

    on, off = with_and_without(green, "fill.painter.tempered", lambda change, _: change)
    assert on < 0.4 * off
