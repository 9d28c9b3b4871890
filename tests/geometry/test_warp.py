import numpy as np
import skimage.transform
from scipy.spatial import Delaunay

from facemend.geometry import affine
from facemend.geometry.mesh import Mesh
from facemend.geometry.warp import Warp, pixel_map, sample

SHAPE = np.random.default_rng(0).uniform(0, 1, (12, 2))
MESH = Mesh.around(SHAPE)
BENT = 150 * SHAPE + 80 + np.random.default_rng(1).normal(0, 1.5, SHAPE.shape)


def test_the_map_matches_scikit_image():
    rng = np.random.default_rng(2)
    drawn = np.vstack([rng.uniform(5, 55, (15, 2)), [[-1, -1], [61, -2], [-1, 60], [62, 63]]])
    source = 2 * drawn + rng.normal(0, 3, drawn.shape)
    peer = skimage.transform.estimate_transform("piecewise-affine", drawn, source)
    pixels = np.dstack(np.indices((60, 60))[::-1]).reshape(-1, 2)
    ours = pixel_map(drawn, source, Delaunay(drawn).simplices, (60, 60))
    np.testing.assert_allclose(ours.reshape(-1, 2), peer(pixels), atol=1e-3)


def test_the_outer_points_follow_an_affine_move():
    matrix = np.array([[90, 20, 5], [-10, 120, 40]])
    moved = MESH.extension @ affine.apply(matrix, MESH.shape)
    np.testing.assert_allclose(moved, affine.apply(matrix, MESH.vertices), atol=1e-8)


def test_there_and_back_restores_a_smooth_picture():
    y, x = np.indices((320, 320))
    picture = (128 + 100 * np.sin(x / 25) * np.cos(y / 30)).astype(np.uint8)
    warp = Warp.onto(MESH, BENT, 96)
    frame, unknown = warp.to_frame(picture)
    box = np.s_[100:210, 100:210]
    where, covered = warp.from_frame(box)
    assert covered.all() and not unknown.any()
    assert abs(sample(frame.astype(np.float32), where) - picture[box]).mean() < 1


def test_no_hidden_pixel_reaches_the_known_part_of_the_frame():
    hidden = np.random.default_rng(3).random((320, 320)) < 0.01
    for side in (24, 96, 400):
        frame, unknown = Warp.onto(MESH, BENT, side).to_frame(np.uint8(255) * hidden, hidden)
        assert frame[unknown].any() and frame[~unknown].max() <= 1
