"""Move documents to the clusters that suit them best, a slice of the corpus at a time.

A document is always judged against its own cluster without itself, or it would never leave.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import Floats, Labels, cluster_sums, flat_places, renumber, row_sums

SLICES = 4  # the sums are brought up to date between them, or documents would swap places for ever
AT_REST = 0.002  # when no larger a share of the documents moves, another sweep is not worth its time
BACKGROUND_POWER = 0.6  # flattens the corpus's term distribution, so that one rare term decides less
BACKGROUND_MASS = 0.03  # of an average cluster's, added to each, so that a tiny one cannot live on noise


class _Slice:
    """Some documents, with what every sweep needs of them. `labels` is a view, and is changed in place."""

    def __init__(self, documents: csr_array, labels: Labels, count: int) -> None:
        self.documents, self.labels = documents, labels
        self.rows, self.lengths = np.arange(len(labels)), np.diff(documents.indptr)
        self.totals = row_sums(documents, documents.data)
        self.offsets = documents.indices * np.intp(count)


Gains = Callable[[_Slice, Floats], Floats]


def reassign_by_cosine(tfidf: csr_array, labels: Labels, sweeps: int) -> Labels:
    """Raise the sum of the lengths of the clusters' summed vectors."""
    return _reassign(tfidf, labels, sweeps, _cohesion_gains)


def reassign_by_likelihood(counts: csr_array, labels: Labels, sweeps: int, inertia: float = 0) -> Labels:
    """Naive Bayes, leaving one out: a batch form of the sequential information bottleneck.

    A document moves only for a gain above `inertia`.
    """
    background = _background(counts)

    def gains(part: _Slice, sums: Floats) -> Floats:
        totals, padding = _totals(sums)
        result = part.documents @ _log_probabilities(sums, background)
        others = (totals[part.labels] - part.totals).clip(0) + padding
        entries = sums.take(part.offsets + np.repeat(part.labels, part.lengths))
        entries -= part.documents.data
        np.maximum(entries, 0, out=entries)
        entries += background.take(part.documents.indices) * np.repeat(others + padding, part.lengths)
        np.log(entries, out=entries)
        entries *= part.documents.data
        result[part.rows, part.labels] = (
            row_sums(part.documents, entries) - part.totals * np.log(others) + inertia
        )
        return result

    return _reassign(counts, labels, sweeps, gains)


def log_probabilities(counts: csr_array, labels: Labels, count: int | None = None) -> Floats:
    """(terms, clusters): the log of an even mix of each cluster's terms and the background."""
    return _log_probabilities(cluster_sums(counts, labels, count), _background(counts)) - np.float32(
        np.log(2)
    )


def _background(counts: csr_array) -> Floats:
    flattened = counts.sum(axis=0).clip(1e-6) ** BACKGROUND_POWER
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
    squares, dots, rows, labels = (
        np.einsum("tc,tc->c", sums, sums),
        part.documents @ sums,
        part.rows,
        part.labels,
    )
    gains = np.sqrt(squares + 1 + 2 * dots) - np.sqrt(squares)
    gains[rows, labels] = np.sqrt(squares[labels]) - np.sqrt(
        np.abs(squares[labels] + 1 - 2 * dots[rows, labels])
    )
    return gains


def _reassign(matrix: csr_array, labels: Labels, sweeps: int, gains: Gains) -> Labels:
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
            now, best = part.labels, gains(part, sums).argmax(axis=1)
            staying = np.bincount(labels, minlength=count) - np.bincount(now[best != now], minlength=count)
            rows = np.flatnonzero((best != now) & (staying[now] > 0))
            moving = part.documents[rows]
            np.subtract.at(sums.reshape(-1), flat_places(moving, now[rows], count), moving.data)
            np.add.at(sums.reshape(-1), flat_places(moving, best[rows], count), moving.data)
            now[rows] = best[rows]
            moves += len(rows)
        if moves <= AT_REST * len(labels):
            break
    return labels
