from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from facemend.mrf import expansion, message_passing
from facemend.mrf.codebook import Codebook
from facemend.mrf.patch_graph import build, energy
from facemend.mrf.patches import fill


def textures(rng, n_images, shape):
    smooth = gaussian_filter(rng.normal(size=(n_images, *shape)), (0, 2, 2))
    return (128 + 30 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def codebook_of(kind, images, patch_size):
    if kind == "images":
        return Codebook.of_images(images)
    stride = patch_size if kind == "aligned" else patch_size + 2
    return Codebook.learn(images, n_labels=32, stride=stride, max_patch_size=patch_size)


def label_image(codebook, top, left, label):
    """A frame that holds a label on the tile of the square at (top, left), and NaN elsewhere."""
    i, j = top // codebook.stride, left // codebook.stride
    tile = codebook.offset[i, j] + codebook.scale[i, j] * codebook.codes[i, j, :, :, label]
    frame = np.full(np.add(codebook.shape, tile.shape), np.nan)
    frame[i * codebook.stride :, j * codebook.stride :][: len(tile), : tile.shape[1]] = tile
    return frame[1 : codebook.shape[0] + 1, 1 : codebook.shape[1] + 1]


def literal_energy(estimate, hidden, codebook, size, weight, labels):
    """Eq. 23-26 on sets of pixels, with the fixed patches as nodes of the graph."""
    y, x = np.indices(hidden.shape)
    pixels, values, total, unused = {}, {}, 0.0, list(labels)
    for corner in product(*(range(0, extent, size) for extent in hidden.shape)):
        beyond_y = np.maximum(corner[0] - y, y - corner[0] - size + 1).clip(0)
        beyond_x = np.maximum(corner[1] - x, x - corner[1] - size + 1).clip(0)
        pixels[corner], values[corner] = beyond_y + beyond_x <= 1, estimate
        if (pixels[corner] & hidden).any():
            values[corner] = label_image(codebook, *corner, unused.pop(0))
            total += np.mean((estimate - values[corner])[pixels[corner] & hidden] ** 2)
    assert not unused
    for top, left in pixels:
        for other in pixels.keys() & {(top + size, left), (top, left + size)}:
            overlap = pixels[top, left] & pixels[other]
            total += weight * np.mean((values[top, left] - values[other])[overlap] ** 2)
    return total


@pytest.mark.parametrize("kind", ["images", "aligned", "unaligned"])
@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_energy_follows_the_equations(kind, size):
    rng = np.random.default_rng(size)
    for shape, share in product([(13, 16), (10, 6), (1, 11)], [0.03, 0.3, 1]):
        images = textures(rng, 13, shape)
        estimate, hidden = np.float32(images[0]), rng.random(shape) < share
        codebook = codebook_of(kind, images[1:], size)
        graph = build(estimate, hidden, codebook, patch_size=size, weight=0.7)
        labels = rng.integers(codebook.n_labels, size=len(graph.costs))
        expected = literal_energy(estimate, hidden, codebook, size, 0.7, labels)
        assert energy(graph, labels) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("kind", ["images", "aligned"])
def test_expansion_never_raises_the_energy(kind):
    rng = np.random.default_rng(0)
    for weight in [0.3, 1, 5, 30] * 3:
        images = textures(rng, 41, (14, 14))
        codebook = codebook_of(kind, images[1:], 2)
        graph = build(images[0], rng.random((14, 14)) < 0.3, codebook, patch_size=2, weight=weight)
        random = rng.integers(codebook.n_labels, size=len(graph.costs))
        assert energy(graph, expansion.solve(graph, random)) < energy(graph, random)
        good = message_passing.solve(graph, 32)
        assert energy(graph, expansion.solve(graph, good)) <= energy(graph, good)


def test_on_metric_problems_no_expansion_move_helps_afterwards():
    rng = np.random.default_rng(0)
    takers = np.array(list(product([False, True], repeat=6)))
    for weight in np.geomspace(0.05, 2, 25):
        # On two grey levels a squared distance is a Hamming distance, which is a metric.
        codebook = Codebook.of_images(rng.integers(2, size=(4, 4, 6), dtype=np.uint8))
        graph = build(rng.random((4, 6)), np.ones((4, 6)), codebook, patch_size=2, weight=weight)
        labels = expansion.solve(graph, rng.integers(4, size=6))
        moves = [np.where(taking, alpha, labels) for alpha in range(4) for taking in takers]
        assert energy(graph, labels) <= min(energy(graph, move) for move in moves) * (1 + 1e-4)


def test_expansion_ends_among_identical_labels():
    images = np.repeat(np.random.default_rng(0).random((1, 9, 9)), 3, 0)
    codebook, hidden = Codebook.of_images(images), np.ones((9, 9), bool)
    label = fill(images[0], hidden, codebook, patch_size=3)
    assert np.array_equal(fill(label, hidden, codebook, patch_size=3, solver="expansion"), label)


@pytest.mark.parametrize("shape", [(2, 8), (8, 2)])
def test_the_fast_solver_is_exact_on_a_chain(shape):
    rng = np.random.default_rng(0)
    for _ in range(8):
        images = rng.integers(256, size=(5, *shape), dtype=np.uint8)
        graph = build(images[0], np.ones(shape), Codebook.of_images(images[1:]), patch_size=2)
        least = min(energy(graph, labels) for labels in product(range(4), repeat=4))
        assert energy(graph, message_passing.solve(graph, 4)) == pytest.approx(least)


@pytest.mark.parametrize(("kind", "size", "n_best"), [("images", 3, 32), ("aligned", 6, 12)])
def test_the_fast_solver_is_within_a_percent_of_expansion(kind, size, n_best):
    images = textures(np.random.default_rng(0), 306, (48, 48))
    codebook, hidden = codebook_of(kind, images[6:], size), np.pad(np.ones((30, 36)), [[9], [6]])
    for image in images[:6]:
        graph = build(image, hidden, codebook, patch_size=size)
        bound = 1.01 * energy(graph, expansion.solve(graph))
        assert energy(graph, message_passing.solve(graph, n_best)) <= bound
        assert energy(graph, graph.costs.argmin(1)) > bound


@pytest.mark.parametrize("solver", ["fast", "expansion"])
def test_fill_restores_a_known_image_and_touches_nothing_else(solver):
    rng = np.random.default_rng(0)
    images = textures(rng, 50, (20, 25))
    codebook, hidden = Codebook.of_images(images), rng.random((20, 25)) < 0.4
    estimate = np.float32(images[7] + rng.normal(0, 6, hidden.shape))
    kept = estimate.copy()
    filled = fill(estimate, hidden, codebook, patch_size=3, solver=solver)
    assert filled.dtype == np.float32
    assert np.array_equal(filled, np.where(hidden, images[7], kept))
    assert np.array_equal(estimate, kept)
    assert np.array_equal(fill(kept, hidden & False, codebook, patch_size=3, solver=solver), kept)


@pytest.mark.parametrize("solver", ["fast", "expansion"])
def test_threads_agree_with_one_thread(solver):
    images = textures(np.random.default_rng(0), 80, (30, 30))
    codebook = Codebook.of_images(images[16:])

    def run(image):
        return fill(image, image > 120, codebook, patch_size=2, solver=solver)

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(run, images[:16])), list(map(run, images[:16])))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hidden": np.ones((4, 5), bool)}, r"\(4, 4\) and \(4, 5\)"),
        ({"estimate": np.full((4, 4), np.nan)}, "NaN"),
        ({"patch_size": 0}, "at least 1"),
        ({"weight": -1}, "weight"),
        ({"n_best": 0}, "n_best"),
        ({"solver": "exact"}, "'exact'"),
    ],
)
def test_bad_arguments_are_refused(change, message):
    arguments = {"estimate": np.zeros((4, 4)), "hidden": np.ones((4, 4), bool), "patch_size": 2}
    with pytest.raises(ValueError, match=message):
        fill(codebook=Codebook.of_images(np.zeros((2, 4, 4))), **arguments | change)
