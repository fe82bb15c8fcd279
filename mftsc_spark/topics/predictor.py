"""The one way from a document to its cluster, subtopic and score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.documents import STATUS_NAMES, Documents, Status, byte_sizes
from mftsc_spark.features.matrices import Labels, batches, entry_rows, keep_entries, strongest
from mftsc_spark.features.vectors import tfidf_with_unknowns
from mftsc_spark.features.vocabulary import Features, Vocabulary
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.topics.belonging import Belonging, Centroids, known_share
from mftsc_spark.topics.classifier import Classifier
from mftsc_spark.topics.mixture import mixture
from mftsc_spark.topics.tree import Level, TopicTree

EVEN_MARGIN = 0.25  # the lead over the runner-up that scores one half
LEAST_SCORE = 0.001  # 0 is kept for documents that fit no topic well
MATCHED_TERMS = 5
BYTES_AT_ONCE = 24_000_000  # bounds a worker's memory, whatever size of batch Spark sends
SHARE = pa.struct([("cluster_id", pa.int32()), ("share", pa.float64())])


def assignment_schema(settings: AssignmentSettings) -> pa.Schema:
    fields = [("cluster_id", pa.int32()), ("subtopic_id", pa.int32())]
    fields += [("score", pa.float64()), ("status", pa.string())]
    fields += [("matched_terms", pa.list_(pa.string())), ("runner_up_id", pa.int32())] * settings.explain
    fields += [("cluster_name", pa.string())] + [("topics", pa.list_(SHARE))] * bool(settings.top)
    return pa.schema(fields)


@dataclass(frozen=True)
class Prediction:
    """Topics and subtopics have their numbers in the tree, and -1 is none."""

    cluster: Labels
    runner_up: Labels
    subtopic: Labels
    score: NDArray[np.float64]  # 0 where the document fits no topic well
    is_foreign: NDArray[np.bool_]  # unlike everything in the corpus; it still has its nearest topic here


@dataclass(frozen=True)
class Predictor:
    """All that executors need of a model. A row's result depends on its text alone."""

    vocabulary: Vocabulary
    classifier: Classifier
    centroids: Centroids
    belonging: Belonging
    cluster_ids: NDArray[np.int32]
    cluster_names: list[str]
    subtopic_ids: NDArray[np.int32]
    max_bytes: int

    @classmethod
    def of(
        cls,
        tree: TopicTree,
        vocabulary: Vocabulary,
        classifier: Classifier,
        belonging: Belonging,
        max_bytes: int,
    ) -> Self:
        ids, names = tree.ids(Level.TOPIC), [node.name.text for node in tree.levels[Level.TOPIC]]
        centroids, subtopic_ids = Centroids.of(tree), tree.ids(Level.SUBTOPIC)
        return cls(vocabulary, classifier, centroids, belonging, ids, names, subtopic_ids, max_bytes)

    def predict(self, features: Features) -> Prediction:
        found, bars = self.classifier.classify(features), self.belonging
        vectors = tfidf_with_unknowns(features.counts, self.vocabulary.idf)
        subtopic, cosine = self.centroids.nearest(vectors, found.cluster)
        closeness = cosine * known_share(features.counts, self.vocabulary.is_known) ** bars.power
        score = (1 - EVEN_MARGIN / (found.margin + EVEN_MARGIN)) * bars.degree(closeness)
        score = np.where(closeness < bars.poor, 0, score.astype(float).round(3).clip(LEAST_SCORE))
        return Prediction(found.cluster, found.runner_up, subtopic, score, closeness < bars.no_topic)

    def assign(
        self, texts: pa.Array, settings: AssignmentSettings, statuses: ArrayLike = Status.ASSIGNED
    ) -> pa.Table:
        """The assignment columns of strings or bytes. `statuses` has those of rows already turned away."""
        self.vocabulary.tokenizer.require_segmenters()
        statuses, schema = np.broadcast_to(statuses, len(texts)), assignment_schema(settings)
        room = byte_sizes(texts) + 2 * len(self.cluster_ids)  # short texts need more for their scores
        parts = (
            Documents.of(texts[rows], self.max_bytes, statuses=statuses[rows])
            for rows in batches(room, BYTES_AT_ONCE)
        )
        return pa.Table.from_batches(
            [pa.record_batch(self._columns(part, settings), schema) for part in parts], schema
        )

    def deciding_terms(self, counts: csr_array, cluster: Labels, runner_up: Labels) -> csr_array:
        """Each row's columns are the terms that spoke most for its cluster, strongest first."""
        evidence = self.classifier.evidence(counts, cluster, runner_up)
        best = strongest(keep_entries(evidence, evidence.data > 0), MATCHED_TERMS)
        order = np.lexsort((best.indices, -best.data, entry_rows(best)))
        return csr_array((best.data[order], best.indices[order], best.indptr), best.shape)

    def _columns(self, documents: Documents, settings: AssignmentSettings) -> list[pa.Array]:
        features = self.vocabulary.encode(documents)
        found = self.predict(features)
        statuses = np.select(
            [documents.statuses != Status.ASSIGNED, found.cluster < 0, found.is_foreign & settings.abstain],
            [documents.statuses, Status.NO_KNOWN_TERMS, Status.NO_TOPIC],
        )
        missing = statuses != Status.ASSIGNED
        cluster = np.where(missing, -1, found.cluster)
        columns = [
            pa.array(self.cluster_ids[cluster], mask=missing),
            pa.array(self.subtopic_ids[found.subtopic], mask=missing),
            pa.array(found.score, mask=missing),
            pa.array(STATUS_NAMES).take(statuses),
        ]
        if settings.explain:
            terms = self.deciding_terms(features.counts, cluster, found.runner_up)
            forms = pa.array([self.vocabulary.forms[term] for term in terms.indices.tolist()], pa.string())
            columns += [
                pa.ListArray.from_arrays(terms.indptr, forms, mask=pa.array(missing)),
                pa.array(self.cluster_ids[found.runner_up], mask=missing | (found.runner_up < 0)),
            ]
        columns.append(pa.array(self.cluster_names).take(pa.array(cluster, mask=missing)))
        return [*columns, self._shares(features.counts, cluster, settings.top)] if settings.top else columns

    def _shares(self, counts: csr_array, cluster: Labels, most: int) -> pa.Array:
        topics, shares = mixture(self.classifier.likelihoods, counts, cluster, most)
        has = topics >= 0
        pairs = [self.cluster_ids[topics[has]], shares[has].astype(float).round(3)]
        starts = np.append(0, has.sum(axis=1).cumsum())
        return pa.ListArray.from_arrays(
            starts, pa.StructArray.from_arrays(pairs, fields=SHARE), mask=pa.array(cluster < 0)
        )
