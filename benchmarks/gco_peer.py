"""Alpha-expansion by GCO, with a compiled cost callback. Call it in a process of its own.

GCO refuses the paper's edge cost, which is no metric, so it gets that cost's square root. This
weakens the edges, which makes its problem easier than the one that we are timed on.
"""

import ctypes
import math
import time

import numba
import numpy as np
from gco import GCO, cgco

from facemend.mrf.patch_graph import NO_NODE, PatchGraph

_UNITS, _MAX_COST = 100, 9e6  # GCO's costs are integers, and it aborts on one of 10 million


def time_expansion(graph: PatchGraph) -> float:
    """Seconds to convergence from each node's cheapest label, for labels that are uint8 images."""
    images, neighbours, seams = graph.codes.T.copy(), graph.neighbours, graph.seams
    lengths, units = graph.lengths, min(_UNITS, _MAX_COST / float(graph.costs.max()))

    @numba.cfunc("int32(int32, int32, int32, int32)", error_model="numpy")
    def edge_cost(node, other, label, other_label):
        if label == other_label:
            return 0
        side = 0
        while neighbours[node, side] != other:
            side += 1
        total = 0
        for pixel in range(lengths[node, side]):
            at = seams[node, side, pixel]
            total += (np.int64(images[label, at]) - np.int64(images[other_label, at])) ** 2
        # Rounding up keeps the triangle inequality.
        return math.ceil(units * math.sqrt(total / lengths[node, side]))

    started = time.perf_counter()
    peer = GCO()
    peer.create_general_graph(*graph.costs.shape)
    peer.set_data_cost((units * graph.costs).astype(np.int32))
    nodes, axes = np.nonzero(neighbours[:, 1::2] != NO_NODE)
    peer.set_all_neighbors(nodes, neighbours[nodes, 2 * axes + 1], np.ones(len(nodes), np.int32))
    # The wrapper's own setter would route every call through Python.
    callback = ctypes.cast(edge_cost.address, cgco._SMOOTH_COST_FN)
    cgco._cgco.gcoSetSmoothCostFunction(peer.handle, callback)
    for node, label in enumerate(graph.costs.argmin(1)):
        peer.init_label_at_site(node, label)
    peer.expansion()
    peer.get_labels()
    seconds = time.perf_counter() - started
    peer.destroy_graph()
    return seconds
