"""Maximum flow and minimum cut by two search trees (Boykov and Kolmogorov, PAMI 2004)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel

SOURCE, FREE, SINK = 1, 0, -1

# What a node has in place of a parent, above any node's index.
_TERMINAL, _ORPHAN = np.uint32(2**32 - 1), np.uint32(2**32 - 2)
_UNREACHED = np.uint32(2**31)


class Network(NamedTuple):
    """A flow network in compressed rows, with room for the search. `saturate` works in place.

    Node `i` owns arcs `first[i]` up to `first[i + 1]`. Arc `a` leads to node `head[a]`, has
    `capacity[a]` left, and `sister[a]` is the arc back. `excess` is each node's capacity from the
    source minus its capacity to the sink.
    """

    first: NDArray[np.uint32]
    head: NDArray[np.uint32]
    sister: NDArray[np.uint32]
    capacity: NDArray[np.float32]
    excess: NDArray[np.float32]
    tree: NDArray[np.int8]
    scratch: NDArray[np.uint32]

    @classmethod
    def empty(cls, n_nodes: int, n_arcs: int) -> "Network":
        return cls(
            np.zeros(n_nodes + 1, np.uint32),
            np.empty(n_arcs, np.uint32),
            np.empty(n_arcs, np.uint32),
            np.empty(n_arcs, np.float32),
            np.empty(n_nodes, np.float32),
            np.empty(n_nodes, np.int8),
            np.empty((7, n_nodes + 1), np.uint32),
        )


@kernel
def saturate(network: Network, n_nodes: int) -> float:
    """Push a maximum flow through the first `n_nodes` nodes, and return its value.

    Afterwards `network.tree == SOURCE` is the smallest source side of any minimum cut.
    """
    first, head, sister, capacity, excess, tree, scratch = network
    # `link` is the arc that carries flow between a node and its parent. `depth` is a node's
    # distance from its terminal, as last checked at time `stamp`.
    parent, link, depth, stamp = scratch[0], scratch[1], scratch[2], scratch[3]
    is_active, active, orphans = scratch[4], scratch[5], scratch[6]
    flow = 0.0

    # Paths of one arc need no search, and on images they carry much of the flow.
    for node in range(n_nodes):
        if excess[node] > 0:
            for arc in range(first[node], first[node + 1]):
                other = head[arc]
                pushed = min(excess[node], -excess[other], capacity[arc])
                if pushed > 0:
                    excess[node] -= pushed
                    excess[other] += pushed
                    capacity[arc] -= pushed
                    capacity[sister[arc]] += pushed
                    flow += pushed

    # Both queues are rings, each with a place to read and a place to write.
    active_read = active_write = orphan_read = orphan_write = time = 0
    for node in range(n_nodes):
        tree[node] = SOURCE if excess[node] > 0 else SINK if excess[node] < 0 else FREE
        parent[node], depth[node], stamp[node] = _TERMINAL, 1, 0
        is_active[node] = tree[node] != FREE
        active[active_write] = node
        active_write += tree[node] != FREE

    while active_read != active_write:
        # Grow a tree from its oldest active node, until it meets the other.
        tip = active[active_read]
        side = tree[tip]
        bridge = _TERMINAL
        if side != FREE:
            for arc in range(first[tip], first[tip + 1]):
                other = head[arc]
                along = np.uint32(arc) if side == SOURCE else sister[arc]
                if capacity[along] <= 0:
                    continue
                if tree[other] == -side:
                    bridge = along
                    break
                if tree[other] == FREE:
                    tree[other], parent[other], link[other] = side, tip, along
                    stamp[other], depth[other] = stamp[tip], depth[tip] + 1
                    if not is_active[other]:
                        is_active[other], active[active_write] = True, other
                        active_write = active_write + 1 if active_write < n_nodes else 0
        if bridge == _TERMINAL:
            is_active[tip] = False
            active_read = active_read + 1 if active_read < n_nodes else 0
            continue

        # Augment along the path through the bridge. Saturated links leave orphans.
        pushed = capacity[bridge]
        for end in range(2):
            walker = head[bridge] if end else head[sister[bridge]]
            while parent[walker] != _TERMINAL:
                pushed = min(pushed, capacity[link[walker]])
                walker = parent[walker]
            pushed = min(pushed, abs(excess[walker]))
        capacity[bridge] -= pushed
        capacity[sister[bridge]] += pushed
        flow += pushed
        for end in range(2):
            walker = head[bridge] if end else head[sister[bridge]]
            while walker != _TERMINAL:
                above = parent[walker]
                if above == _TERMINAL:
                    excess[walker] += pushed if end else -pushed
                    left = excess[walker]
                else:
                    capacity[link[walker]] -= pushed
                    capacity[sister[link[walker]]] += pushed
                    left = capacity[link[walker]]
                if left == 0:
                    # At the front of the queue, so that those nearest the root are placed first.
                    orphan_read = orphan_read - 1 if orphan_read else n_nodes
                    parent[walker], orphans[orphan_read] = _ORPHAN, walker
                walker = above

        # Give each orphan the parent nearest its terminal, or else free it.
        time += 1
        while orphan_read != orphan_write:
            orphan = orphans[orphan_read]
            orphan_read = orphan_read + 1 if orphan_read < n_nodes else 0
            side = tree[orphan]
            nearest = np.int64(_UNREACHED)
            for arc in range(first[orphan], first[orphan + 1]):
                other = head[arc]
                along = sister[arc] if side == SOURCE else np.uint32(arc)
                if tree[other] != side or capacity[along] <= 0:
                    continue
                walker, distance = other, np.int64(0)
                while stamp[walker] != time and parent[walker] < _ORPHAN:
                    walker = parent[walker]
                    distance += 1
                if parent[walker] == _ORPHAN:
                    continue
                distance += depth[walker]
                if distance < nearest:
                    nearest, link[orphan] = distance, along
                while other != walker:
                    stamp[other], depth[other] = time, distance
                    other = parent[other]
                    distance -= 1
            if nearest != _UNREACHED:
                parent[orphan] = head[sister[link[orphan]] if side == SOURCE else link[orphan]]
                stamp[orphan], depth[orphan] = time, nearest + 1
                continue
            tree[orphan] = FREE
            for arc in range(first[orphan], first[orphan + 1]):
                other = head[arc]
                if tree[other] != side:
                    continue
                along = sister[arc] if side == SOURCE else np.uint32(arc)
                if capacity[along] > 0 and not is_active[other]:
                    is_active[other], active[active_write] = True, other
                    active_write = active_write + 1 if active_write < n_nodes else 0
                if parent[other] == orphan:
                    parent[other], orphans[orphan_write] = _ORPHAN, other
                    orphan_write = orphan_write + 1 if orphan_write < n_nodes else 0
    return flow
