"""Move documents to the clusters that suit them best, a slice of the corpus at a time.

A document is always judged against its own cluster without itself, or it would never leave.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from mftsc_spark.clustering.smoothing import Smoothing, background_of, pulls_of
from mftsc_spark.features.points import Points, directions, plus_products, squares
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import (
    Floats,
    Labels,
    cluster_sums,
    flat_places,
    label_count,
    members,
    renumber,
    row_sums,
)

SLICES = 4  # the sums are brought up to date between them, or documents would swap places for ever
AT_REST = 0.005  # when no larger a share of the documents moves, another sweep is not worth its time


class _Slice:
    """Some documents, with what every sweep needs of them. `labels` is a view, and is changed in place."""

    def __init__(self, documents: csr_array, embeddings: Floats, labels: Labels, count: int) -> None:
        self.documents, self.embeddings, self.labels = documents, embeddings, labels
        self.rows, self.lengths = np.arange(len(labels)), np.diff(documents.indptr)
        self.totals = row_sums(documents, documents.data)
        self.offsets = documents.indices * np.intp(count)


type Gains = Callable[[_Slice, Floats, Floats], Floats]  # from the clusters' summed terms and embeddings


def reassign_by_cosine(points: Points, labels: Labels, sweeps: int) -> Labels:
    """Raise the sum of the lengths of the clusters' summed vectors."""
    return _reassign(points.tfidf, points.embeddings, labels, sweeps, _cohesion_gains)


def reassign_by_likelihood(
    vectors: Vectors,
    labels: Labels,
    sweeps: int,
    *,
    inertia: float = 0,
    prior: float = 0,
    temperature: float = 0,
    past: tuple[csr_array, Floats] | None = None,
) -> Labels:
    """Naive Bayes, leaving one out: a batch form of the sequential information bottleneck.

    A document moves only for a gain above `inertia` for each of its words. Above a `temperature` of 0 its
    cluster is drawn by lot, as in Gibbs sampling. The first clusters may have `past` counts and embeddings.
    """
    counts = vectors.weighted_counts
    background = background_of(counts if past is None else vstack([counts, past[0]], "csr"))
    random = np.random.default_rng(0)

    def gains(part: _Slice, sums: Floats, dense: Floats) -> Floats:
        smoothing, pulls = Smoothing.of(background, sums, prior), pulls_of(part.embeddings, part.totals)
        result = plus_products(part.documents @ smoothing.table(sums), pulls, directions(dense))
        own = np.einsum("nd,nd->n", pulls, directions(dense[part.labels] - part.embeddings))
        result[part.rows, part.labels] = _left_out(part, sums, smoothing) + own + inertia * part.totals
        if temperature:  # Gumbel noise
            result -= temperature * np.log(random.standard_exponential(result.shape, np.float32) + 1e-20)
        return result

    return _reassign(counts, vectors.embeddings, labels, sweeps, gains, past)


def information(vectors: Vectors, labels: Labels) -> float:
    """What a document's cluster tells of each of its words, in nats, leaving the document out."""
    counts = vectors.weighted_counts
    background = background_of(counts)

    def likelihood(labels: Labels) -> float:
        sums = cluster_sums(counts, labels)
        documents = _Slice(counts, vectors.embeddings, labels, sums.shape[1])
        return float(_left_out(documents, sums, Smoothing.of(background, sums)).sum())

    return float((likelihood(labels) - likelihood(np.zeros_like(labels))) / counts.data.sum())


def _left_out(part: _Slice, sums: Floats, smoothing: Smoothing) -> Floats:
    """Each document's log-likelihood under the rest of its own cluster."""
    documents, totals = part.documents, (smoothing.totals[part.labels] - part.totals).clip(0)
    others = sums.take(part.offsets + np.repeat(part.labels, part.lengths)) - documents.data
    lifts = smoothing.lifts(others, documents.indices, np.repeat(totals, part.lengths))
    return row_sums(documents, lifts * documents.data) + part.totals * smoothing.offsets(totals)


def _cohesion_gains(part: _Slice, sums: Floats, dense: Floats) -> Floats:
    before, own = np.einsum("tc,tc->c", sums, sums) + squares(dense), 1 + squares(part.embeddings)
    dots, rows, labels = plus_products(part.documents @ sums, part.embeddings, dense), part.rows, part.labels
    gains = np.sqrt(np.abs(before + own[:, None] + 2 * dots)) - np.sqrt(before)
    gains[rows, labels] = np.sqrt(before[labels]) - np.sqrt(
        np.abs(before[labels] + own - 2 * dots[rows, labels])
    )
    return gains


def _reassign(
    matrix: csr_array,
    embeddings: Floats,
    labels: Labels,
    sweeps: int,
    gains: Gains,
    past: tuple[csr_array, Floats] | None = None,
) -> Labels:
    """No cluster is emptied."""
    past_terms, past_embeddings = past or (matrix[:0], embeddings[:0])
    old = len(past_embeddings)
    labels = renumber(np.r_[:old, labels])[old:]
    count = max(label_count(labels), old)
    sums, dense = cluster_sums(matrix, labels, count), members(labels, count) @ embeddings
    sums[:, :old] += past_terms.T.toarray()
    dense[:old] += past_embeddings
    has_past = np.arange(count) < old
    slice_count = SLICES if sums.size < 4 * matrix.nnz else 2  # each slice costs a pass over `sums`
    cuts = np.unique(np.linspace(0, len(labels), slice_count + 1).astype(int))
    slices = [_Slice(matrix[a:b], embeddings[a:b], labels[a:b], count) for a, b in pairwise(cuts)]
    for _ in range(sweeps):
        moves = 0
        for part in slices:
            now, best = part.labels, gains(part, sums, dense).argmax(axis=1)
            staying = np.bincount(labels, minlength=count) - np.bincount(now[best != now], minlength=count)
            rows = np.flatnonzero((best != now) & ((staying > 0) | has_past)[now])
            moving = part.documents[rows]
            np.subtract.at(sums.reshape(-1), flat_places(moving, now[rows], count), moving.data)
            np.add.at(sums.reshape(-1), flat_places(moving, best[rows], count), moving.data)
            np.subtract.at(dense, now[rows], part.embeddings[rows])
            np.add.at(dense, best[rows], part.embeddings[rows])
            now[rows] = best[rows]
            moves += len(rows)
        if moves <= AT_REST * len(labels):
            break
    return labels
