"""Several quick fits vote on which documents belong together, and the result is polished.

Two scouting fits tell which terms matter. Every fit is merged to k twice: by cohesion, which suits
classes of even size, and by affinity, which suits skewed ones.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations
from typing import Self, TypeVar

import numpy as np
from scipy.sparse import csr_array, hstack

from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.clustering.linkage import Likeness, average_linkage
from mftsc_spark.clustering.pilot import MOST_FINE, Share, ladder, nearest
from mftsc_spark.clustering.reassignment import settle_by_cosine, settle_by_likelihood
from mftsc_spark.features.matrices import Floats, Labels, cluster_sums, members, renumber, unit_rows
from mftsc_spark.features.vectors import Space

SCOUTS = 2
FINE_PER_CLUSTER = (3, 2, 4)
FINE_WITHOUT_K = 100
POLISH_SWEEPS = 20
STEADINESS_POWER = 4
SKEW_WEIGHTS = ((1.6, 2.1), (0.1, 2.5))  # from the largest cluster over the average, to affinity's weight
FINENESS = 0.05
ECHO, LEAST_ECHO = 0.8, 0.05  # repeats are a topic when they are this much of a fine cluster, and of all
THREADS = 2

T = TypeVar("T")


@dataclass(frozen=True)
class Refinement:
    space: Space  # with `emphasis` applied
    emphasis: Floats
    rough: Labels
    scouts: list[Labels]  # fine clusters
    seed: int
    distinct: int  # the documents after this many are repeats

    @classmethod
    def scouted(cls, space: Space, rough: Labels, k: int | None, seed: int, distinct: int) -> Self:
        scouts = _side_by_side(lambda fit: _share(space, k, seed, fit).fine_clusters(rough), range(SCOUTS))
        emphasis = space.emphasis(scouts)
        return cls(space.emphasised(emphasis), emphasis, rough, scouts, seed, distinct)

    def to(self, k: int | None, fits: int) -> Labels:
        """At most k clusters; fewer only where documents are too few or too alike."""
        count = k or self.natural_k()
        fits = fits if count <= MOST_FINE // 2 else min(fits, SCOUTS)
        even, skewed = zip(*_side_by_side(lambda fit: self._opinions(fit, count), range(fits)), strict=True)
        # A k of our own choosing came from affinities, so they are heard out.
        hearing = max(_skew(even), 0 if k else 1)
        votes = _ballots([(even, _steadiness(even)), (skewed, hearing * _steadiness(skewed))])
        return self.polish(_agree(votes, count, np.random.default_rng(self.seed)))

    def polish(self, labels: Labels) -> Labels:
        return settle_by_likelihood(self.space.masses, labels, POLISH_SWEEPS)

    def natural_k(self) -> int:
        """How many groups of fine clusters are hardly more alike than chance.

        A larger corpus affords finer topics, so there it takes more likeness to be one topic. Beside a
        much-repeated text all else would look alike, so repeats are counted apart.
        """
        fineness = FINENESS * max(0, np.log(self.distinct / 1000))
        counts = []
        for fine in self.scouts:
            likeness = Likeness.of(self.space.directions[: self.distinct], renumber(fine[: self.distinct]))
            closest = (likeness.affinities() - 2 * np.eye(len(likeness.sizes))).max(axis=1)
            apart = -likeness.by_affinity().costs < fineness * np.median(closest).clip(0)
            repeats = np.bincount(fine[self.distinct :], minlength=fine.max() + 1)
            echoes = repeats > np.maximum(ECHO * np.bincount(fine), LEAST_ECHO * len(fine))
            counts.append(1 + int(apart.sum()) + int(echoes.sum()))
        return round(np.mean(counts))

    def _opinions(self, fit: int, k: int) -> tuple[Labels, Labels]:
        share = _share(self.space, k, self.seed, fit)
        fine = self.scouts[fit] if fit < SCOUTS else share.fine_clusters(self.rough)
        likeness = Likeness.of(self.space.directions, fine)
        coarse = likeness.by_cohesion().cut(3 * k // 2)[fine[share.rows]]
        return share.settled(ladder(share.space.directions, coarse, k)), likeness.by_affinity().cut(k)[fine]


def _share(space: Space, k: int | None, seed: int, fit: int) -> Share:
    if k:
        count = max(k, min(FINE_PER_CLUSTER[fit % 3] * k + 6, max(MOST_FINE, 3 * k // 2), len(space) // 3))
    else:
        count = min(FINE_WITHOUT_K, max(2, round(len(space) ** 0.6)))
    return Share(space, count, np.random.default_rng([seed, fit]))


def _side_by_side(work: Callable[[int], T], fits: Iterable[int]) -> list[T]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, fits))


def _skew(even: tuple[Labels, ...]) -> float:
    """Classes are skewed when even the rule that likes even sizes ends with one large cluster."""
    largest = np.median([np.bincount(labels).max() / np.bincount(labels).mean() for labels in even])
    return float(np.interp(largest, *SKEW_WEIGHTS))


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
    seeds = votes[random.permutation(votes.shape[0])[: min(6 * k + 40, k + MOST_FINE)]]
    groups = settle_by_cosine(votes, nearest(votes, seeds), 3)
    sums = cluster_sums(votes, groups)
    return average_linkage((sums.T @ sums).astype(float), np.bincount(groups).astype(float)).cut(k)[groups]
