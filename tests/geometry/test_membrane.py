import numpy as np
import scipy.sparse
from scipy.sparse.linalg import spsolve

from facemend.geometry.membrane import inpaint


def harmonic(values, hidden):
    """Laplace's equation solved outright."""
    paths = [scipy.sparse.diags([1.0, 1.0], [-1, 1], (n, n)) for n in hidden.shape[::-1]]
    laplacian = scipy.sparse.csgraph.laplacian(scipy.sparse.kronsum(*paths)).tocsr()
    hole, flat = hidden.ravel(), values.ravel().copy()
    flat[hole] = spsolve(laplacian[hole][:, hole], -laplacian[hole][:, ~hole] @ flat[~hole])
    return flat.reshape(values.shape)


def test_it_is_close_to_the_exact_membrane():
    y, x = np.indices((61, 83))
    values = 100 + 60 * np.sin(x / 13) + 40 * np.cos(y / 9)
    hidden = (np.hypot(x - 40, y - 30) < 22) | ((x > 75) & (y < 10))
    filled = inpaint(np.where(hidden, np.nan, values), hidden)
    assert abs(filled - harmonic(values, hidden))[hidden].mean() < 3
    np.testing.assert_array_equal(filled[~hidden], values.astype(np.float32)[~hidden])


def test_one_visible_pixel_fills_everything():
    hidden = np.ones((9, 1), bool)
    hidden[7] = False
    values = np.zeros((9, 1, 3))
    values[7] = 1, 2, 3
    np.testing.assert_allclose(inpaint(values, hidden), np.broadcast_to([1, 2, 3], (9, 1, 3)))
