"""Principal components, and the two ways to infer hidden values from visible ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

_CHUNK = 1024  # samples held in float32 at a time
_OVERSAMPLING, _POWER_STEPS = 40, 2
_SINGULAR = 1e-4  # a component with less of its energy in view than this is not determined
_LEAST_RIDGE = 1e-4  # a basis that was stored in float16 is orthonormal only to about this


@dataclass(frozen=True, eq=False)
class Subspace:
    """A `mean` of any shape, orthonormal flat `basis` rows and their falling `variances`.

    `leftover` is the sum of the variances of all directions that the basis leaves out.
    """

    mean: NDArray
    basis: NDArray
    variances: NDArray
    leftover: float

    @classmethod
    def fit(cls, samples: NDArray, max_rank: int) -> "Subspace":
        """PCA by subspace iteration, in time linear in the number of samples.

        It is exact when `max_rank` nears the number of samples or of values.
        """
        flat = samples.reshape(len(samples), -1)
        mean = flat.mean(0, dtype=np.float64).astype(np.float32)
        starts = range(0, len(flat), _CHUNK)

        def chunk(start: int) -> NDArray:
            return flat[start : start + _CHUNK].astype(np.float32) - mean

        width = min(max_rank + _OVERSAMPLING, *flat.shape)
        span = np.random.default_rng(0).standard_normal((flat.shape[1], width), np.float32)
        for _ in range(1 if width == min(flat.shape) else 1 + _POWER_STEPS):
            if width == len(flat):
                span = np.vstack([chunk(start) for start in starts]).T
            else:
                span = sum((c.T @ (c @ span) for c in map(chunk, starts)), np.zeros_like(span))
            span = np.linalg.qr(span)[0]
        scatter, total = np.zeros((width, width)), 0.0
        for centred in map(chunk, starts):
            weights = (centred @ span).astype(np.float64)
            scatter += weights.T @ weights
            total += float(np.square(centred).sum(dtype=np.float64))
        energies, turn = np.linalg.eigh(scatter)
        rank = min(max_rank, int((energies > 1e-9 * total + 1e-12).sum()))
        energies, turn = energies[::-1][:rank], turn[:, ::-1][:, :rank]
        return cls(
            mean.reshape(samples.shape[1:]),
            turn.T.astype(np.float32) @ span.T,
            (energies / len(flat)).astype(np.float32),
            max(total - float(energies.sum()), 0.0) / len(flat),
        )

    @property
    def rank(self) -> int:
        return len(self.variances)

    @property
    def noise(self) -> float:
        """PPCA's noise variance: the mean of all left-out eigenvalues, zeros included."""
        return self.leftover / max(self.mean.size - self.rank, 1)

    @cached_property
    def value_variances(self) -> NDArray:
        """How much each value varies about the mean."""
        kept = np.einsum("k,ki,ki->i", self.variances, self.basis, self.basis)
        return kept.reshape(self.mean.shape) + self.leftover / self.mean.size

    def truncated(self, rank: int) -> "Subspace":
        leftover = self.leftover + float(self.variances[rank:].sum())
        return replace(
            self, basis=self.basis[:rank], variances=self.variances[:rank], leftover=leftover
        )

    def residual(self, rank: int) -> "Subspace":
        """The subspace of what the first `rank` components leave of each sample."""
        zero = np.zeros_like(self.mean)
        return replace(self, mean=zero, basis=self.basis[rank:], variances=self.variances[rank:])

    def rank_for(self, energy: float) -> int:
        """How many components keep that share of the variance, or all that there are."""
        wanted = energy * (self.variances.sum(dtype=np.float64) + self.leftover)
        kept = np.cumsum(self.variances, dtype=np.float64)
        return min(int(np.searchsorted(kept, wanted)) + 1, self.rank)

    def weights(self, values: NDArray) -> NDArray:
        return self.basis @ (values - self.mean).astype(np.float32).ravel()

    def synthesise(self, weights: NDArray) -> NDArray:
        return self.mean + (weights.astype(np.float32) @ self.basis).reshape(self.mean.shape)

    def draw(self, rng: np.random.Generator) -> NDArray:
        return self.synthesise(rng.standard_normal(self.rank) * np.sqrt(self.variances))

    def project(self, values: NDArray) -> NDArray:
        return self.synthesise(self.weights(values))

    def _unseen(self, hidden: NDArray) -> NDArray:
        return self.basis.compress(hidden.ravel(), axis=1)

    def _normal_equations(self, values: NDArray, hidden: NDArray) -> tuple[NDArray, NDArray]:
        """U_X' U_X and U_X' (x - mean), from the hidden rows alone, as the basis is orthonormal."""
        unseen = self._unseen(hidden).astype(np.float64)
        gram = np.eye(self.rank) - unseen @ unseen.T
        return gram, self.weights(np.where(hidden, self.mean, values)).astype(np.float64)

    def complete(self, values: NDArray, hidden: NDArray) -> NDArray:
        """Fill `hidden` by least squares on the visible values (Tu and Lien, eq. 9, as K x K).

        A combination of components that is all but out of view keeps its mean.
        """
        gram, moment = self._normal_equations(values, hidden)
        seen, turn = np.linalg.eigh(gram)
        turn, seen = turn[:, seen > _SINGULAR], seen[seen > _SINGULAR]
        return np.where(hidden, self.synthesise(turn @ (moment @ turn / seen)), values)

    def posterior(self, values: NDArray, hidden: NDArray) -> tuple[NDArray, NDArray]:
        """PPCA's belief about the weights: their mean, and their precision times `noise`."""
        gram, moment = self._normal_equations(values, hidden)
        ridge = self.noise / np.maximum(self.variances - self.noise, 1e-12)
        precision = gram + np.diag(np.maximum(ridge, _LEAST_RIDGE))
        return np.linalg.solve(precision, moment), precision

    def condition(self, values: NDArray, hidden: NDArray) -> NDArray:
        """Fill `hidden` with its exact PPCA conditional mean (Yun and Choi, eq. 16-21)."""
        return np.where(hidden, self.synthesise(self.posterior(values, hidden)[0]), values)

    def denoise(self, values: NDArray, noise: NDArray) -> NDArray:
        """The posterior mean of `values` that each have their own `noise` variance."""
        scaled = self.basis / np.sqrt(noise + self.noise).ravel()
        moment = self.basis @ ((values - self.mean) / (noise + self.noise)).ravel()
        precision = scaled @ scaled.T + np.diag(1 / self.variances)
        return self.synthesise(np.linalg.solve(precision, moment))
