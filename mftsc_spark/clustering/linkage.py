"""Merge clusters a pair at a time, by two rules with opposite habits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.features.points import Points, plus_products, squares
from mftsc_spark.matrices import Labels, cluster_sums, members, renumber

type Table = NDArray[np.float64]
type Cost = Callable[[Table, Table, Table], Table]
type Merges = list[tuple[int, int]]  # a tree over k clusters: pair i makes node k + i

LEAST_EXCESS = 1e-3  # for each document, so that a cluster no tighter than chance still has a length


@dataclass(frozen=True)
class Linkage:
    """Every merge down to one cluster, in order. The second of a pair joins the first."""

    pairs: list[tuple[int, int]]
    costs: Table

    def cut(self, count: int) -> Labels:
        """Where each of the clusters has gone when `count` are left."""
        into = np.arange(len(self.pairs) + 1)
        for kept, joined in reversed(self.pairs[: max(0, len(into) - count)]):
            into[joined] = into[kept]
        return renumber(into)


def tree_of(pairs: list[tuple[int, int]]) -> Merges:
    """From pairs of clusters in the order that they merge, of which the second joins the first."""
    nodes, merges = list(range(len(pairs) + 1)), []
    for kept, joined in pairs:
        merges.append((nodes[kept], nodes[joined]))
        nodes[kept] = len(nodes) + len(merges) - 1
    return merges


def branches(merges: Merges, count: int) -> Labels:
    """Each cluster's branch, when all but the last `count` - 1 merges are made."""
    k = len(merges) + 1
    top = np.arange(2 * k - count)
    for place in reversed(range(k - count)):
        top[list(merges[place])] = top[k + place]
    return renumber(top[:k])


@dataclass(frozen=True)
class Gram:
    """The Gram matrix of the clusters' summed vectors."""

    products: Table
    sizes: Table

    @classmethod
    def of(cls, points: Points, labels: Labels, count: int | None = None) -> "Gram":
        """As if each point had unit length."""
        sums, dense = cluster_sums(points.tfidf, labels, count), members(labels, count) @ points.embeddings
        square = 1 + squares(points.embeddings).max(initial=0)
        products = plus_products(sums.T @ sums, dense, dense) / square
        return cls(products.astype(float), np.bincount(labels, minlength=len(dense)).clip(1).astype(float))

    def by_cohesion(self) -> Linkage:
        """Lose the least length of summed vectors. It favours clusters of even size."""
        return _link(self.products, self.products.diagonal(), _lost_length, lambda joint, _: joint)

    def by_affinity(self) -> Linkage:
        """Average linkage on `affinities`. It lets one cluster be far larger than the rest."""
        return average_linkage(self.affinities() * np.outer(self.sizes, self.sizes), self.sizes)

    def group_count(self, fineness: float = 0) -> int:
        """How many groups the clusters form, if it takes this share of a usual best affinity to be one."""
        closest = (self.affinities() - 2 * np.eye(len(self.sizes))).max(axis=1)
        return 1 + int((-self.by_affinity().costs < fineness * np.median(closest).clip(0)).sum())

    def tightness(self) -> float:
        """How far the cosine of two documents of one cluster is above that of any two."""
        pairs, count = self.products - np.diag(self.sizes), self.sizes.sum()
        inside = (pairs.diagonal() / (self.sizes - 1).clip(1)).sum() / count
        return float(inside - pairs.sum() / max(count * (count - 1), 1))

    def affinities(self) -> Table:
        """Cosines once what every cluster shares is taken out: 0 is as alike as chance would have it."""
        products = self.products - np.diag(self.sizes)  # no document counts as its own neighbour
        degrees = products.sum(axis=1)
        excess = products - np.outer(degrees, degrees) / max(degrees.sum(), 1e-9)
        lengths = np.sqrt(np.maximum(excess.diagonal(), LEAST_EXCESS * self.sizes))
        return (excess / np.outer(lengths, lengths)).clip(-1, 1)


def average_linkage(products: Table, sizes: Table) -> Linkage:
    """Merge the pair with the highest summed product over the product of sizes; the cost is minus that."""
    return _link(
        products, sizes, lambda product, size, other: -product / (size * other), lambda _, both: both
    )


def _lost_length(product: Table, square: Table, other: Table) -> Table:
    return np.sqrt(square) + np.sqrt(other) - np.sqrt(np.abs(square + other + 2 * product))


def _link(products: Table, weights: Table, cost: Cost, merged: Callable[[float, float], float]) -> Linkage:
    """`merged` picks a new cluster's weight from its own product and its parts' summed weights."""
    products, weights, count = products.copy(), weights.copy(), len(weights)
    costs = cost(products, weights[:, None], weights[None, :])
    np.fill_diagonal(costs, np.inf)
    nearest, rows, gone = costs.argmin(axis=1), np.arange(count), np.zeros(count, bool)
    pairs, paid = [], []
    for _ in range(count - 1):
        kept = int(costs[rows, nearest].argmin())
        joined = int(nearest[kept])
        pairs.append((kept, joined))
        paid.append(costs[kept, joined])
        products[kept] += products[joined]
        products[:, kept] += products[:, joined]
        weights[kept] = merged(products[kept, kept], weights[kept] + weights[joined])
        gone[joined] = True
        row = np.where(gone | (rows == kept), np.inf, cost(products[kept], weights[kept], weights))
        costs[kept], costs[:, kept] = row, row
        costs[joined], costs[:, joined] = np.inf, np.inf
        stale = ~gone & ((nearest == kept) | (nearest == joined) | (row < costs[rows, nearest]))
        nearest[stale] = costs[stale].argmin(axis=1)
    return Linkage(pairs, np.array(paid))
