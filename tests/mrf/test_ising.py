from itertools import product

import maxflow
import numpy as np
import pytest

from facemend.mrf import ising


def random_model(rng, height, width, spread):
    """Whole numbers, so that ties are common and exact."""
    unary = rng.normal(0, spread, (height, width)).round()
    right, down = (
        rng.integers(4, size=(height, width - 1)),
        rng.integers(4, size=(height - 1, width)),
    )
    return np.float32(unary), np.float32(right), np.float32(down)


def test_energy_of_a_worked_example():
    hidden = np.array([[1, 0], [1, 1]], bool)
    unary = np.array([[1.0, 2], [4, -8]])
    assert ising.energy(hidden, unary, np.array([[10], [20]]), np.array([[100, 200]])) == 207


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (3, 3), (2, 4)])
def test_cut_is_the_smallest_best_mask_by_brute_force(shape):
    rng = np.random.default_rng(0)
    masks = np.array(list(product([False, True], repeat=np.prod(shape)))).reshape(-1, *shape)
    for spread in [1, 2, 4, 8] * 3:
        model = random_model(rng, *shape, spread)
        energies = np.array([ising.energy(mask, *model) for mask in masks])
        assert np.array_equal(ising.cut(*model), masks[energies == energies.min()].all(0))


@pytest.mark.parametrize("spread", [1, 3, 10, 100])
def test_cut_is_as_low_as_pymaxflows(spread):
    unary, right, down = model = random_model(np.random.default_rng(1), 90, 131, spread)
    oracle = maxflow.Graph[float]()
    nodes = oracle.add_grid_nodes(unary.shape)
    oracle.add_grid_tedges(nodes, unary.clip(0), (-unary).clip(0))
    oracle.add_edges(nodes[:, :-1].ravel(), nodes[:, 1:].ravel(), right.ravel(), right.ravel())
    oracle.add_edges(nodes[:-1].ravel(), nodes[1:].ravel(), down.ravel(), down.ravel())
    assert ising.energy(ising.cut(*model), *model) == oracle.maxflow() + unary.clip(None, 0).sum()


def test_scalars_stand_for_even_weights_and_any_layout_will_do():
    unary = np.random.default_rng(2).normal(size=(30, 20)).T
    unary.flags.writeable = False
    even = ising.cut(unary.copy(), np.full((20, 29), 0.25), np.full((19, 30), 0.5))
    assert np.array_equal(ising.cut(unary, 0.25, 0.5), even)


def test_infinite_costs_fix_pixels():
    unary = np.array([[-np.inf, 1, 1, -5, np.inf]])
    assert ising.cut(unary, 100, 100).tolist() == [[True, True, True, True, False]]


@pytest.mark.parametrize(
    ("unary", "right", "message"),
    [
        (np.zeros((3, 3)), -1, "at least 0"),
        (np.zeros((3, 3)), np.nan, "finite"),
        (np.zeros((3, 3)), np.ones((3, 3)), r"\(3, 2\), not \(3, 3\)"),
        (np.full((3, 3), np.nan), 1, "NaN"),
        (np.zeros(3), 1, "H x W"),
    ],
)
def test_bad_costs_are_refused(unary, right, message):
    with pytest.raises(ValueError, match=message):
        ising.cut(unary, right, 1)
