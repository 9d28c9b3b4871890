"""Large faces with known landmarks: some of the donors, taken out of the set that fills them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest

import facemend
from facemend.detection.hole import Hole
from facemend.fill.donors import Donors
from facemend.fill.filler import HiddenFace, Reference
from facemend.geometry import affine, regions
from facemend.locate.face import LocatedFace

SITTERS = 1, 10, 29, 41  # frontal, young and smooth-skinned
PARTS = {
    "eyes": np.r_[17:27, 36:48, 28],
    "left eye": np.r_[17:22, 36:42],
    "lower face": np.r_[4:13, 30],
    "mouth": np.r_[48:60],
}


@dataclass(frozen=True)
class Sitter:
    rgb: np.ndarray
    points: np.ndarray

    def hole(self, part, margin=0.05):
        inside = regions.hull_mask(self.points[PARTS[part]], self.rgb.shape)
        return regions.distance_to(inside) <= margin * np.ptp(self.points[:, 0])

    def scaled(self, scale):
        kind = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        rgb = cv2.resize(self.rgb, None, fx=scale, fy=scale, interpolation=kind)
        return Sitter(rgb, affine.apply(affine.resizing(scale, scale), self.points))

    def showing(self, rgb):
        return Sitter(np.clip(rgb, 0, 255).astype(np.uint8), self.points)

    def dimmer(self, hidden=None):
        return Reference(self.showing(0.85 * self.rgb).rgb, self.points, hidden)

    def hidden_face(self, hole, guessed=None, **options):
        """The hole is blanked, so that the truth cannot leak in. `guessed` landmarks are unsure."""
        shape = LocatedFace.at(self.points if guessed is None else guessed).shape_under(hole)
        shape = replace(shape, spread=np.full(84, 0.0 if guessed is None else 3.0))
        blanked = np.where(hole[..., None], np.uint8(128), self.rgb)
        return HiddenFace(blanked, shape, Hole(hole, hole, np.zeros_like(hole)), **options)

    def filled(self, hole, detail=1, model=None, **options):
        face, method = self.hidden_face(hole, **options), facemend.Fusion(detail)
        model = model or facemend.Model.bundled()
        fill = method.filler(model)(face)
        rgb = self.rgb.astype(np.float32)
        colours = method.blender(model)(face, fill).clip(0, 255)
        np.copyto(rgb[fill.box], colours, where=hole[fill.box][..., None])
        return rgb

    def error(self, rgb, region):
        return np.sqrt(np.mean((rgb[region] - self.rgb[region].astype(float)) ** 2))


@pytest.fixture(scope="session")
def all_donors():
    return Donors.bundled()


@pytest.fixture(scope="session")
def other_donors(all_donors):
    keep = np.setdiff1d(np.arange(len(all_donors.files)), SITTERS)
    labels = np.c_[2 * keep, 2 * keep + 1].ravel()
    return Donors(
        [all_donors.files[index] for index in keep],
        all_donors.landmarks[labels],
        all_donors.thumbnails[labels],
        type(all_donors.finishes)(*(values[labels] for values in all_donors.finishes)),
        all_donors.bearded[labels],
        all_donors.wrinkled[labels],
    )


@pytest.fixture
def sitters(all_donors, other_donors, monkeypatch):
    """Faces 420 pixels wide."""
    monkeypatch.setattr(Donors, "bundled", staticmethod(lambda: other_donors))
    pictures = [all_donors.source(2 * index).picture for index in SITTERS]
    padded = [
        Sitter(cv2.copyMakeBorder(p.rgb, *[90] * 4, cv2.BORDER_REPLICATE), p.landmarks + 90)
        for p in pictures
    ]
    return [sitter.scaled(420 / np.ptp(sitter.points[:, 0])) for sitter in padded]


@pytest.fixture
def no_recall(monkeypatch):
    """Every reference is taken to be from another day."""
    monkeypatch.setattr("facemend.fill.recall.MIN_AGREEMENT", np.inf)


@pytest.fixture
def sitter(sitters):
    return sitters[1]


@pytest.fixture
def with_and_without(monkeypatch):
    """`measure()` as the code is, and with the named step replaced by `idle`."""

    def both(measure, step, idle):
        value = measure()
        with monkeypatch.context() as patch:
            patch.setattr(f"facemend.{step}", idle)
            return value, measure()

    return both
