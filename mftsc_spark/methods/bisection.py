"""Cosine bisecting k-means: a tree grown on a sample, then recentred on every document at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Merges, tree_of
from mftsc_spark.matrices import membership
from mftsc_spark.methods.set_vectors import norms
from mftsc_spark.settings.fit_settings import MethodSettings
from mftsc_spark.termsets.blocks import Blocks

_UNIT = 1 << 24  # the length of a unit vector in integers, whose sums do not depend on their order
_SAME_DIRECTION = 1 - 1e-9  # a cosine of 1, but for rounding


@dataclass(frozen=True)
class Tree:
    parents: NDArray[np.int64]  # (clusters - 1,)
    planes: NDArray[np.float32]  # (features, clusters - 1)

    def merges(self) -> Merges:
        """The bisections undone, last first."""
        return tree_of([(parent, child) for child, parent in enumerate(self.parents.tolist(), 1)][::-1])


def descend(vectors: csr_array, parents: NDArray[np.int64], planes: NDArray[np.float32]) -> NDArray[np.intp]:
    """Bisection i moves the documents of cluster parents[i] that lie above its plane to cluster i + 1."""
    above = np.ascontiguousarray((vectors.astype(np.float32) @ planes > 0).T)
    clusters = np.zeros(vectors.shape[0], np.intp)
    for bisection, parent in enumerate(parents):
        clusters[above[bisection] & (clusters == parent)] = bisection + 1
    return clusters


def _unit_columns(sums: NDArray) -> NDArray[np.float64]:
    """Each column at unit length."""
    lengths = np.linalg.norm(sums, axis=0)
    return sums / np.where(lengths > 0, lengths, 1)


@dataclass(frozen=True)
class _Bisection:
    """A cluster of the sample and its best division. Cohesion is the sum of cosines to the centroid."""

    rows: NDArray[np.intp]
    size: float
    cohesion: float
    gain: float
    plane: NDArray[np.float32]
    above: NDArray[np.bool_]


SPLIT_RULES: dict[str, Callable[[_Bisection], float]] = {
    "largest": lambda cluster: cluster.size,
    "loosest": lambda cluster: -cluster.cohesion / cluster.size,
    "error": lambda cluster: cluster.size - cluster.cohesion,
    "gain": lambda cluster: cluster.gain,
}


def grow(
    vectors: csr_array, weights: NDArray[np.float64], clusters: int, min_gain: float, settings: MethodSettings
) -> Tree:
    """Bisect one cluster at a time, until there are enough or none adds `min_gain` to the mean cosine."""
    bisect = partial(
        _bisect, vectors, weights, settings.split_trials, settings.split_iterations, np.random.default_rng(0)
    )
    least_gain = min_gain * weights.sum()
    leaves = {0: bisect(np.arange(len(weights)))}
    parents: list[int] = []
    planes = np.zeros((clusters - 1, vectors.shape[1]), np.float32)
    while len(leaves) < clusters:
        divisible = {number: leaf for number, leaf in leaves.items() if leaf and leaf.gain >= least_gain}
        if not divisible:
            break
        parent = max(divisible, key=lambda number: SPLIT_RULES[settings.split_rule](divisible[number]))
        chosen = divisible[parent]
        planes[len(parents)] = chosen.plane
        parents.append(parent)
        leaves[parent] = bisect(chosen.rows[~chosen.above])
        leaves[len(parents)] = bisect(chosen.rows[chosen.above])
    return Tree(np.array(parents, np.int64), planes[: len(parents)].T.copy())


def _bisect(
    vectors: csr_array,
    weights: NDArray[np.float64],
    trials: int,
    iterations: int,
    rng: np.random.Generator,
    rows: NDArray[np.intp],
) -> _Bisection | None:
    """Two-means from several pairs of documents, a column for each. None if all point the same way."""
    if len(rows) < 2:
        return None
    vectors, weights = vectors[rows], weights[rows]
    units = vectors.astype(np.float64)
    units.data /= np.repeat(norms(vectors), np.diff(units.indptr))
    total = units.T @ weights

    firsts = units[rng.choice(len(rows), trials, p=weights / weights.sum())].toarray().T
    chances = (units @ firsts < _SAME_DIRECTION) * weights[:, None]
    if not chances.any(axis=0).all():
        return None
    seconds = [rng.choice(len(rows), p=column / column.sum()) for column in chances.T]
    planes = units[seconds].toarray().T - firsts
    above = units @ planes > 0
    for _ in range(iterations):
        upper = units.T @ (above * weights[:, None])
        lower = total[:, None] - upper
        planes = _unit_columns(upper) - _unit_columns(lower)
        above, before = units @ planes > 0, above
        if np.array_equal(above, before):
            break

    cohesions = np.linalg.norm(upper, axis=0) + np.linalg.norm(lower, axis=0)
    plane = planes[:, cohesions.argmax()].astype(np.float32)
    moved = descend(vectors, np.zeros(1, np.int64), plane[:, None]) == 1
    if moved.all() or not moved.any():  # too close to tell apart in single precision
        return None
    cohesion = float(np.linalg.norm(total))
    return _Bisection(rows, weights.sum(), cohesion, max(cohesions.max() - cohesion, 0), plane, moved)


def recentre(vectors: Blocks[csr_array], tree: Tree, *, passes: int) -> tuple[Tree, NDArray[np.float32]]:
    """Each pass is a two-means step of every bisection. Also gives the (features, clusters) centroids."""
    sums = vectors.reduce(partial(_cluster_sums, tree), add)
    for _ in range(passes):
        moved = Tree(tree.parents, _planes(tree.parents, sums))
        new_sums = vectors.reduce(partial(_cluster_sums, moved), add)
        if (new_sums != sums).nnz == 0 or not new_sums.sum(axis=0).all():  # at rest, or a cluster emptied
            break
        tree, sums = moved, new_sums
    return tree, _unit_columns(sums.toarray()).astype(np.float32)


def _cluster_sums(tree: Tree, vectors: csr_array) -> csr_array:
    units = vectors.astype(np.int64)
    units.data = np.rint(units.data / np.repeat(norms(vectors), np.diff(units.indptr)) * _UNIT).astype(
        np.int64
    )
    clusters = membership(descend(vectors, tree.parents, tree.planes), len(tree.parents) + 1)
    return (clusters.T.tocsr() @ units).T.tocsr()


def _planes(parents: NDArray[np.int64], cluster_sums: csr_array) -> NDArray[np.float32]:
    sums = cluster_sums.toarray()
    planes = np.zeros((len(sums), len(parents)), np.float32)
    for child, parent in reversed(list(enumerate(parents, 1))):
        planes[:, child - 1] = _unit_columns(sums[:, child]) - _unit_columns(sums[:, parent])
        sums[:, parent] += sums[:, child]
    return planes
