"""The patch MRF against GCO, and the Ising cut against PyMaxflow.

Each side solves each problem once, in turn, and every problem has a new face and mask.
"""

import multiprocessing
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import maxflow
import numpy as np
from numpy.typing import NDArray

from benchmarks import gco_peer
from benchmarks.cases import read_rgb
from benchmarks.timing import Row, milliseconds, timed
from benchmarks.workload import Workload
from facemend.files.folders import find_photos
from facemend.fill.donors import Donors
from facemend.geometry import affine
from facemend.mrf import expansion, ising, message_passing, patch_graph, patches
from facemend.mrf.codebook import Codebook
from facemend.subspace.pca import Subspace
from training.validation import Case

SIDE, N_LABELS, PATCH_SIZE, N_BEST = 64, 1180, 3, 32  # the paper's crops, training set and patches
COMBINED = np.s_[13:26, 9:55], np.s_[27:41, 23:41], np.s_[43:56, 18:46]  # eyes, nose and mouth
GCO_SECONDS = 30  # GCO can hang or abort
ISING_SIZES = (64, 256, 1024)
# Eq. 12-13 in squared grey levels: hidden from 45 levels off the mean face, with edges as dear.
HIDDEN_COST = EDGE_WEIGHT = 45.0**2
EYE_CORNERS, EYE_PLACES = [36, 45], np.array([[0.22, 0.3], [0.78, 0.3]])


def _aligned(rgb: NDArray, points: NDArray, side: int) -> NDArray:
    matrix = affine.fit_similarity(points[EYE_CORNERS], side * EYE_PLACES)
    return affine.resample(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), matrix, (side, side), 0)


def _crops(folder: Path | None, n_tested: int) -> tuple[NDArray, NDArray]:
    """Grey faces to train and to test on: the folder's, or else the bundled donors."""
    if folder:
        train, test = (
            np.array([cv2.cvtColor(read_rgb(path), cv2.COLOR_RGB2GRAY) for path in paths])
            for paths in map(find_photos, (folder / "train", folder / "test"))
        )
        return train, np.random.default_rng(0).permutation(test)[:n_tested]
    donors = Donors.bundled()
    pictures = (donors.source(2 * index).picture for index in range(len(donors.files)))
    faces = np.array([_aligned(picture.rgb, picture.landmarks, SIDE) for picture in pictures])
    return faces[n_tested:], faces[:n_tested]


def _patch_problems(train: NDArray, test: NDArray) -> Iterator[tuple[NDArray, NDArray, Codebook]]:
    """Test faces under a shifted combined mask, first filled by PPCA as in the paper."""
    shifted = [np.roll(side, dx, 2) for dx in (0, 1, -1, 2) for side in (train, train[..., ::-1])]
    codebook = Codebook.of_images(np.concatenate(shifted)[:N_LABELS])
    subspace = Subspace.fit(train, len(train))
    subspace = subspace.truncated(subspace.rank_for(0.999))
    combined, rng = np.zeros((SIDE, SIDE), bool), np.random.default_rng(0)
    for part in COMBINED:
        combined[part] = True
    for face in test:
        hidden = np.roll(combined, rng.integers(-2, 3, 2), (0, 1))
        yield subspace.condition(np.float32(face), hidden), hidden, codebook


def patch_rows(work: Workload) -> Iterator[Row]:
    times, excess, sizes = [], [], {"patch_size": PATCH_SIZE, "n_best": N_BEST}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for problem in _patch_problems(*_crops(work.aligned, work.effort.n_problems)):
            solvers = "fast", "expansion"
            ours = [milliseconds(patches.fill, *problem, solver=name, **sizes) for name in solvers]
            # Our times include working out the node costs. GCO is handed them.
            graph = patch_graph.build(*problem, patch_size=PATCH_SIZE)
            seconds = pool.apply_async(gco_peer.time_expansion, [graph]).get(GCO_SECONDS)
            times.append([*ours, 1000 * seconds])
            fast = patch_graph.energy(graph, message_passing.solve(graph, N_BEST))
            excess.append(fast / patch_graph.energy(graph, expansion.solve(graph)) - 1)
    fast_ms, expansion_ms, gco_ms = zip(*times[1:])  # the first loads kernels
    energies = f"energy {np.mean(excess):+.1%} on expansion's, at worst {max(excess):+.1%}"
    yield Row.of(f"Patch MRF, fast solver ({energies})", "GCO", zip(fast_ms, gco_ms))
    yield Row.of("Patch MRF, alpha-expansion", "GCO", zip(expansion_ms, gco_ms))


def _ising_problems(cases: Sequence[Case], side: int) -> Iterator[NDArray]:
    """Yun and Choi's node costs for covered faces."""
    clean = [_aligned(case.clean, case.points, side) for case in cases]
    mean_face = np.mean(clean, axis=0, dtype=np.float32)
    for case in cases:
        yield HIDDEN_COST - (_aligned(case.covered, case.points, side) - mean_face) ** 2


def _pymaxflow_cut(unary: NDArray, weight: float) -> NDArray:
    graph = maxflow.Graph[float](unary.size, 2 * unary.size)
    nodes = graph.add_grid_nodes(unary.shape)
    forward = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]])
    graph.add_grid_edges(nodes, weight, forward, symmetric=True)
    graph.add_grid_tedges(nodes, unary, 0)
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def ising_rows(work: Workload) -> Iterator[Row]:
    """Both cuts must have the same energy."""
    cases = work.sets[-1].cases[: work.effort.n_problems]
    ising.cut(np.ones((2, 2), np.float32), EDGE_WEIGHT, EDGE_WEIGHT)  # loads the kernel
    for side in ISING_SIZES:
        times = []
        for unary in _ising_problems(cases, side):
            model = unary, EDGE_WEIGHT, EDGE_WEIGHT
            our_ms, ours = timed(ising.cut, *model)
            peer_ms, theirs = timed(_pymaxflow_cut, unary, EDGE_WEIGHT)
            np.testing.assert_allclose(*(ising.energy(cut, *model) for cut in (ours, theirs)), 1e-6)
            times.append([our_ms, peer_ms])
        yield Row.of(f"Ising cut, {side} x {side}", "PyMaxflow", times)
