"""What a model hands on to the next fit: each topic that it has known, and how common each term was."""

from dataclasses import dataclass

import numpy as np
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
from mftsc_spark.records import Record

SIGNATURE_TERMS = 60  # enough to know a topic again after its leading words have changed
CORPUS_PART = 0.9  # of its mean is taken off; with all of it, a lone cluster would have no signature
SAME_TOPIC = 0.5  # the cosine of two signatures from which they have more in common than not
REMEMBERED_RUNS, MOST_ABSENT = 100, 2000  # these bound the model's size


class KnownTopic(Record):
    cluster_id: int
    name: str
    signature: dict[str, float]
    absent_runs: int


@dataclass(frozen=True)
class KnownTopics:
    topics: list[KnownTopic]  # the model's clusters in its order, then those that have gone
    next_id: int
    rates: Floats  # each term's share of the documents
    baseline: Floats  # the same, averaged over recent runs

    def signatures(self, vocabulary: Vocabulary) -> csr_array:
        """(topics, terms) over another fit's terms. What is lost of a unit length is no longer written."""
        cells = [
            (row, vocabulary.columns[term], weight)
            for row, topic in enumerate(self.topics)
            for term, weight in topic.signature.items()
            if term in vocabulary.columns
        ]
        rows, columns, weights = np.array(cells).reshape(-1, 3).T
        places = (rows.astype(np.int32), columns.astype(np.int32))
        return csr_array((weights.astype(np.float32), places), (len(self.topics), len(vocabulary.terms)))

    def absent(self, present: set[int]) -> list[KnownTopic]:
        gone = [t.but(absent_runs=t.absent_runs + 1) for t in self.topics if t.cluster_id not in present]
        return [topic for topic in gone if topic.absent_runs <= REMEMBERED_RUNS][:MOST_ABSENT]


def signatures_of(tfidf: csr_array, labels: Labels, count: int) -> csr_array:
    """(clusters, terms), of unit length: what each has more of than the corpus does."""
    sizes = np.bincount(labels, minlength=count)
    means = scale_rows(members(labels, count) @ tfidf, 1 / sizes.clip(1))
    means.sort_indices()
    excess = with_values(means, means.data - CORPUS_PART * tfidf.mean(axis=0)[means.indices])
    return unit_rows(strongest(keep_entries(excess, excess.data > 0), SIGNATURE_TERMS))
