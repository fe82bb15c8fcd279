"""Refit from the previous clusters: keep those that last, drop those that went, add those that are new."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Gram, average_linkage
from mftsc_spark.clustering.pilot import MOST_FINE, Subsample, centroids_of, merge_down
from mftsc_spark.clustering.reassignment import reassign_by_likelihood
from mftsc_spark.clustering.refinement import Refinement
from mftsc_spark.clustering.smoothing import PRIOR
from mftsc_spark.features.points import Points
from mftsc_spark.matrices import Labels, groups_of, label_count, members, renumber
from mftsc_spark.topics.guidance.kept import Kept
from mftsc_spark.topics.known import signatures_of
from mftsc_spark.topics.previous import PreviousModel

# New topics are sought among fine clusters: enough for a small one to stand alone, yet not mere handfuls.
FINE_PER_CLUSTER, FEWEST_FINE, DOCUMENTS_PER_FINE = 3, 60, 8
LIKE_A_CLUSTER = 0.6  # the cosine of signatures from which novel words are an old topic's new wording
AKIN = 0.3  # the same for an issue, whose few documents give a rough signature
# A new topic must be worth an id: this many documents, and the lesser of these shares.
FEWEST_NEW, LEAST_OF_ALL, LEAST_OF_A_CLUSTER = 5, 0.01, 0.1
# Few sweeps, and a clear gain in log-likelihood for a move, keep rows where they were.
INERTIA, SWEEPS = 0.2, 4
AT_HOME = 0.75  # of an issue's documents are typical of their topics: it is a word that they share
STRANGE = 0.15  # of a group's documents are typical of their topics: it is new, however rare its words
MOSTLY_KEPT = 0.75  # of a cluster's documents; the few that are left are no topic


def warm_start(
    refinement: Refinement, previous: PreviousModel, repeats: Labels, kept: Kept, seeds: Labels
) -> Labels:
    """`seeds` has each document's issue among those that have lasted, or -1."""
    points, fine = refinement.vectors.points, _fine_clusters(refinement, previous.k)
    new = _new_topics(points, fine, repeats, previous)
    lasting = np.where(new < 0, lasting_topics(points.tfidf, seeds, repeats, previous)[repeats], -1)
    new = np.where(lasting >= 0, label_count(new) + lasting, new)
    labels = np.where(new >= 0, previous.k + new, previous.labels[repeats])
    stay = np.isin(labels, np.flatnonzero(~previous.have_gone)) | (new >= 0)
    labels = _adopt_strays(points, labels, stay) if stay.any() else np.zeros_like(labels)
    is_thin = np.isin(previous.labels, np.flatnonzero(previous.are_thin & ~previous.have_gone))[repeats]
    return _settled(
        refinement, labels, fine, kept.without(new), is_thin & (new < 0), int(previous.have_gone.sum())
    )


def with_edited_topics(refinement: Refinement, labels: Labels, kept: Kept) -> Labels:
    """For clusters that were found afresh."""
    return _settled(
        refinement, labels, _fine_clusters(refinement, label_count(labels)), kept, kept.is_kept, 0
    )


def _fine_clusters(refinement: Refinement, k: int) -> Labels:
    count = min(max(FINE_PER_CLUSTER * k, FEWEST_FINE), k + MOST_FINE)
    count = max(1, min(count, len(refinement.vectors) // DOCUMENTS_PER_FINE))
    random = np.random.default_rng(refinement.settings.seed)
    return Subsample(refinement.vectors, count, random).fine_clusters(refinement.initial)


def _settled(
    refinement: Refinement,
    labels: Labels,
    fine: Labels,
    kept: Kept,
    is_still: NDArray[np.bool_],
    dormant: int,
) -> Labels:
    """The kept topics, and the others merged or split to make k. Those keep one cluster, whatever k is.

    No split fills the place of a `dormant` topic, and no sweep moves a document that `is_still`.
    """
    vectors, points, k = refinement.vectors, refinement.vectors.points, refinement.settings.k
    labels, first_free = _kept_first(points, labels, kept), len(np.unique(kept.topics[kept.is_kept]))
    if k and labels.max() >= max(k, first_free):
        rows = np.flatnonzero(labels >= first_free)
        free = labels[rows] - first_free
        labels[rows] = (
            first_free + Gram.of(points[rows], free).by_cohesion().cut(max(1, k - first_free))[free]
        )
    # A topic that is only named is divided, if there are few others to divide.
    whole = set(labels[kept.is_kept & (kept.is_whole | (2 * first_free <= labels.max()))].tolist())
    while (
        k
        and label_count(labels) + dormant < k
        and (split := _best_split(points, labels, fine, whole)) is not None
    ):
        labels[split] = label_count(labels)
    moved = reassign_by_likelihood(vectors, labels, SWEEPS, inertia=INERTIA, prior=PRIOR)
    # A border that people have seen stays, however the other topics were redrawn.
    was_seen = (kept.topics >= 0) & (~kept.is_recalled | (kept.places >= 0))
    return renumber(np.where(is_still | (was_seen & (np.minimum(labels, moved) < first_free)), labels, moved))


def _kept_first(points: Points, labels: Labels, kept: Kept) -> Labels:
    """A cluster for each kept topic, and then the others, less those that were little else."""
    if not kept.is_kept.any():
        return labels
    is_taken = np.bincount(labels, kept.is_kept) > MOSTLY_KEPT * np.bincount(labels, kept.topics >= 0)
    own = np.where(kept.is_kept, kept.topics, label_count(kept.topics) + labels)
    return _adopt_strays(points, own, kept.is_kept | ~is_taken[labels])


def _new_topics(points: Points, fine: Labels, repeats: Labels, previous: PreviousModel) -> Labels:
    """Each document's new topic, or -1: novel fine clusters, pooled, that are like no previous cluster."""
    count = label_count(fine)
    novel = np.flatnonzero(previous.are_novel(_signatures(points.tfidf, fine)))
    topic = np.full(count, -1)
    if not len(novel):
        return topic[fine]

    gram = Gram.of(points, fine)
    sizes = gram.sizes[novel]
    linkage = average_linkage(gram.affinities()[np.ix_(novel, novel)] * np.outer(sizes, sizes), sizes)
    topic[novel] = linkage.cut(1 + int((linkage.costs > 0).sum()))
    fewest = max(FEWEST_NEW, len(fine) * min(LEAST_OF_ALL, LEAST_OF_A_CLUSTER / previous.k))
    new = _unlike_any(points.tfidf, topic[fine], previous, fewest, LIKE_A_CLUSTER) + 1
    # Among small fine clusters, some always look novel.
    is_strange = np.bincount(new, previous.is_typical[repeats]) < STRANGE * np.bincount(new)
    return np.where(
        (is_strange | previous.are_beyond_chance(_signatures(points.tfidf, new)))[new], new - 1, -1
    )


def lasting_topics(tfidf: csr_array, seeds: Labels, repeats: Labels, previous: PreviousModel) -> Labels:
    """`seeds`, less the issues that a topic is about already. `tfidf` has a row for each of the `repeats`."""
    if seeds.max() < 0:
        return seeds
    is_known = np.bincount(seeds + 1, previous.is_typical)[1:] >= AT_HOME * np.bincount(seeds + 1)[1:]
    seeds = np.where(is_known[seeds], -1, seeds)
    return _unlike_any(tfidf, seeds[repeats], previous, FEWEST_NEW, AKIN)[: len(seeds)]


def _unlike_any(
    tfidf: csr_array, groups: Labels, previous: PreviousModel, fewest: float, like: float
) -> Labels:
    """`groups`, with -1 for those that are too small to be a topic or are `like` a previous one."""
    if groups.max() < 0:
        return groups
    cosines = _signatures(tfidf, groups + 1)[1:] @ previous.signatures[: previous.k].T
    is_new = (cosines.toarray().max(axis=1) < like) & (np.bincount(groups + 1)[1:] >= fewest)
    return np.where((groups >= 0) & is_new[groups], groups, -1)


def _signatures(tfidf: csr_array, labels: Labels) -> csr_array:
    return signatures_of(members(labels) @ tfidf, np.bincount(labels))


def _adopt_strays(points: Points, labels: Labels, stay: NDArray[np.bool_]) -> Labels:
    adopted = np.empty_like(labels)
    adopted[stay] = renumber(labels[stay])
    centroids = centroids_of(points[np.flatnonzero(stay)].summed(members(adopted[stay])))
    adopted[~stay] = points[np.flatnonzero(~stay)].products(centroids).argmax(axis=1)
    return adopted


def _best_split(points: Points, labels: Labels, fine: Labels, whole: set[int]) -> Labels | None:
    """The rows to take out of the cluster that gains most cohesion by a split, bar the `whole` ones."""
    best, best_gain = None, 0.0
    for rows in (each for n, each in enumerate(groups_of(labels, label_count(labels))) if n not in whole):
        inside = points[rows]
        halves = merge_down(inside, renumber(fine[rows]), 2)
        if halves.max() == 1:
            products = Gram.of(inside, halves).products
            gain = np.sqrt(products.diagonal()).sum() - np.sqrt(products.sum())
            if gain > best_gain:
                best, best_gain = rows[halves == 1], gain
    return best
