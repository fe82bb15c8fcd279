"""The default method: MFTSC's stages on cohesive term sets, whose terms are pairwise strongly associated."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.levels import broad_k
from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.clustering.pilot import centroids_of, nearest
from mftsc_spark.features.points import Points
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import (
    Labels,
    column_bits,
    document_frequencies,
    entry_rows,
    keep_entries,
    members,
    row_sums,
    strongest,
    with_values,
)
from mftsc_spark.methods.method import Start
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.grouping import containing, covers, group_sets
from mftsc_spark.termsets.merging import merge_by_overlap
from mftsc_spark.termsets.support import as_rows
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.topics.classifier import Classifier, train_classifier

START_SUPPORT = 0.002  # low enough for a small topic to have sets; it falls where short texts share too few
MAX_SUPPORT = 0.5  # a term in most documents marks no topic
LEAST_THRESHOLD, TINY_SAMPLE = 3, 30  # two documents share terms by chance, but a tiny sample has no better
KEY_TERMS = 24  # associations are measured among each document's weightiest terms, so length does not decide
LIFT = 2  # associates occur together this many times as often as chance
LEAST_SHARED = 0.5  # of a set's terms must be its seed's; these sets are so short that any is within mismatch
OVERLAP_THRESHOLD = 0.6  # covers merge only when they are mostly the same documents
GROUPS_PER_CLUSTER = 3  # kept at the least, so that the refinement has some to merge
FIRST_GROUPS = 3  # times the groups kept: how many enter the merge, which takes the square of that in time


@dataclass(frozen=True)
class Cohesive:
    """A `Method` that needs only the sample."""

    settings: FitSettings
    terms: tuple[str, ...] = ()

    def start(self, training: TrainingSet) -> Start:
        count = max(self.settings.groups, GROUPS_PER_CLUSTER * (self.settings.k or 0))
        term_sets = self._mine(training, count)
        labels = self._initial_clusters(training.vectors.tfidf, term_sets, count)
        supports = containing(training.features.raw_counts, term_sets.matrix).T @ training.rows
        in_corpus = TermSets.of(zip(term_sets.sets, supports.round(), strict=True), term_sets.term_count)
        return Start(labels, in_corpus, supports_estimated=not training.sample.is_whole)

    def classifier(self, training: TrainingSet, start: Start) -> Classifier:
        """The initial clusters, merged to k."""
        points, initial = training.vectors.points[training.repeats], start.labels[training.repeats]
        k = self.settings.k or broad_k(points, initial, len(training))
        labels = Gram.of(points, initial).by_cohesion().cut(k)[start.labels]
        unweighted = np.ones(len(training.vocabulary.terms), np.float32)
        return train_classifier(training, labels, self.settings.k, unweighted)

    def _mine(self, training: TrainingSet, wanted: int) -> TermSets:
        """At the support given, or else at one that falls by two thirds until there are enough sets."""
        settings, corpus_rows = self.settings, round(training.rows.sum())

        def in_sample(support: float) -> float:
            return float(as_rows(support, corpus_rows)) * len(training) / corpus_rows

        lowest = 1 if settings.min_support else LEAST_THRESHOLD if len(training) > TINY_SAMPLE else 2
        threshold = max(lowest, math.ceil(in_sample(settings.min_support or START_SUPPORT)))
        while True:
            term_sets = cohesive_sets(
                training.vectors.tfidf,
                threshold=threshold,
                ceiling=int(in_sample(settings.max_support or MAX_SUPPORT)),
                most_terms=settings.cohesive_terms,
                associates=settings.associates,
            )
            if settings.min_support or len(term_sets) >= wanted or threshold == lowest:
                return term_sets
            threshold = max(lowest, threshold // 3)

    def _initial_clusters(self, tfidf: csr_array, term_sets: TermSets, count: int) -> Labels:
        """Group the sets, merge the groups' covers, and put each document in the nearest coherent group."""
        settings = self.settings
        groups = group_sets(term_sets, mismatch=settings.mismatch, min_seed_terms=1, min_shared=LEAST_SHARED)
        if not groups:
            return np.zeros(tfidf.shape[0], np.intp)
        covered, key = (
            covers(tfidf, term_sets.matrix, groups).T.tocsr().astype(np.float32),
            strongest(tfidf, KEY_TERMS),
        )
        covered = covered[_most_coherent(covered, key, FIRST_GROUPS * count)]
        blocks, owners = (
            LocalBlocks([covered.T.tocsr().astype(np.int32)]),
            np.zeros(covered.shape[0], np.intp),
        )
        threshold = OVERLAP_THRESHOLD if settings.overlap_threshold is None else settings.overlap_threshold
        clusters = merge_by_overlap(blocks, balance=settings.overlap_balance, threshold=threshold, fewest=1)
        for owner, merged in enumerate(clusters):
            owners[merged] = owner
        covered, points = (members(owners) @ covered).sign(), Points.of_words(key)
        return nearest(points, centroids_of(points.summed(covered[_most_coherent(covered, key, count)])))


def cohesive_sets(
    tfidf: csr_array, *, threshold: int, ceiling: int, most_terms: int, associates: int
) -> TermSets:
    """Frequent sets of mutual associates that no other associate can extend and leave frequent."""
    frequencies = document_frequencies(tfidf)
    eligible = (frequencies >= threshold) & (frequencies <= max(ceiling, threshold))
    terms = np.sort(np.argsort(-frequencies * eligible, kind="stable")[: min(most_terms, eligible.sum())])
    frequent = tfidf[:, terms]
    graph = _associations(frequent, associates)
    neighbours = [set(row.tolist()) for row in np.split(graph.indices, graph.indptr[1:-1])]
    holders = [int.from_bytes(words.tobytes(), "little") for words in column_bits(frequent).T]
    found = _maximal_cliques(neighbours, holders, threshold)
    return TermSets.of(((terms[list(clique)], support) for clique, support in found), tfidf.shape[1])


def _most_coherent(covered: csr_array, tfidf: csr_array, count: int) -> Labels:
    """By how much longer the sum of a cover's documents is than that of unrelated ones."""
    sums = covered @ tfidf
    coherence = np.sqrt(row_sums(sums, sums.data**2)) - np.sqrt(covered @ row_sums(tfidf, tfidf.data**2))
    return np.argsort(-coherence, kind="stable")[:count]


def _associations(tfidf: csr_array, associates: int) -> csr_array:
    """(terms, terms): an entry where each of two terms is among the other's strongest associates."""
    key = strongest(tfidf, KEY_TERMS).sign()
    frequencies = document_frequencies(key).astype(np.float32)
    together = key.T.tocsr() @ key
    together = keep_entries(together, together.data >= 2)  # once is no association
    together.sort_indices()
    first, second = entry_rows(together), together.indices
    product = frequencies[first] * frequencies[second]
    expected = product / np.float32(key.shape[0])
    strength = with_values(together, (together.data - expected) / np.sqrt(product))
    chosen = strongest(
        keep_entries(strength, (together.data >= LIFT * expected) & (first != second)), associates
    )
    return chosen.multiply(chosen.T).tocsr()


def _maximal_cliques(
    neighbours: list[set[int]], holders: list[int], threshold: int
) -> Iterator[tuple[tuple[int, ...], int]]:
    def grow(clique: tuple[int, ...], cover: int, options: set[int]) -> Iterator[tuple[tuple[int, ...], int]]:
        frequent = {t: both for t in options if (both := cover & holders[t]).bit_count() >= threshold}
        if not frequent and len(clique) > 1:
            yield clique, cover.bit_count()
        for term, both in frequent.items():
            if term > clique[-1]:
                yield from grow((*clique, term), both, frequent.keys() & neighbours[term])

    for term, cover in enumerate(holders):
        yield from grow((term,), cover, neighbours[term])
