"""MFTSC: group the maximal term sets, merge the groups' covers, and classify every document."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from operator import add
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.features.sample import Sample
from mftsc_spark.matrices import Floats, membership
from mftsc_spark.methods.paper import CLUSTERS_WITHOUT_K, Paper, PaperRecord, Rule
from mftsc_spark.settings.fit_settings import MAX_K, FitSettings
from mftsc_spark.termsets.blocks import Blocks, Broadcast
from mftsc_spark.termsets.grouping import containing, covers, group_sets
from mftsc_spark.termsets.merging import merge_by_overlap
from mftsc_spark.termsets.mined import Mined
from mftsc_spark.termsets.term_sets import TermSets

# The paper gives no overlap threshold. Merging on to k chains most covers into one, so before a refinement it
# stops early, with more clusters than are wanted. With no k either, this threshold did best of those tried.
THRESHOLD_BEFORE_REFINING, CLUSTERS_PER_K = 0.4, 2
THRESHOLD_WITHOUT_K = 0.6
MAX_GROUPS = 10_000  # merging holds a count for each pair
_SCORES_AT_ONCE = 1 << 22

type Groups = list[list[int]]  # of set numbers


class MftscRecord(PaperRecord):
    mismatch: int
    min_seed_terms: int
    loosened: bool
    groups: int
    overlap_threshold: int | float


@dataclass(frozen=True)
class CoverRule(Rule):
    """Equation 4, among the clusters that cover a document, or among all when none does."""

    kind: ClassVar[str] = "cover"
    cluster_starts: NDArray[np.int64]  # cluster i has the sets from cluster_starts[i] to the next

    @classmethod
    def of(cls, sets: csr_array, clusters: Groups) -> Self:
        clusters = sorted(
            clusters
        )  # always by first set, the order of merging, because a tie goes to the first
        return cls.on(sets[list(chain.from_iterable(clusters))], np.cumsum([0, *map(len, clusters)]))

    def scores(self, counts: csr_array) -> Floats:
        occurrences = (counts @ self._terms).toarray()
        covering = containing(counts, self.sets, self.cluster_starts).astype(bool).toarray()
        eligible = np.where(covering.any(axis=1, keepdims=True), covering, occurrences > 0)
        return np.where(eligible, occurrences.astype(np.float32) * self._scales, np.float32(-np.inf))

    def term_weights(self) -> Floats:
        return self._terms.astype(np.float32).toarray() * self._scales

    @cached_property
    def _terms(self) -> csr_array:
        """(terms, clusters), 1 where a set of the cluster has the term."""
        sizes = np.diff(self.cluster_starts)
        return (self.sets.T.tocsr() @ membership(np.repeat(np.arange(len(sizes)), sizes), len(sizes))).sign()

    @property
    def _scales(self) -> Floats:
        return (1 / np.sqrt(self._terms.sum(axis=0))).astype(np.float32)


class Mftsc(Paper):
    START_SUPPORT = 0.03  # the paper's, for Reuters
    PREFERS_FPGROWTH = True

    @classmethod
    def cluster(cls, mined: Mined, sample: Sample, settings: FitSettings) -> Self:
        """Grouping is loosened until enough clusters win documents, or nothing is left to loosen."""
        threshold, fewest, most = _stopping_rule(settings)
        merge = partial(
            _merge, mined.blocks, balance=settings.overlap_balance, threshold=threshold, fewest=fewest
        )
        asked = (settings.mismatch, settings.min_seed_terms or max(1, 2 * settings.mismatch))
        best: Groups = []
        with mined.blocks.broadcast(mined.term_sets.matrix) as sets:
            for step, groups in _groupings(mined.term_sets, *asked, fewest):
                if len(clusters := merge(sets, groups)[:most]) > len(best):
                    best = clusters
                    record = MftscRecord(
                        clusters=len(clusters),
                        mismatch=step[0],
                        min_seed_terms=step[1],
                        loosened=step != asked,
                        groups=len(groups),
                        overlap_threshold=threshold,
                    )
                if len(best) >= fewest:
                    break
        return cls(settings, mined.terms, mined.term_sets, CoverRule.of(mined.term_sets.matrix, best), record)


def _stopping_rule(settings: FitSettings) -> tuple[float, int, int]:
    """The overlap at which merging stops, and the fewest and the most clusters to end with."""
    if (k := settings.k) and not settings.refine:
        threshold, fewest, most = 0.0, k, k
    elif not settings.refine:
        threshold, fewest, most = THRESHOLD_WITHOUT_K, 2, MAX_K
    else:
        fewest = CLUSTERS_PER_K * k if k else CLUSTERS_WITHOUT_K
        threshold, most = THRESHOLD_BEFORE_REFINING, max(MAX_K, fewest)
    return threshold if settings.overlap_threshold is None else settings.overlap_threshold, fewest, most


def _groupings(
    term_sets: TermSets, mismatch: int, min_seed_terms: int, fewest: int
) -> Iterator[tuple[tuple[int, int], Groups]]:
    """Ever more groups: lower the seed length, then the mismatch, until each set stands alone."""
    longest = len(term_sets.sets[0])
    steps = [(mismatch, terms) for terms in range(min(min_seed_terms, longest), 0, -1)]
    steps += [(lower, 1) for lower in reversed(range(min(mismatch, longest)))]
    tried: Groups = []
    for step in steps:
        groups = group_sets(term_sets, mismatch=step[0], min_seed_terms=step[1])
        if len(groups) > MAX_GROUPS:
            raise UserError(
                f"The term sets form {len(groups):,} groups, and at most {MAX_GROUPS:,} can be merged. "
                "Raise --min-support or --mismatch."
            )
        if groups != tried and (len(groups) >= fewest or step == steps[-1]):
            tried = groups
            yield step, groups


def _merge(
    blocks: Blocks[csr_array],
    sets: Broadcast[csr_array],
    groups: Groups,
    *,
    balance: float,
    threshold: float,
    fewest: int,
) -> Groups:
    """The clusters that win a document, largest cover first. Merging stops sooner until `fewest` do.

    Leaving a cluster out takes no document from another, so any selection of these has none empty.
    """
    with blocks.map(lambda counts: covers(counts, sets.value, groups)) as covered:
        spare = 0
        while True:
            merged = merge_by_overlap(covered, balance=balance, threshold=threshold, fewest=fewest + spare)
            clusters = [sorted(chain.from_iterable(groups[group] for group in cluster)) for cluster in merged]
            wins, sizes = blocks.reduce(partial(_wins_and_covers, sets, clusters), add)
            missing = fewest - int(np.count_nonzero(wins))
            if missing <= 0 or len(clusters) == len(groups):
                return [clusters[number] for number in np.argsort(-sizes, kind="stable") if wins[number]]
            spare = 2 * (len(clusters) - fewest) + missing


def _wins_and_covers(sets: Broadcast[csr_array], clusters: Groups, counts: csr_array) -> NDArray[np.int64]:
    """(2, clusters): the documents that each cluster wins, and those that it covers."""
    rule, wins = CoverRule.of(sets.value, clusters), np.zeros(len(clusters), np.int64)
    step = _SCORES_AT_ONCE // len(clusters)
    for start in range(0, counts.shape[0], step):
        scores = rule.scores(counts[start : start + step])
        wins += np.bincount(scores.argmax(axis=1)[np.isfinite(scores.max(axis=1))], minlength=len(clusters))
    return np.stack([wins, containing(counts, rule.sets, rule.cluster_starts).sum(axis=0)])
