"""From initial clusters to k good ones: pilot runs, term weights, base clusterings, consensus, polish."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.consensus import consensus
from mftsc_spark.clustering.levels import broad_k, supported_k
from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.clustering.neighbours import smoothed
from mftsc_spark.clustering.pilot import MOST_FINE, Subsample, merge_down, side_by_side
from mftsc_spark.clustering.reassignment import reassign_by_likelihood
from mftsc_spark.clustering.smoothing import PRIOR
from mftsc_spark.clustering.term_weights import by_mutual_information, by_support
from mftsc_spark.features.points import Points
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import (
    Floats,
    Labels,
    groups_of,
    label_count,
    renumber,
    scale_columns,
    unit_rows,
)
from mftsc_spark.settings.fit_settings import ClusteringSettings

PILOTS = 2  # so that a term is not weighed by one run's accidents; they serve as the first fits too
FINE_PER_CLUSTER = (3, 2, 4)  # for each fit in turn, so that their mistakes differ
SPARE_FINE = 6  # more, which leaves even a k of 2 something to merge
FINE_WITHOUT_K, FINE_GROWTH = 100, 0.6  # at most so many, and no more than the documents to this power
# The polish's temperatures, and the most sweeps at each. Short texts that share one word hold each other in
# the wrong cluster, until chance takes a few out together.
ANNEALING = ((0.55, 8), (0.35, 4), (0, 10))
# Affinity's weight follows the lesser of two signs of skew: cohesion's largest cluster over the average, and
# the share of affinity's own largest.
UNEVEN, DOMINANT, SKEW_WEIGHTS = (1.6, 2.1), (0.15, 0.3), (0.1, 2.5)
SETTLING_SWEEPS = 2  # for a base clustering by affinity, whose documents have not moved since they were fine


def by_skew(by_cohesion: Sequence[Labels], by_affinity: Sequence[Labels]) -> float:
    """Classes are skewed when even the rule that likes even sizes ends with one large cluster."""
    uneven = np.median([np.bincount(labels).max() / np.bincount(labels).mean() for labels in by_cohesion])
    dominant = np.median([np.bincount(labels).max() / len(labels) for labels in by_affinity])
    return float(min(np.interp(uneven, UNEVEN, SKEW_WEIGHTS), np.interp(dominant, DOMINANT, SKEW_WEIGHTS)))


def by_likelihood(vectors: Vectors, labels: Labels) -> Labels:
    for temperature, sweeps in ANNEALING:
        labels = reassign_by_likelihood(vectors, labels, sweeps, prior=PRIOR, temperature=temperature)
    return labels


@dataclass(frozen=True)
class Stages:
    """Give `fit` another function for any of these to swap that stage, as the ablation does."""

    term_weights: Callable[[csr_array, list[Labels]], Floats] = by_mutual_information
    affinity_weight: Callable[[Sequence[Labels], Sequence[Labels]], float] = by_skew
    consensus: Callable[[Sequence[Labels], Sequence[float], int, int], Labels] = consensus
    polish: Callable[[Vectors, Labels], Labels] = by_likelihood


@dataclass(frozen=True)
class Refinement:
    """Its rows, and those of the labels that it gives, are the training set's `repeats`."""

    vectors: Vectors  # with the pilot runs' term weights applied, and smoothed embeddings
    idf: Floats
    initial: Labels
    pilots: list[Labels]  # fine clusters
    distinct: int  # the rows after this many are duplicates
    settings: ClusteringSettings
    stages: Stages

    @classmethod
    def piloted(
        cls, training: TrainingSet, initial: Labels, settings: ClusteringSettings, stages: Stages
    ) -> Self:
        vectors = smoothed(training.vectors).take(training.repeats)
        initial = renumber(initial)[training.repeats]
        vectors = vectors.reweighted(by_support(vectors.weighted_counts))

        def pilot_run(fit: int) -> Labels:
            return subsample_for(vectors, settings.k, settings.seed, fit).fine_clusters(initial)

        pilots = side_by_side(pilot_run, PILOTS)
        weights = stages.term_weights(vectors.weighted_counts, pilots)
        vectors, idf = vectors.reweighted(weights), training.vocabulary.idf
        return cls(vectors, idf, initial, pilots, len(training), settings, stages)

    def clusters(self) -> Labels:
        """At most k clusters, to be polished; fewer only where documents are too few or too alike."""
        k, is_broad = self.level()
        return self._consensus(k, least_affinity=is_broad)  # a k from affinities lets them count in full

    def level(self) -> tuple[int, bool]:
        """The k that is given or that the data supports, and whether it was found to be the broad one."""
        if k := self.settings.k:
            return k, False
        broad = round(np.mean([broad_k(self.vectors.points, fine, self.distinct) for fine in self.pilots]))
        rows = np.arange(self.distinct)
        pilots = [renumber(fine[rows]) for fine in self.pilots]
        k = supported_k(self.vectors.take(rows), self.initial[rows], pilots, broad, self.settings.seed)
        return k, k == broad

    def clusters_within(self, parts: Labels) -> Labels:
        """The `clusters` of each part of the documents, found as if it were the whole corpus."""
        labels = np.full(len(parts), -1)
        for rows in groups_of(parts, label_count(parts)):
            part = replace(
                self,
                vectors=self.vectors.take(rows),
                initial=renumber(self.initial[rows]),
                pilots=[renumber(fine[rows]) for fine in self.pilots],
                distinct=int((rows < self.distinct).sum()),
            )
            labels[rows] = label_count(labels) + part.clusters()
        return labels

    def _consensus(self, k: int, least_affinity: float = 0) -> Labels:
        fits = self.settings.fits if k <= MOST_FINE // 2 else min(self.settings.fits, PILOTS)  # each is slow
        # A large class is held together by words so common that idf would all but silence them.
        tf = unit_rows(scale_columns(self.vectors.tfidf, 1 / self.idf.clip(1e-3)))
        even, skewed = zip(*side_by_side(partial(self._base_clusterings, k, tf), fits), strict=True)
        weights = [1.0] * fits + [max(self.stages.affinity_weight(even, skewed), least_affinity)] * fits
        return self.stages.consensus(even + skewed, weights, k, self.settings.seed)

    def _base_clusterings(self, k: int, tf: csr_array, fit: int) -> tuple[Labels, Labels]:
        """One fit, merged to k by cohesion, which suits even classes, and by affinity, for skewed ones."""
        vectors, subsample = self.vectors, subsample_for(self.vectors, k, self.settings.seed, fit)
        is_piloted = fit < PILOTS and (self.settings.k or self.pilots[fit].max() >= 2 * k)
        fine = self.pilots[fit] if is_piloted else subsample.fine_clusters(self.initial)
        coarse = Gram.of(vectors.points, fine).by_cohesion().cut(3 * k // 2)  # documents move before the rest
        even = subsample.extended(merge_down(subsample.vectors.points, coarse[fine[subsample.rows]], k))
        skewed = Gram.of(Points(tf, vectors.embeddings), fine).by_affinity().cut(k)[fine]
        return even, reassign_by_likelihood(vectors, skewed, SETTLING_SWEEPS, prior=PRIOR)


def subsample_for(vectors: Vectors, k: int | None, seed: int, fit: int) -> Subsample:
    if k:
        wanted = FINE_PER_CLUSTER[fit % len(FINE_PER_CLUSTER)] * k + SPARE_FINE
        count = max(k, min(wanted, max(MOST_FINE, 3 * k // 2), len(vectors) // 3))  # three documents in each
    else:
        count = min(FINE_WITHOUT_K, max(2, round(len(vectors) ** FINE_GROWTH)))
    return Subsample(vectors, count, np.random.default_rng([seed, fit]))
