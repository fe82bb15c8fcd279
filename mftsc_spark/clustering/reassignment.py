"""Move documents to the clusters that suit them best, a slice of the corpus at a time.

A document is always judged against its own cluster without itself, or it would never leave.
"""

from collections.abc import Callable
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import Floats, Labels, cluster_sums, flat_places, renumber, row_sums

SLICES = 4
SETTLED = 0.002  # the share of documents that may still be moving
BACKGROUND_POWER = 0.6  # flattens the corpus's term distribution, so that one rare term decides less
BACKGROUND_MASS = 0.03  # of an average cluster's, added to each, so that a tiny one cannot live on noise


class _Slice:
    """Some documents, with what every sweep needs of them."""

    def __init__(self, documents: csr_array, labels: Labels, count: int) -> None:
        self.documents, self.own = documents, labels
        self.rows = np.arange(len(labels))
        self.lengths = np.diff(documents.indptr)
        self.count = count

    @cached_property
    def masses(self) -> Floats:
        return row_sums(self.documents, self.documents.data)

    @cached_property
    def offsets(self) -> NDArray[np.intp]:
        return self.documents.indices * np.intp(self.count)


Gains = Callable[[_Slice, Floats], Floats]


def settle_by_cosine(directions: csr_array, labels: Labels, sweeps: int) -> Labels:
    """Raise the sum of the lengths of the clusters' summed vectors."""
    return _settle(directions, labels, sweeps, _cohesion_gains)


def settle_by_likelihood(masses: csr_array, labels: Labels, sweeps: int, inertia: float = 0) -> Labels:
    """Naive Bayes, leaving one out: a batch form of the sequential information bottleneck.

    A document moves only for a gain above `inertia`.
    """
    background = _background(masses)
    entry_background = cache(lambda part: background[part.documents.indices])

    def gains(part: _Slice, sums: Floats) -> Floats:
        totals, padding = _totals(sums)
        result = part.documents @ _log_probabilities(sums, background)
        others = (totals[part.own] - part.masses).clip(0) + padding
        entries = sums.take(part.offsets + np.repeat(part.own, part.lengths))
        entries -= part.documents.data
        np.maximum(entries, 0, out=entries)
        entries += entry_background(part) * np.repeat(others + padding, part.lengths)
        np.log(entries, out=entries)
        entries *= part.documents.data
        result[part.rows, part.own] = (
            row_sums(part.documents, entries) - part.masses * np.log(others) + inertia
        )
        return result

    return _settle(masses, labels, sweeps, gains)


def log_probabilities(masses: csr_array, labels: Labels, count: int | None = None) -> Floats:
    """(terms, clusters): the log of an even mix of each cluster's terms and the background."""
    return _log_probabilities(cluster_sums(masses, labels, count), _background(masses)) - np.float32(
        np.log(2)
    )


def _background(masses: csr_array) -> Floats:
    flattened = masses.sum(axis=0).clip(1e-6) ** BACKGROUND_POWER
    return (flattened / flattened.sum()).astype(np.float32)


def _totals(sums: Floats) -> tuple[Floats, float]:
    totals = np.ones(len(sums), np.float32) @ sums
    return totals, float(BACKGROUND_MASS * totals.mean()) + 1e-6


def _log_probabilities(sums: Floats, background: Floats) -> Floats:
    totals, padding = _totals(sums)
    table = np.maximum(sums, 0)
    table += background[:, None] * (totals + 2 * padding)
    table *= 1 / (totals + padding)
    return np.log(table, out=table)


def _cohesion_gains(part: _Slice, sums: Floats) -> Floats:
    squares, dots, rows, own = np.einsum("tc,tc->c", sums, sums), part.documents @ sums, part.rows, part.own
    gains = np.sqrt(squares + 1 + 2 * dots) - np.sqrt(squares)
    gains[rows, own] = np.sqrt(squares[own]) - np.sqrt(np.abs(squares[own] + 1 - 2 * dots[rows, own]))
    return gains


def _settle(matrix: csr_array, labels: Labels, sweeps: int, gains: Gains) -> Labels:
    """No cluster is emptied."""
    labels = renumber(labels)
    sums = cluster_sums(matrix, labels)
    count = sums.shape[1]
    slice_count = SLICES if sums.size < 4 * matrix.nnz else 2  # each slice costs a pass over `sums`
    cuts = np.unique(np.linspace(0, len(labels), slice_count + 1).astype(int))
    slices = [_Slice(matrix[start:end], labels[start:end], count) for start, end in pairwise(cuts)]
    for _ in range(sweeps):
        moves = 0
        for part in slices:
            own, best = part.own, gains(part, sums).argmax(axis=1)
            staying = np.bincount(labels, minlength=count) - np.bincount(own[best != own], minlength=count)
            rows = np.flatnonzero((best != own) & (staying[own] > 0))
            moving = part.documents[rows]
            np.subtract.at(sums.reshape(-1), flat_places(moving, own[rows], count), moving.data)
            np.add.at(sums.reshape(-1), flat_places(moving, best[rows], count), moving.data)
            own[rows] = best[rows]  # a view of `labels`
            moves += len(rows)
        if moves <= SETTLED * len(labels):
            break
    return labels
