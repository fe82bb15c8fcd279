"""The one way from a document to its cluster, subtopic and score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.documents import STATUS_NAMES, Documents, Status, as_matrix, byte_sizes
from mftsc_spark.features.points import Points
from mftsc_spark.features.vectors import tfidf_with_unknowns
from mftsc_spark.features.vocabulary import Features, Vocabulary
from mftsc_spark.matrices import Floats, Labels, batches, entry_rows, keep_entries, strongest
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.text.tokenizer import TokenizedTexts
from mftsc_spark.topics.belonging import Belonging, familiarity
from mftsc_spark.topics.classifier import Classification, Classifier
from mftsc_spark.topics.guidance.correction import Correction
from mftsc_spark.topics.guidance.pins import Pins
from mftsc_spark.topics.guidance.routes import Routes
from mftsc_spark.topics.mixture import mixture, ranked_shares
from mftsc_spark.topics.tree import Level

EVEN_MARGIN = 0.25  # the lead over the runner-up that scores one half
OUTLANDISH = 0.5  # times the bar for no_topic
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
    """Topics and subtopics have their numbers in the corrected tree, and -1 is none."""

    cluster: Labels
    runner_up: Labels
    subtopic: Labels
    score: NDArray[np.float64]  # 0 where the document fits no topic well
    is_foreign: NDArray[np.bool_]  # unlike everything in the corpus; it still has its nearest topic here
    is_outlandish: NDArray[np.bool_]  # and far more so
    is_ignored: NDArray[np.bool_]
    classes: Classification  # what the classifier chose; none for a document that a pin took elsewhere


@dataclass(frozen=True)
class Predictor:
    """All that executors need of a model. A row's result depends on that row alone."""

    vocabulary: Vocabulary
    classifier: Classifier
    routes: Routes
    pins: Pins | None
    belonging: Belonging
    cluster_ids: NDArray[np.int32]
    cluster_names: list[str]
    subtopic_ids: NDArray[np.int32]
    max_bytes: int

    @classmethod
    def of(
        cls,
        correction: Correction,
        vocabulary: Vocabulary,
        classifier: Classifier,
        belonging: Belonging,
        max_bytes: int,
    ) -> Self:
        """`classifier` is that of the found topics."""
        tree, guidance = correction.tree, correction.guidance
        return cls(
            vocabulary,
            correction.lessons.joined_to(classifier, correction.found, vocabulary),
            Routes.of(correction),
            Pins.of(guidance, vocabulary.tokenizer) if guidance.taught_ids else None,
            belonging,
            tree.ids(Level.TOPIC),
            [node.name.text for node in tree.levels[Level.TOPIC]],
            tree.ids(Level.SUBTOPIC),
            max_bytes,
        )

    @property
    def dimensions(self) -> int:
        """Of the vector that each row must bring, or 0."""
        embedder = self.vocabulary.embedder
        return embedder.record.dimensions if embedder and embedder.record.vectors else 0

    def read(self, documents: Documents) -> tuple[Features, Prediction]:
        return self.read_tokens(self.vocabulary.tokenizer.tokenize(documents.texts), documents.vectors)

    def read_tokens(self, tokenized: TokenizedTexts, vectors: Floats) -> tuple[Features, Prediction]:
        features = self.vocabulary.features(tokenized, vectors)
        return features, self.predict(features, self.pins.topics(tokenized) if self.pins else -1)

    def predict(self, features: Features, pinned: Labels | int = -1) -> Prediction:
        """`pinned` is what `pins` says of the documents."""
        routes, bars, is_free = self.routes, self.belonging, np.less(pinned, 0)
        found = self.classifier.classify(features, routes.allies)
        points = self._points(features)
        centroid, product = routes.nearest(points, found.cluster, pinned)
        closeness = product.clip(0) * familiarity(features.counts, self.vocabulary, bars.power)
        score = (1 - EVEN_MARGIN / (found.margin + EVEN_MARGIN)) * bars.degree(closeness)
        score = np.where(closeness < bars.poor, 0, score.astype(float).round(3).clip(LEAST_SCORE))

        cluster, runner_up = routes.topic_of_centroid[centroid], routes.topics(points, found.runner_up)
        agrees = is_free | (routes.topic_of_class[found.cluster] == cluster)
        return Prediction(
            cluster=cluster,
            runner_up=np.where(agrees & (runner_up != cluster), runner_up, -1),
            subtopic=routes.subtopic_of_centroid[centroid],
            score=np.where(is_free, score, 1),
            is_foreign=is_free & (closeness < bars.no_topic),
            is_outlandish=is_free & (closeness < OUTLANDISH * bars.no_topic),
            is_ignored=(centroid >= 0) & (cluster < 0),
            classes=replace(found, cluster=np.where(agrees, found.cluster, -1)),
        )

    def assign(
        self,
        texts: pa.Array,
        settings: AssignmentSettings,
        statuses: ArrayLike = Status.ASSIGNED,
        onlooker: Callable[[slice, TokenizedTexts, Prediction], None] | None = None,
        vectors: pa.Array | None = None,
    ) -> pa.Table:
        """The assignment columns of strings or bytes. `statuses` has those of rows already turned away.

        An `onlooker` is shown each slice of the texts, and so need not tokenize them again.
        `vectors` are lists of numbers, for a model that has `dimensions`.
        """
        self.vocabulary.tokenizer.require_segmenters()
        statuses, schema, parts = np.broadcast_to(statuses, len(texts)), assignment_schema(settings), []
        room = byte_sizes(texts) + 2 * len(self.cluster_ids) + self.dimensions  # short texts need more
        for rows in batches(room, BYTES_AT_ONCE):
            own = (
                as_matrix(vectors[rows], self.dimensions) if vectors is not None and self.dimensions else None
            )
            documents = Documents.of(texts[rows], self.max_bytes, statuses=statuses[rows], vectors=own)
            tokenized = self.vocabulary.tokenizer.tokenize(documents.texts)
            features, found = self.read_tokens(tokenized, documents.vectors)
            if onlooker:
                onlooker(rows, tokenized, found)
            parts.append(pa.record_batch(self._columns(documents, features, found, settings), schema))
        return pa.Table.from_batches(parts, schema)

    def deciding_terms(
        self, counts: csr_array, found: Prediction, rows: Labels | slice = slice(None)
    ) -> csr_array:
        """Each row's columns are the terms that spoke most for its cluster, strongest first."""
        evidence = self.classifier.evidence(
            counts, found.classes.cluster[rows], found.classes.runner_up[rows]
        )
        best = strongest(keep_entries(evidence, evidence.data > 0), MATCHED_TERMS)
        order = np.lexsort((best.indices, -best.data, entry_rows(best)))
        return csr_array((best.data[order], best.indices[order], best.indptr), best.shape)

    def _points(self, features: Features) -> Points:
        return Points(tfidf_with_unknowns(features.counts, self.vocabulary.idf), features.embeddings)

    def _columns(
        self, documents: Documents, features: Features, found: Prediction, settings: AssignmentSettings
    ) -> list[pa.Array]:
        has_no_terms = (found.cluster < 0) & ~found.is_ignored
        statuses = np.select(
            [
                documents.statuses != Status.ASSIGNED,
                has_no_terms,
                found.is_foreign & settings.abstain,
                found.is_ignored,
            ],
            [documents.statuses, Status.NO_KNOWN_TERMS, Status.NO_TOPIC, Status.IGNORED],
        )
        missing = statuses != Status.ASSIGNED
        cluster, ids = pa.array(found.cluster, mask=missing), pa.array(self.cluster_ids)
        columns = [
            ids.take(cluster),
            pa.array(self.subtopic_ids).take(pa.array(found.subtopic, mask=missing)),
            pa.array(found.score, mask=missing),
            pa.array(STATUS_NAMES).take(statuses),
        ]
        if settings.explain:
            terms = self.deciding_terms(features.counts, found)
            forms = pa.array([self.vocabulary.forms[term] for term in terms.indices.tolist()], pa.string())
            columns += [
                pa.ListArray.from_arrays(terms.indptr, forms, mask=pa.array(missing)),
                ids.take(pa.array(found.runner_up, mask=missing | (found.runner_up < 0))),
            ]
        columns.append(pa.array(self.cluster_names, pa.string()).take(cluster))
        if settings.top:
            columns.append(self._shares(features, found, missing, settings.top))
        return columns

    def _shares(
        self, features: Features, found: Prediction, missing: NDArray[np.bool_], most: int
    ) -> pa.Array:
        classes, shares = mixture(self.classifier.likelihoods, features.counts, found.classes.cluster, most)
        points = self._points(features)
        topics = np.column_stack(
            [found.cluster, *(self.routes.topics(points, each) for each in classes.T[1:])]
        )
        topics, shares = ranked_shares(np.where(missing[:, None], -1, topics), shares)
        has = topics >= 0
        pairs = [self.cluster_ids[topics[has]], shares[has].astype(float).round(3)]
        starts = np.append(0, has.sum(axis=1).cumsum())
        return pa.ListArray.from_arrays(
            starts, pa.StructArray.from_arrays(pairs, fields=SHARE), mask=pa.array(missing)
        )
