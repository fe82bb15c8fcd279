"""What a model hands on to the next fit beside its tree: absent topics, and how common each term was."""

from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.matrices import (
    Floats,
    keep_entries,
    scale_rows,
    strongest,
    unit_rows,
    with_values,
)
from mftsc_spark.records import Record
from mftsc_spark.topics.memory import Memory
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.tree import Level, TopicTree

SIGNATURE_TERMS = 60  # enough to know a topic again after its leading words have changed
CORPUS_PART = 0.9  # of its mean is taken off; with all of it, a lone cluster would have no signature
SAME_TOPIC = 0.5  # the cosine of two signatures from which they have more in common than not
REMEMBERED_RUNS, MOST_ABSENT = 100, 2000  # these bound the model's size


class KnownTopic(Record):
    cluster_id: int
    name: Name
    signature: dict[str, float]  # by each term's digest, so that no word outlives the rows that had it
    absent_runs: int = 0


@dataclass(frozen=True)
class History:
    absent: list[KnownTopic]  # or too thin to go by
    next_id: int
    rates: Floats  # each term's share of the documents
    baseline: Floats  # the same, averaged over recent runs
    heirs: dict[int, int]  # for a node that has gone: the topic that took most of its documents
    memory: Memory

    @property
    def names(self) -> dict[int, Name]:
        return {topic.cluster_id: topic.name for topic in self.absent}

    @property
    def absent_ids(self) -> set[int]:
        return {*self.names, *self.memory.paths.ravel().tolist()}


def digest(term: str) -> str:
    return f"{crc32(term.encode()):08x}"


def still_remembered(known: list[KnownTopic], present: set[int]) -> list[KnownTopic]:
    gone = [t.but(absent_runs=t.absent_runs + 1) for t in known if t.cluster_id not in present]
    return [topic for topic in gone if topic.absent_runs <= REMEMBERED_RUNS][:MOST_ABSENT]


def signatures_of(sums: csr_array, sizes: NDArray) -> csr_array:
    """(clusters, terms), of unit length: what each has more of than the corpus does, from tf-idf sums."""
    means = scale_rows(sums, 1 / sizes.clip(1)).sorted_indices()
    excess = with_values(means, means.data - CORPUS_PART * (sums.sum(axis=0) / sizes.sum())[means.indices])
    return unit_rows(strongest(keep_entries(excess, excess.data > 0), SIGNATURE_TERMS))


def as_known(tree: TopicTree, level: Level, vocabulary: Vocabulary) -> list[KnownTopic]:
    sums, known = tree.sums(level), []
    signatures = signatures_of(sums.tfidf, sums.sizes)
    for node, (start, end) in zip(tree.levels[level], pairwise(signatures.indptr), strict=True):
        entries = zip(signatures.indices[start:end], signatures.data[start:end].tolist(), strict=True)
        signature = {digest(vocabulary.terms[term]): round(weight, 4) for term, weight in entries}
        known.append(KnownTopic(cluster_id=node.id, name=node.name, signature=signature))
    return known


def signatures_over(known: list[KnownTopic], vocabulary: Vocabulary) -> csr_array:
    """Their signatures over another fit's terms. What is lost of a unit length is no longer written."""
    column_of = {digest(term): column for column, term in enumerate(vocabulary.terms)}
    cells = [
        (row, column_of[term], weight)
        for row, topic in enumerate(known)
        for term, weight in topic.signature.items()
        if term in column_of
    ]
    rows, columns, weights = np.array(cells).reshape(-1, 3).T
    places = (rows.astype(np.int32), columns.astype(np.int32))
    return csr_array((weights.astype(np.float32), places), (len(known), len(vocabulary.terms)))
