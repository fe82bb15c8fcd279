"""One quick fit: fine clusters, found on a subsample of the documents and extended to the rest."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.clustering.reassignment import reassign_by_cosine, reassign_by_likelihood
from mftsc_spark.clustering.smoothing import Smoothing, background_of, pulls_of
from mftsc_spark.features.points import Points, directions, plus_products
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import (
    Labels,
    cluster_sums,
    document_frequencies,
    label_count,
    members,
    renumber,
)

MOST_FINE = 300  # clusters; a sweep's time grows with them, so more are made only when k needs them
MOST_SUMS = 16_000_000  # terms times clusters, in a subsample: its sums are dense
ENTRIES = 500_000  # (document, term) pairs in a subsample, which bounds a fit's time
DOCUMENTS_PER_CLUSTER = 30  # but a subsample never has fewer, or its clusters would be noise
CENTROID_TERMS = 60  # a seed's weaker terms are mostly common ones, and would only slow the product
COSINE_SWEEPS, LIKELIHOOD_SWEEPS = 2, 6  # most moves come in the first; the polish makes the rest
THREADS = 2  # fits side by side; each holds a subsample and its cluster sums


class Subsample:
    """Random documents, enough for `count` clusters, over the terms that they have most in common."""

    def __init__(self, vectors: Vectors, count: int, random: np.random.Generator) -> None:
        wanted = max(len(vectors) * ENTRIES // vectors.weighted_counts.nnz, DOCUMENTS_PER_CLUSTER * count)
        self.rows, self._rest = np.split(random.permutation(len(vectors)), [wanted])
        part = vectors.take(self.rows)
        frequencies = document_frequencies(part.weighted_counts)
        shared = (frequencies >= (2 if len(self._rest) else 1)).sum()
        self._columns = np.sort(np.argsort(-frequencies, kind="stable")[: min(shared, MOST_SUMS // count)])
        self.vectors, self._all = part.over(self._columns), vectors
        self._count, self._random = count, random

    def fine_clusters(self, initial: Labels) -> Labels:
        """At most `count` clusters of all documents. Twice as many seeds let the poor ones be merged away."""
        points, count = self.vectors.points, self._count
        seeds = draw_seeds(
            points, initial[self.rows], 2 * count if count <= MOST_FINE else count, self._random
        )
        return self.extended(merge_down(points, nearest(points, seeds), count))

    def extended(self, labels: Labels) -> Labels:
        """Reassign the subsample by likelihood, and give every other document its likeliest cluster."""
        counts, rest = self.vectors.weighted_counts, self._all.take(self._rest)
        labels = reassign_by_likelihood(self.vectors, labels, LIKELIHOOD_SWEEPS)
        weights = np.zeros((rest.tfidf.shape[1], label_count(labels)), np.float32)
        sums = cluster_sums(counts, labels)
        weights[self._columns] = Smoothing.of(background_of(counts), sums).table(sums)
        pulls = pulls_of(rest.embeddings, rest.weighted_counts.sum(axis=1))
        centres = directions(members(labels) @ self.vectors.embeddings)
        everyone = np.zeros(len(self._all), np.intp)
        everyone[self.rows] = labels
        everyone[self._rest] = plus_products(rest.weighted_counts @ weights, pulls, centres).argmax(axis=1)
        return everyone


def side_by_side[T](run: Callable[[int], T], fits: int) -> list[T]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(fits)))


def merge_down(points: Points, labels: Labels, k: int) -> Labels:
    """Halve the number of clusters by least loss of cohesion, reassigning documents each time."""
    while True:
        labels = reassign_by_cosine(points, labels, COSINE_SWEEPS)
        count = label_count(labels)
        if count <= k:
            return labels
        labels = Gram.of(points, labels).by_cohesion().cut(max(k, count // 2))[labels]


def draw_seeds(points: Points, initial: Labels, count: int, random: np.random.Generator) -> Points:
    """The initial clusters of documents drawn at random, then single documents if those are too few."""
    drawn = initial[random.permutation(len(initial))]
    chosen = drawn[np.sort(np.unique(drawn, return_index=True)[1])][:count]
    return centroids_of(points.summed(members(initial)[chosen]).stacked(points[: count - len(chosen)]))


def nearest(points: Points, centroids: Points) -> Labels:
    return renumber(points.products(centroids).argmax(axis=1))


def centroids_of(sums: Points) -> Points:
    return sums.strongest(CENTROID_TERMS).unit()
