"""What a model remembers for the next fit, and the matching of today's clusters with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import (
    Floats,
    Labels,
    keep_entries,
    members,
    scale_rows,
    strongest,
    unit_rows,
    with_values,
)
from mftsc_spark.features.vocabulary import Vocabulary

SIGNATURE_TERMS = 60
SAME_TOPIC = 0.5  # cosine of two signatures
REMEMBERED_RUNS = 100
MOST_ABSENT = 2000
BASELINE_MEMORY = 0.85  # per run; so a topic that creeps in over a week still counts as new


@dataclass(frozen=True)
class KnownTopic:
    cluster_id: int
    name: str
    signature: dict[str, float]
    absent_runs: int = 0


@dataclass(frozen=True)
class Memory:
    topics: tuple[KnownTopic, ...]  # the model's clusters in its order, then those that have gone
    next_id: int
    rates: Floats  # each term's share of the documents
    baseline: Floats  # the same, averaged over recent runs

    def signatures(self, vocabulary: Vocabulary) -> csr_array:
        """(topics, terms) over another fit's terms. What is lost of a unit length is no longer written."""
        known = vocabulary.columns
        cells = [
            (row, known[term], weight)
            for row, topic in enumerate(self.topics)
            for term, weight in topic.signature.items()
            if term in known
        ]
        rows, columns, weights = np.array(cells).reshape(-1, 3).T
        shape = (len(self.topics), len(known))
        return csr_array(
            (weights.astype(np.float32), (rows.astype(np.int32), columns.astype(np.int32))), shape
        )

    def absent(self, present: set[int]) -> list[KnownTopic]:
        gone = [replace(t, absent_runs=t.absent_runs + 1) for t in self.topics if t.cluster_id not in present]
        return [topic for topic in gone if topic.absent_runs <= REMEMBERED_RUNS][:MOST_ABSENT]


def signatures_of(directions: csr_array, labels: Labels, count: int) -> csr_array:
    """(clusters, terms), of unit length: what each has more of than the corpus does."""
    sizes = np.bincount(labels, minlength=count)
    means = scale_rows(members(labels, count) @ directions, 1 / sizes.clip(1))
    means.sort_indices()
    # Not quite all of the mean, or a cluster that is the whole corpus would have nothing left.
    excess = with_values(means, means.data - 0.9 * directions.mean(axis=0)[means.indices])
    return unit_rows(strongest(keep_entries(excess, excess.data > 0), SIGNATURE_TERMS))


def as_words(signature: csr_array, vocabulary: Vocabulary) -> dict[str, float]:
    pairs = zip(signature.indices.tolist(), signature.data.tolist(), strict=True)
    return {vocabulary.terms[column]: round(weight, 4) for column, weight in pairs}


def match(likeness: NDArray[np.floating]) -> Labels:
    """For each cluster (row), its known topic (column) or -1. The most alike pair goes first."""
    matched, used = np.full(len(likeness), -1), set()
    rows, columns = np.nonzero(likeness >= SAME_TOPIC)
    for place in np.argsort(-likeness[rows, columns], kind="stable"):
        if matched[rows[place]] < 0 and columns[place] not in used:
            matched[rows[place]] = columns[place]
            used.add(columns[place])
    return matched


def cluster_ids(
    matched: Labels, sizes: NDArray, known: tuple[KnownTopic, ...], unused: Iterator[int]
) -> NDArray[np.int32]:
    """New ids go to the largest clusters first."""
    ids = np.zeros(len(matched), np.int32)
    for cluster in np.argsort(-sizes, kind="stable"):
        ids[cluster] = known[matched[cluster]].cluster_id if matched[cluster] >= 0 else next(unused)
    return ids


def carried_over(values: Floats, earlier: Vocabulary, vocabulary: Vocabulary) -> Floats:
    """A value for each of the earlier terms, as one for each of today's; 0 for a new term."""
    places = np.array([earlier.columns.get(term, -1) for term in vocabulary.terms])
    return np.where(places >= 0, values[places], 0).astype(np.float32)
