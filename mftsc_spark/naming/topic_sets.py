"""Mined term sets as people read them, each under the cluster that holds most of its documents."""

from typing import Any

import numpy as np

from mftsc_spark.features.encode import Training
from mftsc_spark.features.matrices import Labels, members, scale_rows
from mftsc_spark.termsets.grouping import containing
from mftsc_spark.termsets.term_sets import TermSets

PER_CLUSTER = 8
MOST_CONSIDERED = 20_000


def listed_sets(training: Training, term_sets: TermSets, estimated: bool) -> list[dict[str, Any]]:
    forms = training.vocabulary.forms
    return [
        {"terms": sorted(forms[term] for term in terms), "support": support, "estimated": estimated}
        for terms, support in zip(term_sets.sets, term_sets.supports, strict=True)
    ]


def corpus_supports(training: Training, term_sets: TermSets) -> TermSets:
    """The same sets, counted in rows of the corpus instead of distinct documents of the sample."""
    supports = containing(training.written, term_sets.matrix).T @ training.rows
    return TermSets.of(zip(term_sets.sets, supports.round(), strict=True), term_sets.term_count)


def sets_by_cluster(training: Training, term_sets: TermSets, cluster: Labels, k: int) -> list[list[int]]:
    """Set numbers: long ones that many of the cluster's documents hold, and few others, come first."""
    chosen: list[list[int]] = [[] for _ in range(k)]
    if not len(term_sets):
        return chosen
    sets = term_sets.matrix[:MOST_CONSIDERED]
    inside = (members(cluster, k) @ scale_rows(containing(training.written, sets), training.rows)).toarray()
    owner, most = inside.argmax(axis=0), inside.max(axis=0)
    worth = most**2 / inside.sum(axis=0).clip(1) * np.diff(sets.indptr)
    for number in np.argsort(-worth, kind="stable")[: (worth > 0).sum()].tolist():
        if len(chosen[owner[number]]) < PER_CLUSTER:
            chosen[owner[number]].append(number)
    return chosen
