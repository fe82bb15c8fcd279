"""Several quick fits vote on which documents belong together, and the result is polished.

Each fit settles a few times k fine clusters on its own share of the documents, then merges them to k
twice: by cohesion, which suits classes of even size, and by affinity, which suits skewed ones.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from mftsc_spark.core.evaluation import contingency, scores
from mftsc_spark.core.matrices import (
    Labels,
    cluster_sums,
    document_frequencies,
    members,
    renumber,
    strongest,
    unit_rows,
)
from mftsc_spark.core.refinement.linkage import Likeness, average_linkage
from mftsc_spark.core.refinement.settling import log_probabilities, settle_by_cosine, settle_by_likelihood
from mftsc_spark.core.refinement.space import Space

FINE_PER_CLUSTER = (3, 2, 4)
MOST_FINE = 300  # or one and a half times k
FIT_ENTRIES = 500_000  # (document, term) pairs that one fit sees
FIT_DOCUMENTS_PER_CLUSTER = 30
CENTROID_TERMS = 60
POLISH_SWEEPS = 20
STEADINESS_POWER = 4
FINE_WITHOUT_K = 100
SEPARATE_TOPICS = 0.01  # without k, merging stops when no affinity is above this


@dataclass(frozen=True)
class Refinement:
    space: Space
    rough: Labels
    fits: int
    seed: int

    def to(self, k: int) -> Labels:
        """At most k clusters; fewer only where documents are too few or too alike."""
        if k == 1:
            return np.zeros(len(self.space), np.intp)
        fits = self.fits if k <= MOST_FINE // 2 else min(self.fits, 2)
        with ThreadPoolExecutor(min(fits, 4)) as pool:
            even, skewed = zip(*pool.map(lambda fit: self._fit(fit, k), range(fits)), strict=True)
        votes = _ballots([(even, _steadiness(even)), (skewed, _steadiness(skewed))])
        return polish(self.space, _agree(votes, k, np.random.default_rng(self.seed)))

    def natural_k(self) -> int:
        """How many groups of fine clusters are no more alike than chance."""

        def one_opinion(fit: int) -> int:
            count = min(FINE_WITHOUT_K, max(2, len(self.space) // 8))
            fine, likeness = self.fine_clusters(fit, count)
            return 1 + int((likeness.by_affinity().costs > -SEPARATE_TOPICS).sum())

        with ThreadPoolExecutor(3) as pool:
            return int(np.median(list(pool.map(one_opinion, range(3)))))

    def fine_clusters(self, fit: int, count: int) -> tuple[Labels, Likeness]:
        """About `count` clusters of all documents, settled on this fit's share of them."""
        part, columns, rows, random = self._share(fit, count)
        seeds = seeds_from(
            part.directions, self.rough[rows], 2 * count if count <= MOST_FINE else count, random
        )
        labels = ladder(part.directions, nearest(part.directions, seeds), count)
        labels = settle_by_likelihood(part.masses, labels, 3)
        everyone = self._extend(part, columns, rows, labels)
        everyone = settle_by_likelihood(self.space.masses, everyone, 0)
        return everyone, Likeness.of(self.space.directions, everyone)

    def _fit(self, fit: int, k: int) -> tuple[Labels, Labels]:
        count = min(FINE_PER_CLUSTER[fit % 3] * k + 6, max(MOST_FINE, 3 * k // 2))
        fine, likeness = self.fine_clusters(fit, max(k, min(count, len(self.space) // 3)))
        even = settle_by_likelihood(self.space.masses, likeness.by_cohesion().cut(k)[fine], 3)
        return even, likeness.by_affinity().cut(k)[fine]

    def _share(self, fit: int, count: int) -> tuple[Space, Labels, Labels, np.random.Generator]:
        random, size = np.random.default_rng([self.seed, fit]), len(self.space)
        wanted = max(size * FIT_ENTRIES // max(1, self.space.masses.nnz), FIT_DOCUMENTS_PER_CLUSTER * count)
        rows = random.permutation(size)[:wanted]
        part = self.space.take(rows)
        columns = np.flatnonzero(document_frequencies(part.masses) >= (2 if wanted < size else 1))
        return part.over(columns), columns, rows, random

    def _extend(self, part: Space, columns: Labels, rows: Labels, labels: Labels) -> Labels:
        everyone = np.zeros(len(self.space), np.intp)
        rest = np.setdiff1d(np.arange(len(self.space)), rows)
        everyone[rest] = (
            self.space.masses[rest][:, columns] @ log_probabilities(part.masses, labels)
        ).argmax(1)
        everyone[rows] = labels
        return everyone


def polish(space: Space, labels: Labels) -> Labels:
    return settle_by_likelihood(space.masses, labels, POLISH_SWEEPS)


def ladder(directions: csr_array, labels: Labels, k: int) -> Labels:
    """Halve the number of clusters by least loss of cohesion, settling documents at each rung."""
    while True:
        labels = settle_by_cosine(directions, labels, 2)
        count = labels.max() + 1
        if count <= k:
            return labels
        labels = Likeness.of(directions, labels).by_cohesion().cut(max(k, count // 2))[labels]


def nearest(directions: csr_array, centroids: csr_array) -> Labels:
    return renumber((directions @ centroids.T.tocsr()).toarray().argmax(axis=1))


def centroids_of(sums: csr_array) -> csr_array:
    return unit_rows(strongest(sums, CENTROID_TERMS))


def seeds_from(directions: csr_array, rough: Labels, count: int, random: np.random.Generator) -> csr_array:
    """The rough clusters of documents drawn at random, then single documents if those are too few."""
    drawn = rough[random.permutation(len(rough))]
    chosen = drawn[np.sort(np.unique(drawn, return_index=True)[1])][:count]
    sums = members(rough)[chosen] @ directions
    return centroids_of(vstack([sums, directions[: count - len(chosen)]], format="csr"))


def _steadiness(fits: tuple[Labels, ...]) -> float:
    """A rule whose fits disagree with each other has not found structure, so its votes count for less."""
    agreements = [scores(contingency(one, other))["nmi"] for one, other in combinations(fits[:4], 2)]
    return float(np.mean(agreements or [1])) ** STEADINESS_POWER + 1e-6


def _ballots(rules: list[tuple[tuple[Labels, ...], float]]) -> csr_array:
    """Unit rows whose dot product is the weighted share of fits that put two documents together."""
    columns = [members(labels).T * np.float32(weight**0.5) for fits, weight in rules for labels in fits]
    return unit_rows(hstack(columns, format="csr"))


def _agree(votes: csr_array, k: int, random: np.random.Generator) -> Labels:
    """Average linkage on the votes, starting from groups of documents that were voted on alike."""
    seeds = votes[random.permutation(votes.shape[0])[: min(4 * k + 20, k + MOST_FINE)]]
    groups = settle_by_cosine(votes, nearest(votes, seeds), 3)
    sums = cluster_sums(votes, groups)
    return average_linkage((sums.T @ sums).astype(float), np.bincount(groups).astype(float)).cut(k)[groups]
