"""The search tree, a batch of nodes at a time. It sees supports, never documents.

A node is a frequent set (its head) with every item that can join it and leave it frequent. Those that earlier
branches have dealt with are excluded; the rest are its tail, rarest first. As in Bron and Kerbosch's clique
search, a head with neither is maximal, so subtrees are independent and nothing is filtered afterwards.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.termsets.direct.ragged import Ints, Ragged, ranges


@dataclass(frozen=True)
class Nodes:
    """An item is a term within one root's documents. Nodes stay in the order of their roots."""

    path: Ragged  # the head's items, less those that the others imply
    items: Ragged  # the excluded, then the tail
    tails: Ints  # how many items are the tail

    def __len__(self) -> int:
        return len(self.tails)

    def __getitem__(self, rows: Ints | slice) -> "Nodes":
        return Nodes(self.path[rows], self.items[rows], self.tails[rows])


@dataclass(frozen=True)
class Branches:
    """The ways on from a batch of nodes: each adds one tail item, and tries the node's others with it."""

    node: Ints
    position: Ints  # of the item added, in `nodes.items.values`
    excluded: Ints  # it tries this many items at the start of its node's
    later: Ints  # and this many after itself

    @classmethod
    def of(cls, nodes: Nodes, widths: Ints) -> "Branches":
        """The first `widths` tail items of each node."""
        node = np.repeat(np.arange(len(nodes)), widths)
        position = ranges(nodes.items.ends - nodes.tails, widths)
        return cls(
            node, position, (nodes.items.sizes - nodes.tails)[node], nodes.items.ends[node] - position - 1
        )

    @property
    def candidates(self) -> Ints:
        return self.later + 1 + self.excluded


@dataclass(frozen=True)
class Children:
    """What new heads turn out to be, given their frequent extensions."""

    maximal: Ints  # the heads that are maximal once they take their implied items
    growing: Ints  # the heads that become nodes
    implied: Ragged  # for every head: the later items that all its documents hold
    items: Ragged  # for the growing
    tails: Ints

    @classmethod
    def of(
        cls, supports: Ints, *, head: Ints, item: Ints, support: Ints, later: NDArray[np.bool_], rank: Ints
    ) -> "Children":
        """One entry for each extension. Later ones come in the order of their heads; tails sort by `rank`."""
        heads = len(supports)
        perfect = support == supports[head]
        implied = np.flatnonzero(perfect & later)
        implied_sizes = np.bincount(head[implied], minlength=heads)
        sizes = np.bincount(head, minlength=heads) - implied_sizes
        tails = np.bincount(head[later], minlength=heads) - implied_sizes
        grows = tails > 0
        grows[head[perfect & ~later]] = False  # an excluded item would extend every set below
        kept = np.flatnonzero(grows[head] & ~perfect)
        order = head[kept] * (rank.max(initial=0) + 1) + rank[kept] * later[kept]
        growing = np.flatnonzero(grows)
        items = Ragged(item[kept[np.argsort(order, kind="stable")]], sizes[growing])
        return cls(
            np.flatnonzero(sizes == 0), growing, Ragged(item[implied], implied_sizes), items, tails[growing]
        )


def candidates_of(nodes: Nodes, widths: Ints) -> Ints:
    """For each node, the candidates of its first `widths` branches."""
    return widths * nodes.items.sizes - widths * (widths - 1) // 2


def look_ahead(nodes: Nodes, suffix_supports: Ints, threshold: int) -> tuple[Nodes, Ragged, Ints]:
    """Skip the subsets of each tail's longest frequent suffix.

    Only the suffix's first item needs a branch. A tail that is frequent whole moves into the head, but for
    one item. Returns the nodes, the items moved, and how many branches each node needs.
    """
    suffixes = np.add.reduceat(
        suffix_supports >= threshold, np.cumsum(nodes.tails) - nodes.tails, dtype=np.int64
    )
    sizes = np.where(suffixes == nodes.tails, nodes.tails - 1, 0)
    positions = ranges(nodes.items.ends - nodes.tails, sizes)
    moved = Ragged(nodes.items.values[positions], sizes)
    items = Ragged(np.delete(nodes.items.values, positions), nodes.items.sizes - sizes)
    return Nodes(nodes.path + moved, items, nodes.tails - sizes), moved, nodes.tails - suffixes + 1


def children_of(nodes: Nodes, branches: Branches, counts: Ints, threshold: int) -> tuple[Children, Ints]:
    """Turn the support of every candidate into the branches' fates and supports."""
    candidates = branches.candidates
    firsts = np.cumsum(candidates) - candidates
    frequent = counts >= threshold
    frequent[firsts] = False
    hits = np.flatnonzero(frequent)
    head = np.repeat(np.arange(len(firsts)), np.add.reduceat(frequent, firsts, dtype=np.int64))
    step = hits - firsts[head]
    beyond = step - 1 - branches.later[head]
    later = beyond < 0
    position = np.where(
        later, branches.position[head] + step, nodes.items.starts[branches.node][head] + beyond
    )
    support = counts[hits].astype(np.int64)

    # Two tail items are tried once: the first is then excluded in the second's branch, if it has one.
    branch_at = np.full(len(nodes.items.values), -1)
    branch_at[branches.position] = np.arange(len(firsts))
    second = branch_at[position]
    mirrored = np.flatnonzero(second >= 0)
    support = np.concatenate([support, support[mirrored]])
    supports = counts[firsts].astype(np.int64)
    children = Children.of(
        supports,
        head=np.concatenate([head, second[mirrored]]),
        item=nodes.items.values[np.concatenate([position, branches.position[head[mirrored]]])],
        support=support,
        later=np.concatenate([later, np.zeros(len(mirrored), bool)]),
        rank=support,
    )
    return children, supports
