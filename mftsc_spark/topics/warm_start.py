"""Refit from yesterday's clusters: keep those that last, drop those that went, add those that are new."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Likeness, average_linkage
from mftsc_spark.clustering.pilot import Share, centroids_of, ladder
from mftsc_spark.clustering.reassignment import settle_by_likelihood
from mftsc_spark.clustering.refinement import Refinement
from mftsc_spark.features.matrices import Floats, Labels, groups_of, members, renumber
from mftsc_spark.topics.signatures import SAME_TOPIC, signatures_of

RELATED = 0.75  # overlap of two corpora's term rates, below which the earlier model is no guide
NOVEL = 0.4  # the share of a group's telling terms that earlier runs did not have
LEAST_NEW_SHARE = 0.01  # of the documents, or a tenth of an average cluster if that is less
FEWEST_NEW = 5
GONE = 0.25  # of its telling terms' earlier rate
INERTIA = 0.5  # the gain in log-likelihood that it takes to move a document
SWEEPS = 4


@dataclass(frozen=True)
class Yesterday:
    """An earlier model's view of today's documents and terms."""

    labels: Labels  # -1 where it knows no term
    signatures: csr_array  # of its clusters
    rates: Floats
    baseline: Floats
    total_rate: float  # with the terms that today's documents no longer have
    todays_rates: Floats

    def is_a_guide(self, k: int | None) -> bool:
        overlap = np.sqrt(self.todays_rates * self.rates).sum() / np.sqrt(
            self.todays_rates.sum() * self.total_rate
        )
        count = self.signatures.shape[0]
        return bool(overlap >= RELATED) and (k is None or abs(k - count) <= max(2, count / 4))

    @cached_property
    def have_gone(self) -> NDArray[np.bool_]:
        """Clusters whose telling terms are hardly written any more, or that next to no document goes to."""
        left = (self.todays_rates / self._as_today(self.rates).clip(1e-9)).clip(max=1)
        sizes = np.bincount(self.labels + 1, minlength=self.signatures.shape[0] + 1)[1:]
        return (self.signatures.power(2) @ left < GONE) | (sizes == 0)

    def are_novel(self, signatures: csr_array) -> NDArray[np.bool_]:
        """Groups whose telling terms recent runs hardly saw."""
        unseen = 1 - self._as_today(self.baseline) / self.todays_rates.clip(1e-9)
        return signatures.power(2) @ unseen.clip(-1) >= NOVEL

    def _as_today(self, rates: Floats) -> Floats:
        """Scaled as an ordinary term's rate has changed: a large new topic thins all the others."""
        common = np.argsort(-rates, kind="stable")[:500]
        common = common[(rates[common] > 0) & (self.todays_rates[common] > 0)]
        return rates * (np.median(self.todays_rates[common] / rates[common]) if len(common) else 1)


def continue_clusters(refinement: Refinement, yesterday: Yesterday, k: int | None) -> Labels:
    space, count = refinement.space, yesterday.signatures.shape[0]
    fine_count = max(1, min(max(3 * count, 60), count + 300, len(space) // 8))
    fine = Share(space, fine_count, np.random.default_rng(refinement.seed)).fine_clusters(refinement.rough)
    new = _new_topics(space.directions, fine, yesterday)
    labels = np.where(new >= 0, count + new, yesterday.labels)

    stay = np.isin(labels, np.flatnonzero(~yesterday.have_gone)) | (new >= 0)
    labels = _adopt_strays(space.directions, labels, stay) if stay.any() else np.zeros_like(labels)
    if k and labels.max() >= k:
        labels = Likeness.of(space.directions, labels).by_cohesion().cut(k)[labels]
    while k and labels.max() + 1 < k and (split := _best_split(space.directions, labels, fine)) is not None:
        labels[split] = labels.max() + 1
    return settle_by_likelihood(space.masses, labels, SWEEPS, INERTIA)


def _new_topics(directions: csr_array, fine: Labels, yesterday: Yesterday) -> Labels:
    """Each document's new topic, or -1: novel fine clusters, pooled, that are like no earlier cluster."""
    count = fine.max() + 1
    novel = np.flatnonzero(yesterday.are_novel(signatures_of(directions, fine, count)))
    topic = np.full(count, -1)
    if not len(novel):
        return topic[fine]

    whole = Likeness.of(directions, fine)
    sizes = whole.sizes[novel]
    linkage = average_linkage(whole.affinities()[np.ix_(novel, novel)] * np.outer(sizes, sizes), sizes)
    topic[novel] = linkage.cut(1 + int((linkage.costs > 0).sum()))
    pooled = topic[fine]
    known = (signatures_of(directions, pooled + 1, pooled.max() + 2)[1:] @ yesterday.signatures.T).toarray()
    fewest = max(FEWEST_NEW, len(fine) * min(LEAST_NEW_SHARE, 0.1 / known.shape[1]))
    is_new = (known.max(axis=1) < SAME_TOPIC + 0.1) & (np.bincount(pooled + 1)[1:] >= fewest)
    return np.where((pooled >= 0) & is_new[pooled], pooled, -1)


def _adopt_strays(directions: csr_array, labels: Labels, stay: NDArray[np.bool_]) -> Labels:
    adopted = np.empty_like(labels)
    adopted[stay] = renumber(labels[stay])
    centroids = centroids_of(members(adopted[stay]) @ directions[np.flatnonzero(stay)])
    adopted[~stay] = (directions[np.flatnonzero(~stay)] @ centroids.T).toarray().argmax(axis=1)
    return adopted


def _best_split(directions: csr_array, labels: Labels, fine: Labels) -> Labels | None:
    """The rows to take out of whichever cluster gains most cohesion by a split in two."""
    best, best_gain = None, 0.0
    for rows in groups_of(labels, labels.max() + 1):
        own = directions[rows]
        halves = ladder(own, renumber(fine[rows]), 2)
        if halves.max() == 1:
            products = Likeness.of(own, halves).products
            gain = np.sqrt(products.diagonal()).sum() - np.sqrt(products.sum())
            if gain > best_gain:
                best, best_gain = rows[halves == 1], gain
    return best
