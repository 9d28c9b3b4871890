from types import SimpleNamespace

import numpy as np
import pytest

import facemend
from facemend.blend.edge import soften_edge
from facemend.detection.hole import Hole


def test_the_edge_against_what_stays_has_no_staircase_and_the_rest_is_untouched():
    rows, columns = np.indices((60, 60))
    wanted = rows < 20 + columns / 6
    unknown = wanted | (columns < 40)
    face = SimpleNamespace(
        rgb=np.where(wanted[..., None], 99, np.full((60, 60, 3), 200, np.uint8)),
        hole=Hole(wanted, unknown, ~unknown, staying=unknown > wanted),
        shape=SimpleNamespace(landmarks=np.array([[0, 0], [200, 0]])),
    )
    colours = np.zeros((60, 60, 3), np.float32)
    soften_edge(colours, face, SimpleNamespace(box=np.s_[0:60, 0:60]))
    depth = np.where(wanted, 1 - colours[..., 0] / 200, 0).sum(0)[3:35]
    assert np.diff(depth).max() < 0.7  # a hard edge steps by a whole pixel
    assert not colours[:16].any() and not colours[:, 44:].any()


@pytest.mark.parametrize("reuse", [False, True])
def test_nothing_fades_into_the_far_part_of_a_given_mask(portrait, reuse, monkeypatch):
    photo, mask = portrait.copy(), np.zeros(portrait.shape[:2], bool)
    mask[88:114], photo[88:114] = True, (0, 0, 255)
    options = {"mask": mask, "detection": facemend.detect(photo) if reuse else None}
    softened = facemend.restore(photo, **options).image
    monkeypatch.setattr("facemend.blend.blenders.soften_edge", lambda *_: None)
    np.testing.assert_array_equal(softened, facemend.restore(photo, **options).image)
