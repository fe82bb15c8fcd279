"""MFTSC's merging of covers by overlap: the result of one pair at a time, in few passes.

A pass reduces the documents to a summary: for each combination of covering clusters, how many
documents have it. Every later overlap follows from that. Where the summary would pass its bound, a
round tells apart only the clusters with the highest overlaps, and merges until it needs another.
"""

import logging
from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.matrices import membership
from mftsc_spark.termsets.blocks import Blocks

log = logging.getLogger(__name__)

SUMMARY_ENTRIES = 24_000_000  # about 25 bytes each in the driver


def overlap(shared: NDArray, size: NDArray, other_size: NDArray, balance: float) -> NDArray[np.float64]:
    """The paper's equation 3, arranged so that equal covers give exactly 1."""
    smaller = np.minimum(size, other_size)
    geometric = np.sqrt(np.multiply(size, other_size, dtype=np.float64))
    return shared / np.maximum(smaller + (1 - balance) * (geometric - smaller), 1)


def merge_by_overlap(
    covers: Blocks[csr_array],
    *,
    balance: float,
    threshold: float,
    fewest: int,
    summary_entries: int = SUMMARY_ENTRIES,
) -> list[list[int]]:
    """Merge the pair that overlaps most, while it is above `threshold` and over `fewest` remain.

    `covers` is (documents, groups), 0/1. Clusters are lists of group numbers, in the order of their
    first; ties go to the pair that comes first. The driver holds a count for each pair of groups.
    """
    clusters = _Clusters(covers.reduce(lambda block: block.T @ block, add).toarray(), balance)
    width = clusters.count
    summary_entries = max(summary_entries, 8 * width)  # so that a single pair always fits
    summary = None
    while clusters.count > max(fewest, 1):
        first, second, highest = clusters.best_pair()
        if highest <= threshold:
            break
        while summary is None or not summary.tells_apart(first, second):
            watched = clusters.likeliest(first, second, width)
            kernel = partial(_summarise, clusters.owners, watched, summary_entries)
            parts = covers.reduce(kernel, partial(_combine, summary_entries))
            log.debug("Summary of %d clusters out of %d fits: %s", len(watched), clusters.count, bool(parts))
            if parts:
                summary = _Summary(vstack([part.counts for part in parts], format="csr"), watched)
                width = 2 * len(watched) if summary.counts.nnz < summary_entries // 4 else len(watched)
            else:
                width = max(2, len(watched) // 2)
        smaller, larger = sorted((first, second), key=lambda cluster: clusters.sizes[cluster])
        clusters.merge(first, second, larger, summary.absorb(larger, smaller, into=first))
    return [np.flatnonzero(clusters.owners == first).tolist() for first in np.unique(clusters.owners)]


class _Clusters:
    """The documents that each pair of clusters shares. A cluster has the number of its first group."""

    def __init__(self, shared: NDArray[np.int32], balance: float) -> None:
        self.count = len(shared)
        self.owners = np.arange(self.count)
        self.sizes = shared.diagonal().copy()
        self._shared = shared
        self._balance = balance
        # Never below a cluster's highest overlap, and made exact only when it comes to the top.
        self._bounds = np.array([self._overlaps(cluster).max() for cluster in range(self.count)])

    def _overlaps(self, cluster: int) -> NDArray[np.float64]:
        overlaps = overlap(self._shared[cluster], self.sizes[cluster], self.sizes, self._balance)
        overlaps[cluster] = 0
        return overlaps

    def best_pair(self) -> tuple[int, int, float]:
        while True:
            first = int(self._bounds.argmax())
            overlaps = self._overlaps(first)
            second = int(overlaps.argmax())
            if overlaps[second] == self._bounds[first]:
                return first, second, overlaps[second]
            self._bounds[first] = overlaps[second]

    def likeliest(self, first: int, second: int, count: int) -> NDArray[np.intp]:
        """The pair to merge now, and the clusters most likely to merge soon after."""
        urgency = self._bounds.copy()
        urgency[[first, second]] = np.inf
        return np.argsort(-urgency, kind="stable")[: min(count, self.count)]

    def merge(self, first: int, second: int, larger: int, gained: NDArray[np.int64]) -> None:
        """`gained` counts, by group, the documents that the smaller cover adds to the larger."""
        added = np.bincount(self.owners, gained, len(gained)).astype(np.int32)
        shared = self._shared[larger] + added
        self.sizes[first] = self.sizes[larger] + added[first + second - larger]
        self._shared[first] = self._shared[:, first] = shared
        self._shared[second] = self._shared[:, second] = 0
        self.owners[self.owners == second] = first
        self.count -= 1
        overlaps = self._overlaps(first)
        np.maximum(self._bounds, overlaps, out=self._bounds, where=self._bounds >= 0)
        self._bounds[first], self._bounds[second] = overlaps.max(), -1


class _Summary:
    """(combinations, clusters) document counts. A watched cluster covers all of a row or none of it."""

    def __init__(self, counts: csr_array, watched: NDArray[np.intp]) -> None:
        self.counts = counts
        places = csr_array(
            (np.arange(counts.nnz, dtype=np.int32), counts.indices, counts.indptr), counts.shape
        )
        by_cluster = places.tocsc()
        spans = {int(cluster): slice(*by_cluster.indptr[cluster : cluster + 2]) for cluster in watched}
        self._rows = {cluster: by_cluster.indices[span] for cluster, span in spans.items()}
        self._places = {cluster: by_cluster.data[span] for cluster, span in spans.items()}

    def tells_apart(self, first: int, second: int) -> bool:
        return first in self._rows and second in self._rows

    def absorb(self, larger: int, smaller: int, *, into: int) -> NDArray[np.int64]:
        """Join two covers, and return the column sums of the rows that only the smaller covered."""
        rows, places = self._rows.pop(smaller), self._places.pop(smaller)
        is_covered = np.zeros(self.counts.shape[0], bool)
        is_covered[self._rows[larger]] = True
        new = ~is_covered[rows]
        self.counts.data[places[~new]] = 0  # a row counts once for the joined cluster
        self._rows[into] = np.concatenate([self._rows.pop(larger), rows[new]])
        self._places[into] = np.concatenate([self._places.pop(larger), places[new]])
        return self.counts[rows[new]].sum(axis=0)


@dataclass(frozen=True)
class _Part:
    """Rows of a summary, each with a 128-bit hash of the watched clusters that cover it."""

    keys: NDArray[np.void]
    counts: csr_array

    def distinct(self) -> "_Part":
        keys, rows = np.unique(self.keys, return_inverse=True)
        return _Part(keys, membership(rows, len(keys)).T.tocsr() @ self.counts)


def _summarise(
    owners: NDArray[np.intp], watched: NDArray[np.intp], bound: int, block: csr_array
) -> list[_Part]:
    covered = (block @ membership(owners, len(owners))).sign()
    codes = np.zeros((len(owners), 2), np.uint64)
    codes[watched] = np.random.default_rng(0).integers(1, 1 << 63, (len(watched), 2))
    keys = covered.astype(np.uint64) @ codes
    wanted = np.flatnonzero(keys.any(axis=1))
    part = _Part(keys[wanted].view("V16").ravel(), covered[wanted]).distinct()
    return [part] if part.counts.nnz <= bound else []


def _combine(bound: int, some: list[_Part], others: list[_Part]) -> list[_Part]:
    """No parts means that the summary is too large. Rows are pooled only when room runs out."""
    if not some or not others:
        return []
    parts = some + others
    if sum(part.counts.nnz for part in parts) <= bound:
        return parts
    keys = np.concatenate([part.keys for part in parts])
    pooled = _Part(keys, vstack([part.counts for part in parts], format="csr")).distinct()
    return [pooled] if pooled.counts.nnz <= bound // 2 else []
