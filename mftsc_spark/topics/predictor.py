"""The one way from a document to its cluster, subtopic and score."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.documents import STATUS_NAMES, Documents, Status, byte_sizes
from mftsc_spark.features.matrices import Labels, batches, entry_rows, keep_entries, strongest
from mftsc_spark.features.vectors import tfidf_with_unknowns
from mftsc_spark.features.vocabulary import Features, Vocabulary
from mftsc_spark.topics.classifier import Classifier
from mftsc_spark.topics.subtopics import Subtopics

EVEN_MARGIN = 0.25  # the lead over the runner-up that scores one half
LEAST_SCORE = 0.001  # 0 is kept for documents that fit no topic well
MATCHED_TERMS = 5
BYTES_AT_ONCE = 24_000_000  # bounds a worker's memory, whatever size of batch Spark sends


def assignment_schema(explain: bool) -> pa.Schema:
    ids = [("cluster_id", pa.int32()), ("subtopic_id", pa.int32())]
    explanation = [("matched_terms", pa.list_(pa.string())), ("runner_up_id", pa.int32())]
    return pa.schema([*ids, ("score", pa.float64()), ("status", pa.string()), *explanation * explain])


@dataclass(frozen=True)
class Prediction:
    """Clusters are numbered in the model's order, and -1 is none."""

    cluster: Labels
    runner_up: Labels
    subtopic: Labels
    score: NDArray[np.float64]  # 0 where the document fits no topic well


@dataclass(frozen=True)
class Predictor:
    """All that executors need of a model. A row's result depends on its text alone."""

    vocabulary: Vocabulary
    classifier: Classifier
    subtopics: Subtopics
    cluster_ids: NDArray[np.int32]
    poor_fit: float  # a document with a lower cosine to its subtopic scores 0
    max_bytes: int

    def predict(self, features: Features) -> Prediction:
        found = self.classifier.classify(features)
        vectors = tfidf_with_unknowns(features.counts, self.vocabulary.idf)
        subtopic, cosine = self.subtopics.nearest(vectors, found.cluster)
        score = (1 - EVEN_MARGIN / (found.margin + EVEN_MARGIN)).astype(float).round(3).clip(LEAST_SCORE)
        return Prediction(
            found.cluster, found.runner_up, subtopic, np.where(cosine < self.poor_fit, 0, score)
        )

    def assign(
        self, texts: pa.Array, explain: bool = False, statuses: ArrayLike = Status.ASSIGNED
    ) -> pa.Table:
        """The assignment columns of strings or bytes. `statuses` has those of rows already turned away."""
        statuses, schema = np.broadcast_to(statuses, len(texts)), assignment_schema(explain)
        room = byte_sizes(texts) + 2 * len(self.cluster_ids)  # short texts need more for their scores
        parts = (
            Documents.of(texts[rows], self.max_bytes, statuses=statuses[rows])
            for rows in batches(room, BYTES_AT_ONCE)
        )
        return pa.Table.from_batches(
            [pa.record_batch(self._columns(part, explain), schema) for part in parts], schema
        )

    def deciding_terms(self, counts: csr_array, cluster: Labels, runner_up: Labels) -> csr_array:
        """Each row's columns are the terms that spoke most for its cluster, strongest first."""
        evidence = self.classifier.evidence(counts, cluster, runner_up)
        best = strongest(keep_entries(evidence, evidence.data > 0), MATCHED_TERMS)
        order = np.lexsort((best.indices, -best.data, entry_rows(best)))
        return csr_array((best.data[order], best.indices[order], best.indptr), best.shape)

    def _columns(self, documents: Documents, explain: bool) -> list[pa.Array]:
        features = self.vocabulary.encode(documents)
        found = self.predict(features)
        missing, statuses = found.cluster < 0, documents.statuses
        statuses = np.where(missing & (statuses == Status.ASSIGNED), Status.NO_KNOWN_TERMS, statuses)
        columns = [
            pa.array(self.cluster_ids[found.cluster], mask=missing),
            pa.array(found.subtopic.astype(np.int32), mask=missing),
            pa.array(found.score, mask=missing),
            pa.array(STATUS_NAMES).take(statuses),
        ]
        if explain:
            terms = self.deciding_terms(features.counts, found.cluster, found.runner_up)
            forms = pa.array([self.vocabulary.forms[term] for term in terms.indices.tolist()], pa.string())
            columns += [
                pa.ListArray.from_arrays(terms.indptr, forms, mask=pa.array(missing)),
                pa.array(self.cluster_ids[found.runner_up], mask=found.runner_up < 0),
            ]
        return columns
