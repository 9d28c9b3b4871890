import numpy as np
import pytest

from facemend.subspace.focused import FocusedSubspace
from facemend.subspace.pca import Subspace

SIZE = 30
HIDDEN = np.arange(SIZE) % 4 == 0


def samples(count, seed=0):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(SIZE, SIZE)))[0]
    weights = np.random.default_rng(seed).normal(size=(count, SIZE)) * 0.8 ** np.arange(SIZE)
    return 100 + 20 * weights @ turn


@pytest.mark.parametrize("count", [12, 2500])
def test_fit_gives_the_covariances_eigenvalues_and_noise_averages_over_zeros(count):
    data = samples(count)
    values = np.linalg.eigvalsh(np.cov(data.T, bias=True))[::-1]
    space = Subspace.fit(data, 6)
    np.testing.assert_allclose(space.variances, values[:6], rtol=1e-3)
    assert space.noise == pytest.approx(values[6:].mean(), rel=1e-3)
    assert space.rank_for(0.8) == np.argmax(values.cumsum() >= 0.8 * values.sum()) + 1


def test_the_k_by_k_form_equals_equation_9_as_printed():
    space, face = Subspace.fit(samples(200), 8), samples(1, seed=1)[0]
    x, y = space.basis.T[~HIDDEN].astype(float), space.basis.T[HIDDEN].astype(float)
    literal = np.linalg.inv(np.eye(len(y)) - y @ y.T) @ y @ x.T @ (face - space.mean)[~HIDDEN]
    filled = space.complete(np.where(HIDDEN, 0, face), HIDDEN)
    np.testing.assert_allclose(filled[HIDDEN], space.mean[HIDDEN] + literal, atol=1e-3)


@pytest.mark.parametrize("n_visible", [0, 3])
def test_with_too_little_in_view_equation_9_takes_the_smallest_weights(n_visible):
    space, face = Subspace.fit(samples(200), 8), samples(1, seed=1)[0]
    hidden = np.arange(SIZE) >= n_visible
    weights = np.linalg.pinv(space.basis.T[~hidden]) @ (face - space.mean)[~hidden]
    expected = space.mean + weights @ space.basis
    np.testing.assert_allclose(space.complete(face, hidden), expected, atol=1e-2)


def test_sweeps_of_equation_20_converge_to_the_exact_mean_and_one_does_not():
    space, face = Subspace.fit(samples(200), 8), samples(1, seed=1)[0]
    covariance = space.basis.T * (space.variances - space.noise) @ space.basis
    precision = np.linalg.inv(covariance + space.noise * np.eye(SIZE))
    exact = space.condition(np.where(HIDDEN, 0, face), HIDDEN) - space.mean
    swept, gaps = np.where(HIDDEN, 0, face - space.mean), []
    for _ in range(100):
        for i in np.flatnonzero(HIDDEN):
            swept[i] -= precision[i] @ swept / precision[i, i]
        gaps.append(abs(swept - exact).max())
    assert gaps[0] > 0.1 and gaps[-1] < 2e-3


def test_a_focused_subspace_is_the_pca_of_that_part_alone():
    data, focus, face = samples(200), np.arange(SIZE) < 20, samples(1, seed=1)[0]
    focused = FocusedSubspace.of(Subspace.fit(data, SIZE), focus).truncated(5)
    alone = Subspace.fit(data[:, focus], 5)
    np.testing.assert_allclose(focused.variances, alone.variances, rtol=1e-3)
    np.testing.assert_allclose(
        focused.complete(face, HIDDEN)[focus], alone.complete(face[focus], HIDDEN[focus]), atol=1e-2
    )
