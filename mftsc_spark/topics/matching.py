"""Topic matching: which of today's nodes take a known one's id, and with it its name."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.clustering.evaluation import contingency
from mftsc_spark.features.matrices import Labels
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.known import SAME_TOPIC, History, signatures_of, still_remembered
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.previous import PreviousModel, term_rates
from mftsc_spark.topics.tree import Sums

# Two clusters that share most of their documents gain this part of that overlap, on top of the cosine of
# their signatures: it settles what the terms leave in doubt.
OVERLAP_WEIGHT = 0.5
BASELINE_MEMORY = 0.85  # for each run; so a topic that creeps in over a week still counts as new


def match_topics(
    training: TrainingSet, cluster: Labels, sums: Sums, previous: PreviousModel | None, new_ids: NewIds
) -> tuple[list[int], Regrouping]:
    """Each cluster's id, by its telling terms, so that a topic is known again after an absence."""
    sizes = np.bincount(cluster, training.rows, len(sums.sizes))
    if previous is None:
        return _ids(sizes, {}, new_ids.for_topic), Regrouping()

    flow, fits = np.zeros((previous.k, len(sizes))), previous.fits_well & previous.is_related
    np.add.at(flow, (previous.labels[fits], cluster[fits]), training.rows[fits])
    overlap = (2 * flow / (flow.sum(axis=1, keepdims=True) + sizes).clip(1)).T
    signatures = signatures_of(sums.tfidf, sums.sizes)
    similarity = (signatures @ previous.signatures.T).toarray()
    similarity[:, : previous.k] += OVERLAP_WEIGHT * overlap * (overlap > 0.5) * ~previous.have_gone
    known = {number: previous.known[topic] for number, topic in _best_pairs(similarity).items()}
    ids = _ids(sizes, {number: topic.cluster_id for number, topic in known.items()}, new_ids.for_topic)

    returned = [number for number, topic in sorted(known.items()) if topic.absent_runs]
    flow[previous.have_gone] = flow[:, previous.are_novel(signatures)] = flow[:, returned] = 0
    return ids, Regrouping.of(flow, previous.cluster_ids, ids, [ids[number] for number in returned])


def match_by_documents(labels: Labels, count: int, earlier_ids: Labels, new_ids: NewIds) -> list[int]:
    """Each theme's or subtopic's id: an earlier one's, if each has most of the other's documents."""
    shared, sizes = contingency(labels, earlier_ids), np.bincount(labels, minlength=count)
    numbers, ids = np.unique(labels)[shared.row], np.unique(earlier_ids)[shared.col]
    is_same = (ids >= 0) & (2 * shared.data > np.maximum(sizes[numbers], shared.sum(axis=0)[shared.col]))
    kept = dict(zip(numbers[is_same].tolist(), ids[is_same].tolist(), strict=True))
    return _ids(sizes, kept, new_ids.for_other)


def handed_on(training: TrainingSet, ids: list[int], previous: PreviousModel | None, next_id: int) -> History:
    rates = term_rates(training)
    if previous is None:
        return History([], next_id, rates, rates)
    baseline = BASELINE_MEMORY * previous.baseline + (1 - BASELINE_MEMORY) * rates
    absent = still_remembered(previous.known, set(ids))
    return History(absent, next_id, rates, baseline if previous.is_related else rates)


def _best_pairs(similarity: NDArray[np.floating]) -> dict[int, int]:
    """The known topic (column) of each cluster (row) that has one. The most similar pair goes first."""
    matched: dict[int, int] = {}
    rows, columns = np.nonzero(similarity >= SAME_TOPIC)
    for place in np.argsort(-similarity[rows, columns], kind="stable"):
        if rows[place] not in matched and columns[place] not in matched.values():
            matched[int(rows[place])] = int(columns[place])
    return matched


def _ids(sizes: NDArray, known: dict[int, int], new_id: Callable[[], int]) -> list[int]:
    """New ids go to the largest first."""
    by_size = np.argsort(-sizes, kind="stable").tolist()
    ids = {number: known[number] if number in known else new_id() for number in by_size}
    return [ids[number] for number in range(len(sizes))]
