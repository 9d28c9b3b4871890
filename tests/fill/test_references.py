import cv2
import numpy as np
import pytest

import facemend
from facemend.fill.filler import Reference
from facemend.fill.shape import steered_shape
from facemend.geometry import affine


def with_mole(sitter):
    x, y = (sitter.points[57] + [25, 22]).round().astype(int).tolist()
    rgb = cv2.circle(sitter.rgb.copy(), (x, y), 4, (50, 30, 25), -1)
    return sitter.showing(rgb), np.s_[y - 2 : y + 3, x - 2 : x + 3]


def test_a_reference_gives_back_a_fine_scar(sitter, with_and_without, no_recall):
    x, y = (sitter.points[57] + [25, 22]).round().astype(int).tolist()
    sitter = sitter.showing(cv2.line(sitter.rgb.copy(), (x - 9, y), (x + 9, y), (50, 30, 25)))
    scar = np.s_[y, x - 7 : x + 7]
    hole, references = sitter.hole("lower face"), (sitter.dimmer(),)
    on, off = with_and_without(
        lambda: sitter.filled(hole, references=references)[scar].mean(),
        "fill.fusion.transplanted",
        lambda frame, face, fill, *_: fill,
    )
    assert on < 85 and off > on + 20


def test_a_reference_steers_the_least_error_fill(sitters, no_recall):
    for sitter in sitters:
        hole = sitter.hole("eyes")
        alone, steered = (sitter.filled(hole, 0, references=r) for r in ((), (sitter.dimmer(),)))
        assert sitter.error(steered, hole) < 0.85 * sitter.error(alone, hole)


def test_a_reference_gives_its_shape(sitter, with_and_without, no_recall):
    hole, guessed = sitter.hole("lower face"), sitter.points.copy()
    guessed[48:68] += [0, 14]
    references = (sitter.dimmer(),)
    face = sitter.hidden_face(hole, guessed, references=references)
    steered = steered_shape(facemend.Model.bundled().frame, face)
    assert abs(steered - sitter.points)[48:68].max() < 5
    on, off = with_and_without(
        lambda: sitter.error(sitter.filled(hole, guessed=guessed, references=references), hole),
        "fill.fusion.steered_shape",
        lambda frame, face: face.shape.landmarks,
    )
    assert on < 0.8 * off


@pytest.mark.parametrize("part", ["eyes", "lower face"])
def test_the_same_moment_is_recalled_whatever_its_place_size_and_light(sitter, part):
    moved = cv2.getRotationMatrix2D((250, 250), 7, 1.1)
    rgb = cv2.warpAffine(sitter.rgb, moved, (700, 750), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    misread = affine.apply(moved, sitter.points) + np.random.default_rng(0).normal(0, 1.5, (84, 2))
    reference = Reference((rgb * [0.8, 0.7, 0.75]).astype(np.uint8), misread)
    hole = sitter.hole(part)
    filled = sitter.filled(hole, guessed=sitter.points + 3, references=(reference,))
    assert sitter.error(filled, hole) < 3.5


def test_each_part_comes_from_a_reference_that_shows_it(sitter, no_recall):
    sitter, mole = with_mole(sitter)
    references = []
    for part in "lower face", "eyes":
        covered = sitter.hole(part, 0.08)
        blue = sitter.showing(np.where(covered[..., None], [0, 0, 255], sitter.rgb))
        references.append(blue.dimmer(covered))
    hole = sitter.hole("eyes", 0.03) | sitter.hole("lower face", 0.03)
    alone, filled = (sitter.filled(hole, references=tuple(r)) for r in ((), references))
    assert filled[mole].mean() < 65
    assert (filled[..., 2] - filled[..., 0])[hole].max() < 40
    eyes = sitter.hole("eyes", 0)
    assert sitter.error(filled, eyes) < 0.7 * sitter.error(alone, eyes)


def test_what_hides_a_references_face_is_found_and_not_copied(sitter):
    hole = sitter.hole("eyes")
    drawn_on = sitter.rgb.copy()
    cv2.line(drawn_on, *sitter.points[[36, 45]].round().astype(int).tolist(), (0, 0, 255), 24)
    restored = facemend.restore(sitter.rgb, mask=hole, references=[drawn_on]).image.astype(int)
    assert (restored[..., 2] - restored[..., 0])[hole].max() < 40


def test_a_references_fringe_is_not_copied(sitter, no_recall):
    x, y = sitter.points[[19, 24, 73, 77]].mean(0).astype(int).tolist()
    fringed = cv2.line(sitter.rgb.copy(), (x - 60, y - 6), (x + 60, y - 6), (10, 10, 10), 7)
    hole, strand = sitter.hole("eyes", 0.2), np.s_[y - 8 : y - 4, x - 40 : x + 40]
    filled = sitter.filled(hole, references=(Reference(fringed, sitter.points),))
    assert hole[strand].all() and filled[strand].mean() > 0.8 * sitter.rgb[strand].mean()


def test_a_small_reference_does_not_blur_the_fill(sitter, no_recall):
    sitter = sitter.scaled(0.55)
    hole, small = sitter.hole("eyes"), sitter.scaled(0.3)
    alone, helped = (
        cv2.Laplacian(sitter.filled(hole, references=references), -1)[hole].std()
        for references in ((), (Reference(small.rgb, small.points),))
    )
    assert helped > 0.75 * alone


def test_no_donor_stands_in_for_a_reference(sitter, other_donors, monkeypatch, no_recall):
    lent, source = [], type(other_donors).source
    monkeypatch.setattr(type(other_donors), "source", lambda d, n: lent.append(n) or source(d, n))
    small = sitter.scaled(0.4)
    sitter.filled(sitter.hole("eyes"), references=(Reference(small.rgb, small.points),))
    assert not lent
    sitter.filled(sitter.hole("eyes"))
    assert lent


@pytest.mark.parametrize(("ours", "theirs"), [(1 / 6, 1), (1, 1 / 3)])
def test_the_same_moment_is_recalled_at_a_far_other_exposure(sitter, ours, theirs):
    photo, hole = sitter.showing(ours * sitter.rgb + 0.5), sitter.hole("lower face")
    reference = Reference(sitter.showing(theirs * sitter.rgb + 0.5).rgb, sitter.points)
    assert photo.error(photo.filled(hole, references=(reference,)), hole) < 4.5 * ours
