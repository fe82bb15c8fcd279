"""MFTSC: group the maximal term sets, merge the groups' covers, and classify every document."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.methods.paper import CoverClassifier, stored
from mftsc_spark.termsets.blocks import Blocks
from mftsc_spark.termsets.grouping import containing, covers, group_sets
from mftsc_spark.termsets.merging import merge_by_overlap
from mftsc_spark.termsets.term_sets import TermSets

MAX_GROUPS = 10_000  # merging holds a count for each pair
_SCORES_AT_ONCE = 1 << 22


def mftsc(
    blocks: Blocks[csr_array],
    term_sets: TermSets,
    *,
    mismatch: int,
    min_seed_terms: int,
    balance: float,
    threshold: float,
    fewest: int,
    most: int,
) -> tuple[CoverClassifier, dict[str, Any]]:
    """The classifier and a record. No cluster is empty. Needs at least one set.

    Grouping is loosened, and merging stopped sooner, until `fewest` clusters win documents or nothing
    is left to loosen. Of those, the `most` with the largest covers stay.
    """
    best: list[list[int]] = []
    for groups, record in _groupings(term_sets, mismatch, min_seed_terms, fewest):
        clusters = _winning_clusters(blocks, term_sets, groups, balance, threshold, fewest)
        if len(clusters) > len(best):
            best, best_record = clusters, record
        if len(best) >= fewest:
            break
    best = best[:most]
    return _classifier(term_sets, best), best_record | {"overlap_threshold": threshold, "clusters": len(best)}


def _groupings(
    term_sets: TermSets, mismatch: int, min_seed_terms: int, fewest: int
) -> Iterator[tuple[list[list[int]], dict[str, Any]]]:
    """Ever more groups: lower the seed length, then the mismatch, until each set stands alone."""
    longest = len(term_sets.sets[0])
    steps = [(mismatch, terms) for terms in range(min(min_seed_terms, longest), 0, -1)]
    steps += [(lower, 1) for lower in reversed(range(min(mismatch, longest)))]
    tried: list[list[int]] = []
    for step in steps:
        groups = group_sets(term_sets, mismatch=step[0], min_seed_terms=step[1])
        if len(groups) > MAX_GROUPS:
            raise UserError(
                f"The term sets form {len(groups):,} groups, and at most {MAX_GROUPS:,} can be merged. "
                "Raise --min-support or --mismatch."
            )
        if groups != tried and (len(groups) >= fewest or step == steps[-1]):
            tried = groups
            loosened = step != (mismatch, min_seed_terms)
            yield (
                groups,
                {"mismatch": step[0], "min_seed_terms": step[1], "loosened": loosened, "groups": len(groups)},
            )


def _winning_clusters(
    blocks: Blocks[csr_array],
    term_sets: TermSets,
    groups: list[list[int]],
    balance: float,
    threshold: float,
    fewest: int,
) -> list[list[int]]:
    """Set numbers of each cluster that wins a document, largest cover first.

    Leaving a cluster out takes no document from another, so any selection of these has none empty.
    """
    covered = blocks.map(partial(covers, term_sets=term_sets, groups=groups))
    try:
        spare = 0
        while True:
            merged = merge_by_overlap(covered, balance=balance, threshold=threshold, fewest=fewest + spare)
            clusters = [sorted(chain.from_iterable(groups[group] for group in cluster)) for cluster in merged]
            wins, sizes = blocks.reduce(partial(_census, _classifier(term_sets, clusters)), add)
            missing = fewest - int(np.count_nonzero(wins))
            if missing <= 0 or len(clusters) == len(groups):
                return [clusters[number] for number in np.argsort(-sizes, kind="stable") if wins[number]]
            spare = 2 * (len(clusters) - fewest) + missing
    finally:
        covered.release()


def _classifier(term_sets: TermSets, clusters: list[list[int]]) -> CoverClassifier:
    clusters = sorted(clusters)  # always by first set, the order of merging, because a tie goes to the first
    sets = term_sets.matrix[list(chain.from_iterable(clusters))]
    return CoverClassifier(*stored(sets), np.cumsum([0, *map(len, clusters)], dtype=np.int64))


def _census(classifier: CoverClassifier, counts: csr_array) -> NDArray[np.int64]:
    """(2, clusters): the documents that each cluster wins, and those that it covers."""
    census = np.zeros((2, len(classifier.cluster_starts) - 1), np.int64)
    step = _SCORES_AT_ONCE // census.shape[1]
    for start in range(0, counts.shape[0], step):
        scores = classifier.scores(counts[start : start + step])
        census[0] += np.bincount(
            scores.argmax(axis=1)[np.isfinite(scores.max(axis=1))], minlength=census.shape[1]
        )
    census[1] = containing(counts, classifier.sets, classifier.cluster_starts).sum(axis=0)
    return census
