import numpy as np

from facemend.subspace.pca import Subspace
from facemend.subspace.tapered import TaperedField


def test_it_is_the_conditional_mean_of_the_tapered_covariance():
    rng = np.random.default_rng(0)
    pictures = rng.normal(0, 1, (40, 10, 13)).cumsum(1).cumsum(2)
    subspace = Subspace.fit(pictures, 8)
    field = TaperedField.of(subspace, (10, 13), reach=0.5, local=0.1)
    hidden = rng.random((10, 13)) < 0.4
    residual = (pictures[0] - subspace.mean).astype(np.float32)

    places = np.argwhere(np.ones_like(hidden))
    distance = np.linalg.norm(places[:, None] - places, axis=2) / 10
    plain = subspace.basis.T @ np.diag(subspace.variances) @ subspace.basis
    short = 0.1 * plain.diagonal().mean() * (np.exp(-distance / 0.15) + 0.03 * (distance == 0))
    covariance = plain * np.exp(-((distance / 0.5) ** 1.5)) + short
    hole = hidden.ravel()
    weights = np.linalg.solve(covariance[~hole][:, ~hole], residual[~hidden])

    filled = field.complete(np.where(hidden, np.float32(99), residual), hidden, n_observed=130)
    np.testing.assert_allclose(filled[hidden], covariance[hole][:, ~hole] @ weights, atol=1e-2)
    np.testing.assert_array_equal(filled[~hidden], residual[~hidden])
