"""The patch MRF against GCO and the Ising cut against PyMaxflow: `python -m benchmarks.mrf DATA`.

Each side solves each problem once, in turn, and every problem has a new face and mask.
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import maxflow
import numpy as np
from numpy.typing import NDArray

from benchmarks import gco_peer
from facemend.files.landmarks import read_landmarks
from facemend.geometry import affine
from facemend.mrf import expansion, ising, message_passing, patch_graph, patches
from facemend.mrf.codebook import Codebook
from facemend.subspace.pca import Subspace

Row = tuple[str, str, float, float]

N_LABELS, PATCH_SIZE, N_BEST = 1180, 3, 32  # the paper's training set and patches
N_FILLS = 12
GCO_SECONDS = 30  # GCO can hang or abort
ISING_SIZES = (64, 256, 1024)
# Eq. 12-13 in squared grey levels: hidden from 45 levels off the mean face, with edges as dear.
HIDDEN_COST = EDGE_WEIGHT = 45.0**2
EYE_CORNERS = [36, 45]


def run(data: Path) -> list[Row]:
    """Rows of work, peer, our median milliseconds and the peer's."""
    return [*_patch_rows(data / "lab" / "orl64"), *_ising_rows(data / "eval" / "pasted")]


def _timed(function: Callable, *arguments: object, **options: object) -> tuple[float, NDArray]:
    started = time.perf_counter()
    result = function(*arguments, **options)
    return 1000 * (time.perf_counter() - started), result


def _read_grey(paths: list[Path]) -> list[NDArray]:
    if not paths:
        raise FileNotFoundError("DATA must hold lab/orl64 and eval/pasted")
    return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]


def _patch_problems(folder: Path) -> Iterator[tuple[NDArray, NDArray, Codebook]]:
    """Test faces under a shifted combined mask, first filled by PPCA as in the paper."""
    faces = np.array(_read_grey(sorted(folder.glob("train/*.png"))))
    shifted = [np.roll(side, dx, 2) for dx in (0, 1, -1) for side in (faces, faces[..., ::-1])]
    codebook = Codebook.of_images(np.concatenate(shifted)[:N_LABELS])
    subspace = Subspace.fit(faces, len(faces))
    subspace = subspace.truncated(subspace.rank_for(0.999))
    combined = _read_grey([folder / "masks" / "combined.png"])[0] > 0
    rng = np.random.default_rng(0)
    for face in rng.permutation(_read_grey(sorted(folder.glob("test/*.png"))))[:N_FILLS]:
        hidden = np.roll(combined, rng.integers(-2, 3, 2), (0, 1))
        yield subspace.condition(np.float32(face), hidden), hidden, codebook


def _patch_rows(folder: Path) -> list[Row]:
    times, excess = [], []
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for problem in _patch_problems(folder):
            ours = [
                _timed(patches.fill, *problem, patch_size=PATCH_SIZE, solver=name, n_best=N_BEST)[0]
                for name in ("fast", "expansion")
            ]
            # Our times include working out the node costs. GCO is handed them.
            graph = patch_graph.build(*problem, patch_size=PATCH_SIZE)
            seconds = pool.apply_async(gco_peer.time_expansion, [graph]).get(GCO_SECONDS)
            times.append([*ours, 1000 * seconds])
            fast = patch_graph.energy(graph, message_passing.solve(graph, N_BEST))
            excess.append(fast / patch_graph.energy(graph, expansion.solve(graph)) - 1)
    fast_ms, expansion_ms, gco_ms = np.median(times[1:], 0).tolist()  # the first loads kernels
    energies = f"energy {np.mean(excess):+.1%} on expansion's, at worst {max(excess):+.1%}"
    return [
        (f"Patch MRF, fast solver ({energies})", "GCO", fast_ms, gco_ms),
        ("Patch MRF, alpha-expansion", "GCO", expansion_ms, gco_ms),
    ]


def _ising_problems(folder: Path, size: int) -> Iterator[NDArray]:
    """Yun and Choi's node costs for large faces under pasted occluders, aligned by their eyes."""

    def aligned(image: NDArray, photo: Path) -> NDArray:
        corners = read_landmarks(photo.with_suffix(".pts"))[EYE_CORNERS]
        matrix = affine.fit_similarity(corners, size * np.array([[0.22, 0.3], [0.78, 0.3]]))
        return affine.resample(image, matrix, (size, size), 0).astype(np.float32)

    photos = sorted([*folder.glob("large*.jpg"), *folder.glob("studio*.jpg")])
    faces = {photo: aligned(image, photo) for photo, image in zip(photos, _read_grey(photos))}
    mean_face = sum(faces.values()) / len(faces)
    for path in sorted(folder.glob("large*.png")):
        photo = path.with_suffix("").with_suffix(".jpg")
        layer = aligned(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), photo)
        cover, alpha = cv2.cvtColor(layer, cv2.COLOR_BGRA2GRAY), layer[..., 3] / 255
        yield HIDDEN_COST - (faces[photo] * (1 - alpha) + cover * alpha - mean_face) ** 2


def _pymaxflow_cut(unary: NDArray, weight: float) -> NDArray:
    graph = maxflow.Graph[float](unary.size, 2 * unary.size)
    nodes = graph.add_grid_nodes(unary.shape)
    forward = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]])
    graph.add_grid_edges(nodes, weight, forward, symmetric=True)
    graph.add_grid_tedges(nodes, unary, 0)
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def _ising_rows(folder: Path) -> Iterator[Row]:
    for size in ISING_SIZES:
        times = []
        for unary in _ising_problems(folder, size):
            model = unary, EDGE_WEIGHT, EDGE_WEIGHT
            our_ms, ours = _timed(ising.cut, *model)
            peer_ms, theirs = _timed(_pymaxflow_cut, unary, EDGE_WEIGHT)
            np.testing.assert_allclose(*(ising.energy(cut, *model) for cut in (ours, theirs)), 1e-6)
            times.append([our_ms, peer_ms])
        yield f"Ising cut, {size} x {size}", "PyMaxflow", *np.median(times[1:], 0).tolist()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds lab/orl64 and eval/pasted")
    for work, peer, our_ms, peer_ms in run(parser.parse_args().data):
        print(f"{work}: {our_ms:.2f} ms, {peer} {peer_ms:.2f} ms, {peer_ms / our_ms:.1f}x")
