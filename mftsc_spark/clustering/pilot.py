"""One quick fit: fine clusters, settled on its own share of the documents and extended to the rest."""

import numpy as np
from scipy.sparse import csr_array, vstack

from mftsc_spark.clustering.linkage import Likeness
from mftsc_spark.clustering.reassignment import log_probabilities, settle_by_cosine, settle_by_likelihood
from mftsc_spark.features.matrices import (
    Labels,
    document_frequencies,
    members,
    renumber,
    strongest,
    unit_rows,
)
from mftsc_spark.features.vectors import Space

MOST_FINE = 300
ENTRIES = 500_000  # (document, term) pairs that one fit sees
DOCUMENTS_PER_CLUSTER = 30
CENTROID_TERMS = 60


class Share:
    """Random documents, enough for `count` clusters, over the terms that they have in common."""

    def __init__(self, space: Space, count: int, random: np.random.Generator) -> None:
        wanted = max(len(space) * ENTRIES // space.masses.nnz, DOCUMENTS_PER_CLUSTER * count)
        self.rows, self._rest = np.split(random.permutation(len(space)), [wanted])
        part = space.take(self.rows)
        self._columns = np.flatnonzero(document_frequencies(part.masses) >= (2 if len(self._rest) else 1))
        self.space, self._whole = part.over(self._columns), space
        self._count, self._random = count, random

    def fine_clusters(self, rough: Labels) -> Labels:
        """At most `count` clusters of all documents, grown from some of the rough ones."""
        directions, count = self.space.directions, self._count
        seeds = seeds_from(
            directions, rough[self.rows], 2 * count if count <= MOST_FINE else count, self._random
        )
        return self.settled(ladder(directions, nearest(directions, seeds), count))

    def settled(self, labels: Labels) -> Labels:
        """Settle this share's labels by likelihood, and give every other document its likeliest."""
        labels = settle_by_likelihood(self.space.masses, labels, 3)
        weights = np.zeros((self._whole.masses.shape[1], labels.max() + 1), np.float32)
        weights[self._columns] = log_probabilities(self.space.masses, labels)
        everyone = np.zeros(len(self._whole), np.intp)
        everyone[self.rows] = labels
        everyone[self._rest] = (self._whole.masses[self._rest] @ weights).argmax(axis=1)
        return everyone


def ladder(directions: csr_array, labels: Labels, k: int) -> Labels:
    """Halve the number of clusters by least loss of cohesion, settling documents at each rung."""
    while True:
        labels = settle_by_cosine(directions, labels, 2)
        count = labels.max() + 1
        if count <= k:
            return labels
        labels = Likeness.of(directions, labels).by_cohesion().cut(max(k, count // 2))[labels]


def seeds_from(directions: csr_array, rough: Labels, count: int, random: np.random.Generator) -> csr_array:
    """The rough clusters of documents drawn at random, then single documents if those are too few."""
    drawn = rough[random.permutation(len(rough))]
    chosen = drawn[np.sort(np.unique(drawn, return_index=True)[1])][:count]
    sums = members(rough)[chosen] @ directions
    return centroids_of(vstack([sums, directions[: count - len(chosen)]], format="csr"))


def nearest(directions: csr_array, centroids: csr_array) -> Labels:
    return renumber((directions @ centroids.T.tocsr()).toarray().argmax(axis=1))


def centroids_of(sums: csr_array) -> csr_array:
    return unit_rows(strongest(sums, CENTROID_TERMS))
