"""Refit from the previous clusters: keep those that last, drop those that went, add those that are new."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Gram, average_linkage
from mftsc_spark.clustering.pilot import MOST_FINE, Subsample, centroids_of, merge_down
from mftsc_spark.clustering.reassignment import reassign_by_likelihood
from mftsc_spark.clustering.refinement import Refinement
from mftsc_spark.clustering.smoothing import PRIOR
from mftsc_spark.features.matrices import Labels, groups_of, members, renumber
from mftsc_spark.topics.known import signatures_of
from mftsc_spark.topics.previous import PreviousModel

# New topics are sought among fine clusters: enough for a small one to stand alone, yet not mere handfuls.
FINE_PER_CLUSTER, FEWEST_FINE, DOCUMENTS_PER_FINE = 3, 60, 8
LIKE_A_CLUSTER = 0.6  # the cosine of signatures from which novel words are an old topic's new wording
# A new topic must be worth an id: this many documents, and the lesser of these shares.
FEWEST_NEW, LEAST_OF_ALL, LEAST_OF_A_CLUSTER = 5, 0.01, 0.1
# Few sweeps, and a clear gain in log-likelihood for a move, keep rows where they were.
INERTIA, SWEEPS = 0.2, 4


def warm_start(refinement: Refinement, previous: PreviousModel, repeats: Labels) -> Labels:
    vectors, tfidf, k = refinement.vectors, refinement.vectors.tfidf, refinement.settings.k
    count = min(max(FINE_PER_CLUSTER * previous.k, FEWEST_FINE), previous.k + MOST_FINE)
    count = max(1, min(count, len(vectors) // DOCUMENTS_PER_FINE))
    random = np.random.default_rng(refinement.settings.seed)
    fine = Subsample(vectors, count, random).fine_clusters(refinement.initial)
    new = _new_topics(tfidf, fine, previous)
    labels = np.where(new >= 0, previous.k + new, previous.labels[repeats])

    stay = np.isin(labels, np.flatnonzero(~previous.have_gone)) | (new >= 0)
    labels = _adopt_strays(tfidf, labels, stay) if stay.any() else np.zeros_like(labels)
    if k and labels.max() >= k:
        labels = Gram.of(tfidf, labels).by_cohesion().cut(k)[labels]
    while k and labels.max() + 1 < k and (split := _best_split(tfidf, labels, fine)) is not None:
        labels[split] = labels.max() + 1
    return reassign_by_likelihood(vectors.weighted_counts, labels, SWEEPS, inertia=INERTIA, prior=PRIOR)


def _new_topics(tfidf: csr_array, fine: Labels, previous: PreviousModel) -> Labels:
    """Each document's new topic, or -1: novel fine clusters, pooled, that are like no previous cluster."""
    count = fine.max() + 1
    novel = np.flatnonzero(previous.are_novel(_signatures(tfidf, fine)))
    topic = np.full(count, -1)
    if not len(novel):
        return topic[fine]

    gram = Gram.of(tfidf, fine)
    sizes = gram.sizes[novel]
    linkage = average_linkage(gram.affinities()[np.ix_(novel, novel)] * np.outer(sizes, sizes), sizes)
    topic[novel] = linkage.cut(1 + int((linkage.costs > 0).sum()))
    pooled = topic[fine]
    cosines = _signatures(tfidf, pooled + 1)[1:] @ previous.signatures[: previous.k].T
    fewest = max(FEWEST_NEW, len(fine) * min(LEAST_OF_ALL, LEAST_OF_A_CLUSTER / previous.k))
    is_new = (cosines.toarray().max(axis=1) < LIKE_A_CLUSTER) & (np.bincount(pooled + 1)[1:] >= fewest)
    return np.where((pooled >= 0) & is_new[pooled], pooled, -1)


def _signatures(tfidf: csr_array, labels: Labels) -> csr_array:
    return signatures_of(members(labels) @ tfidf, np.bincount(labels))


def _adopt_strays(tfidf: csr_array, labels: Labels, stay: NDArray[np.bool_]) -> Labels:
    adopted = np.empty_like(labels)
    adopted[stay] = renumber(labels[stay])
    centroids = centroids_of(members(adopted[stay]) @ tfidf[np.flatnonzero(stay)])
    adopted[~stay] = (tfidf[np.flatnonzero(~stay)] @ centroids.T).toarray().argmax(axis=1)
    return adopted


def _best_split(tfidf: csr_array, labels: Labels, fine: Labels) -> Labels | None:
    """The rows to take out of whichever cluster gains most cohesion by a split in two."""
    best, best_gain = None, 0.0
    for rows in groups_of(labels, labels.max() + 1):
        inside = tfidf[rows]
        halves = merge_down(inside, renumber(fine[rows]), 2)
        if halves.max() == 1:
            products = Gram.of(inside, halves).products
            gain = np.sqrt(products.diagonal()).sum() - np.sqrt(products.sum())
            if gain > best_gain:
                best, best_gain = rows[halves == 1], gain
    return best
