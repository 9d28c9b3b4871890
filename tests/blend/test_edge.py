from types import SimpleNamespace

import numpy as np

from facemend.blend.edge import soften_edge
from facemend.detection.hole import Hole


def test_the_edge_against_what_stays_has_no_staircase_and_the_rest_is_untouched():
    rows, columns = np.indices((60, 60))
    wanted = rows < 20 + columns / 6
    unknown = wanted | (columns < 40)
    face = SimpleNamespace(
        rgb=np.where(wanted[..., None], 99, np.full((60, 60, 3), 200, np.uint8)),
        hole=Hole(wanted, unknown, ~unknown),
        shape=SimpleNamespace(landmarks=np.array([[0, 0], [200, 0]])),
    )
    colours = np.zeros((60, 60, 3), np.float32)
    soften_edge(colours, face, SimpleNamespace(box=np.s_[0:60, 0:60]))
    depth = np.where(wanted, 1 - colours[..., 0] / 200, 0).sum(0)[3:35]
    assert np.diff(depth).max() < 0.7  # a hard edge steps by a whole pixel
    assert not colours[:16].any() and not colours[:, 44:].any()
