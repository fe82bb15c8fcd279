"""Topic matching: which of today's clusters take a known topic's id and name."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import Labels
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.known import SAME_TOPIC, KnownTopic, KnownTopics, signatures_of
from mftsc_spark.topics.previous import PreviousModel, term_rates

# Two clusters that share most of their documents gain this part of that overlap, on top of the cosine of
# their signatures: it settles what the terms leave in doubt.
OVERLAP_WEIGHT = 0.5
BASELINE_MEMORY = 0.85  # for each run; so a topic that creeps in over a week still counts as new


@dataclass(frozen=True)
class Matching:
    ids: list[int]  # of the clusters, in their order
    signatures: csr_array
    names: dict[int, str] = field(default_factory=dict)  # of the ids that were known
    regrouping: Regrouping = field(default_factory=Regrouping)


def match_topics(
    training: TrainingSet,
    cluster: Labels,
    k: int,
    previous: PreviousModel | None,
    new_ids: Iterator[int] | None,
) -> Matching:
    """Without `new_ids`, a cluster that matches no known topic gets the next unused id."""
    signatures = signatures_of(training.vectors.tfidf[training.repeats], cluster[training.repeats], k)
    sizes = np.bincount(cluster, training.rows, k)
    if previous is None:
        return Matching(_ids(sizes, {}, new_ids or count()), signatures)

    flow, fits = np.zeros((previous.k, k)), previous.fits_well & previous.is_related
    np.add.at(flow, (previous.labels[fits], cluster[fits]), training.rows[fits])
    overlap = (2 * flow / (flow.sum(axis=1, keepdims=True) + sizes).clip(1)).T
    similarity = (signatures @ previous.signatures.T).toarray()
    similarity[:, : previous.k] += OVERLAP_WEIGHT * overlap * (overlap > 0.5) * ~previous.have_gone
    known = {number: previous.known.topics[topic] for number, topic in _best_pairs(similarity).items()}
    ids = _ids(sizes, known, new_ids or count(previous.known.next_id))

    returned = [number for number, topic in sorted(known.items()) if topic.absent_runs]
    flow[previous.have_gone] = flow[:, previous.are_novel(signatures)] = flow[:, returned] = 0
    regrouping = Regrouping.of(flow, previous.cluster_ids, ids, [ids[number] for number in returned])
    return Matching(ids, signatures, {topic.cluster_id: topic.name for topic in known.values()}, regrouping)


def known_topics(
    training: TrainingSet, matching: Matching, names: dict[int, str], previous: PreviousModel | None
) -> KnownTopics:
    """What this fit hands on to the next."""
    topics, terms = [], training.vocabulary.terms
    for row, cluster_id in enumerate(matching.ids):
        vector = matching.signatures[[row]]
        signature = {terms[t]: round(w, 4) for t, w in zip(vector.indices, vector.data.tolist(), strict=True)}
        topics.append(
            KnownTopic(cluster_id=cluster_id, name=names[cluster_id], signature=signature, absent_runs=0)
        )
    next_id, rates = max(matching.ids) + 1, term_rates(training)
    if previous is None:
        return KnownTopics(topics, next_id, rates, rates)
    baseline = (
        BASELINE_MEMORY * previous.baseline + (1 - BASELINE_MEMORY) * rates if previous.is_related else rates
    )
    topics += previous.known.absent(set(matching.ids))
    return KnownTopics(topics, max(next_id, previous.known.next_id), rates, baseline)


def _best_pairs(similarity: NDArray[np.floating]) -> dict[int, int]:
    """The known topic (column) of each cluster (row) that has one. The most similar pair goes first."""
    matched: dict[int, int] = {}
    rows, columns = np.nonzero(similarity >= SAME_TOPIC)
    for place in np.argsort(-similarity[rows, columns], kind="stable"):
        if rows[place] not in matched and columns[place] not in matched.values():
            matched[int(rows[place])] = int(columns[place])
    return matched


def _ids(sizes: NDArray, known: dict[int, KnownTopic], new_ids: Iterator[int]) -> list[int]:
    """New ids go to the largest clusters first."""
    by_size = np.argsort(-sizes, kind="stable").tolist()
    ids = {number: known[number].cluster_id if number in known else next(new_ids) for number in by_size}
    return [ids[number] for number in range(len(sizes))]
