"""Mined term sets as people read them, each under the cluster that holds most of its documents."""

import numpy as np

from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels, members, scale_rows
from mftsc_spark.termsets.grouping import containing
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.topics.topic import TermSet

PER_CLUSTER = 8
MOST_CONSIDERED = 20_000


def in_words(training: TrainingSet, term_sets: TermSets, estimated: bool) -> list[TermSet]:
    forms = training.vocabulary.forms
    return [
        TermSet(terms=sorted(forms[term] for term in terms), support=support, estimated=estimated)
        for terms, support in zip(term_sets.sets, term_sets.supports, strict=True)
    ]


def sets_by_cluster(
    training: TrainingSet, term_sets: TermSets, worded: list[TermSet], cluster: Labels, k: int
) -> list[list[TermSet]]:
    """Long ones that many of the cluster's documents hold, and few others, come first."""
    chosen: list[list[TermSet]] = [[] for _ in range(k)]
    if not len(term_sets):
        return chosen
    sets = term_sets.matrix[:MOST_CONSIDERED]
    holders = scale_rows(containing(training.features.raw_counts, sets), training.rows)
    inside = (members(cluster + 1, k + 1)[1:] @ holders).toarray()
    owner, most = inside.argmax(axis=0), inside.max(axis=0)
    worth = most**2 / inside.sum(axis=0).clip(1) * np.diff(sets.indptr)
    for number in np.argsort(-worth, kind="stable")[: (worth > 0).sum()].tolist():
        if len(chosen[owner[number]]) < PER_CLUSTER:
            chosen[owner[number]].append(worded[number])
    return chosen
