"""Topic matching: which of today's nodes take a known one's id, and with it its name."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.clustering.evaluation import contingency
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Floats, Labels
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.guidance.kept import Kept
from mftsc_spark.topics.known import SAME_TOPIC, History, signatures_of, still_remembered
from mftsc_spark.topics.memory import Memory
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.previous import PreviousModel, term_rates
from mftsc_spark.topics.tree import Level, Sums, TopicTree

# Two clusters that share most of their documents gain this part of that overlap, on top of the cosine of
# their signatures: it settles what the terms leave in doubt.
OVERLAP_WEIGHT = 0.5
BASELINE_MEMORY = 0.85  # for each run; so a topic that creeps in over a week still counts as new


def match_topics(
    training: TrainingSet,
    cluster: Labels,
    sums: Sums,
    models: list[PreviousModel],
    kept: Kept,
    new_ids: NewIds,
) -> list[int]:
    """Each cluster's id, by its telling terms, so that a topic is known again after an absence.

    Edited topics have the first claim, then each of the `models` in turn.
    """
    sizes, ids = np.bincount(cluster, training.rows, len(sums.sizes)), kept.ids_of(cluster)
    for model in models:
        flow = _flow(training, cluster, len(sizes), model)
        overlap = (2 * flow / (flow.sum(axis=1, keepdims=True) + sizes).clip(1)).T
        similarity = (signatures_of(sums.tfidf, sums.sizes) @ model.signatures.T).toarray()
        similarity[:, : model.k] += OVERLAP_WEIGHT * overlap * (overlap > 0.5) * ~model.have_gone
        known = [topic.cluster_id for topic in model.known]
        similarity[list(ids)] = similarity[:, np.isin(known, [*ids.values(), *kept.ids])] = 0
        ids |= {number: known[place] for number, place in _best_pairs(similarity).items()}
    return _ids(sizes, ids, new_ids)


def match_by_documents(labels: Labels, count: int, earlier: list[Labels], new_ids: NewIds) -> list[int]:
    """Each theme's or subtopic's id: an earlier one's, if each has most of the other's documents.

    `earlier` has the documents' ids under each model in turn.
    """
    sizes, ids = np.bincount(labels, minlength=count), dict[int, int]()
    for earlier_ids in earlier:
        shared = contingency(labels, earlier_ids)
        numbers, keys = np.unique(labels)[shared.row], np.unique(earlier_ids)[shared.col]
        is_same = (keys >= 0) & (2 * shared.data > np.maximum(sizes[numbers], shared.sum(axis=0)[shared.col]))
        is_same &= ~np.isin(keys, list(ids.values()))
        ids = dict(zip(numbers[is_same].tolist(), keys[is_same].tolist(), strict=True)) | ids
    return _ids(sizes, ids, new_ids)


def regrouping_of(
    training: TrainingSet, cluster: Labels, tree: TopicTree, previous: PreviousModel
) -> Regrouping:
    ids, sums = tree.ids(Level.TOPIC).tolist(), tree.sums(Level.TOPIC)
    absent = {topic.cluster_id for topic in previous.known if topic.absent_runs} | previous.dormant
    returned, flow = (
        [n for n, key in enumerate(ids) if key in absent],
        _flow(training, cluster, len(ids), previous),
    )
    are_novel = previous.are_novel(signatures_of(sums.tfidf, sums.sizes))
    flow[previous.have_gone] = flow[:, are_novel] = flow[:, returned] = 0
    regrouping = Regrouping.of(flow, previous.cluster_ids, ids, [ids[number] for number in returned])
    return replace(regrouping, rows=previous.rows)


def handed_on(
    training: TrainingSet,
    tree: TopicTree,
    previous: PreviousModel | None,
    next_id: int,
    heirs: dict[int, int],
    memory: Memory,
) -> History:
    rates = term_rates(training)
    if previous is None:
        return History([], next_id, rates, rates, heirs, memory)
    baseline = baseline_after(previous.baseline, rates)
    present = set(tree.ids(Level.TOPIC).tolist()) - set(memory.paths[:, Level.TOPIC].tolist())
    absent = still_remembered(previous.known, present)
    return History(absent, next_id, rates, baseline if previous.has_usual_rates else rates, heirs, memory)


def baseline_after(baseline: Floats, rates: Floats) -> Floats:
    return BASELINE_MEMORY * baseline + (1 - BASELINE_MEMORY) * rates


def heirs_of(cluster: Labels, tree: TopicTree, previous: PreviousModel) -> dict[int, int]:
    """For each node that has gone, today or before. One whose subject has gone has none."""
    heirs, today, present = dict[int, int](), tree.ids(Level.TOPIC)[cluster], tree.names
    for ids in (np.where(previous.lasts, each, -1) for each in previous.paths):
        shared = contingency(ids, today)
        keys, topics = np.unique(ids)[shared.row], np.unique(today)[shared.col]
        is_heir = (keys >= 0) & (2 * shared.data > shared.sum(axis=1)[shared.row])
        heirs |= dict(zip(keys[is_heir].tolist(), topics[is_heir].tolist(), strict=True))
    heirs = {key: heir for key, heir in heirs.items() if key not in present}
    earlier = {
        key: heirs.get(heir, heir) for key, heir in previous.history.heirs.items() if key not in present
    }
    return earlier | heirs


def _flow(training: TrainingSet, cluster: Labels, k: int, previous: PreviousModel) -> NDArray[np.floating]:
    """(previous clusters, clusters), in rows that fit both."""
    flow, fits = np.zeros((previous.k, k)), previous.fits_well & previous.is_related
    np.add.at(flow, (previous.labels[fits], cluster[fits]), training.rows[fits])
    return flow


def _best_pairs(similarity: NDArray[np.floating]) -> dict[int, int]:
    """The known topic (column) of each cluster (row) that has one. The most similar pair goes first."""
    matched: dict[int, int] = {}
    rows, columns = np.nonzero(similarity >= SAME_TOPIC)
    for place in np.argsort(-similarity[rows, columns], kind="stable"):
        if rows[place] not in matched and columns[place] not in matched.values():
            matched[int(rows[place])] = int(columns[place])
    return matched


def _ids(sizes: NDArray, known: dict[int, int], new_id: NewIds) -> list[int]:
    """New ids go to the largest first."""
    by_size = np.argsort(-sizes, kind="stable").tolist()
    ids = {number: known[number] if number in known else new_id() for number in by_size}
    return [ids[number] for number in range(len(sizes))]
