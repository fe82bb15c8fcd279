"""From initial clusters to k good ones: pilot runs, term weights, base clusterings, consensus, polish."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.consensus import consensus
from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.clustering.natural_k import natural_k
from mftsc_spark.clustering.pilot import MOST_FINE, Subsample, merge_down
from mftsc_spark.clustering.reassignment import reassign_by_likelihood
from mftsc_spark.clustering.term_weights import by_mutual_information
from mftsc_spark.features.matrices import Floats, Labels, renumber
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.settings.fit_settings import ClusteringSettings

PILOTS = 2  # so that a term is not weighed by one run's accidents; they serve as the first fits too
FINE_PER_CLUSTER = (3, 2, 4)  # for each fit in turn, so that their mistakes differ
SPARE_FINE = 6  # more, which leaves even a k of 2 something to merge
FINE_WITHOUT_K, FINE_GROWTH = 100, 0.6  # at most so many, and no more than the documents to this power
POLISH_SWEEPS = 20  # a bound on the time; most corpora come to rest sooner
SKEW_WEIGHTS = ((1.6, 2.1), (0.1, 2.5))  # from the largest cluster over the average, to affinity's weight
THREADS = 2  # fits side by side; each holds a subsample and its cluster sums


def by_skew(by_cohesion: Sequence[Labels]) -> float:
    """Classes are skewed when even the rule that likes even sizes ends with one large cluster."""
    largest = np.median([np.bincount(labels).max() / np.bincount(labels).mean() for labels in by_cohesion])
    return float(np.interp(largest, *SKEW_WEIGHTS))


def by_likelihood(counts: csr_array, labels: Labels) -> Labels:
    return reassign_by_likelihood(counts, labels, POLISH_SWEEPS)


@dataclass(frozen=True)
class Stages:
    """Give `fit` another function for any of these to swap that stage, as the ablation does."""

    term_weights: Callable[[csr_array, list[Labels]], Floats] = by_mutual_information
    affinity_weight: Callable[[Sequence[Labels]], float] = by_skew
    consensus: Callable[[Sequence[Labels], Sequence[float], int, int], Labels] = consensus
    polish: Callable[[csr_array, Labels], Labels] = by_likelihood


@dataclass(frozen=True)
class Refinement:
    """Its rows, and those of the labels that it gives, are the training set's `repeats`."""

    vectors: Vectors  # with the term weights applied
    term_weights: Floats
    initial: Labels
    pilots: list[Labels]  # fine clusters
    distinct: int  # the rows after this many are duplicates
    settings: ClusteringSettings
    stages: Stages

    @classmethod
    def piloted(
        cls, training: TrainingSet, initial: Labels, settings: ClusteringSettings, stages: Stages
    ) -> Self:
        vectors, initial = training.vectors.take(training.repeats), renumber(initial)[training.repeats]

        def pilot_run(fit: int) -> Labels:
            return _subsample(vectors, settings.k, settings.seed, fit).fine_clusters(initial)

        with ThreadPoolExecutor(THREADS) as pool:
            pilots = list(pool.map(pilot_run, range(PILOTS)))
        weights = stages.term_weights(vectors.weighted_counts, pilots)
        return cls(vectors.reweighted(weights), weights, initial, pilots, len(training), settings, stages)

    def clusters(self) -> Labels:
        """At most k clusters; fewer only where documents are too few or too alike."""
        k, fits = self.settings.k or self.natural_k(), self.settings.fits
        fits = fits if k <= MOST_FINE // 2 else min(fits, PILOTS)  # so many clusters make each fit slow
        with ThreadPoolExecutor(THREADS) as pool:
            even, skewed = zip(*pool.map(partial(self._base_clusterings, k), range(fits)), strict=True)
        # A k of our own choosing came from affinities, so then they count in full.
        weight = max(self.stages.affinity_weight(even), 0 if self.settings.k else 1)
        weights = [1.0] * fits + [weight] * fits
        return self.polish(self.stages.consensus(even + skewed, weights, k, self.settings.seed))

    def polish(self, labels: Labels) -> Labels:
        return self.stages.polish(self.vectors.weighted_counts, labels)

    def natural_k(self) -> int:
        return round(np.mean([natural_k(self.vectors.tfidf, fine, self.distinct) for fine in self.pilots]))

    def _base_clusterings(self, k: int, fit: int) -> tuple[Labels, Labels]:
        """One fit, merged to k by cohesion, which suits even classes, and by affinity, for skewed ones."""
        subsample = _subsample(self.vectors, k, self.settings.seed, fit)
        fine = self.pilots[fit] if fit < PILOTS else subsample.fine_clusters(self.initial)
        gram = Gram.of(self.vectors.tfidf, fine)
        coarse = gram.by_cohesion().cut(3 * k // 2)[
            fine[subsample.rows]
        ]  # documents move before the last merges
        return subsample.extended(merge_down(subsample.vectors.tfidf, coarse, k)), gram.by_affinity().cut(k)[
            fine
        ]


def _subsample(vectors: Vectors, k: int | None, seed: int, fit: int) -> Subsample:
    if k:
        wanted = FINE_PER_CLUSTER[fit % len(FINE_PER_CLUSTER)] * k + SPARE_FINE
        count = max(k, min(wanted, max(MOST_FINE, 3 * k // 2), len(vectors) // 3))  # three documents in each
    else:
        count = min(FINE_WITHOUT_K, max(2, round(len(vectors) ** FINE_GROWTH)))
    return Subsample(vectors, count, np.random.default_rng([seed, fit]))
