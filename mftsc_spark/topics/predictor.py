"""A batch of texts in, the assignment columns out."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import entry_rows, keep_entries, slices, strongest
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.text.chunks import as_text
from mftsc_spark.topics.classifier import Choice, Chooser, Subtopics, fit_vectors, scores_of

STATUSES = ("assigned", "empty", "no_known_terms", "too_large", "unreadable")
ASSIGNED, EMPTY, NO_KNOWN_TERMS, TOO_LARGE, UNREADABLE = range(len(STATUSES))
MATCHED_TERMS = 5
BYTES_AT_ONCE = 24_000_000  # bounds a worker's memory, whatever size of batch Spark sends


@cache
def schema_of(explain: bool) -> pa.Schema:
    fields = [
        ("cluster_id", pa.int32()),
        ("subtopic_id", pa.int32()),
        ("score", pa.float64()),
        ("status", pa.string()),
    ]
    explanation = [("matched_terms", pa.list_(pa.string())), ("runner_up_id", pa.int32())]
    return pa.schema(fields + explanation * explain)


@dataclass(frozen=True)
class Assigner:
    """All that executors need of a model. A row's result depends on its text alone."""

    vocabulary: Vocabulary
    chooser: Chooser
    subtopics: Subtopics
    cluster_ids: NDArray[np.int32]
    poor_fit: float  # a document with a lower cosine to its subtopic scores 0
    max_bytes: int

    def assign(
        self, texts: pa.Array, explain: bool = False, rejected: NDArray | None = None
    ) -> pa.RecordBatch:
        """`texts` are strings or bytes. `rejected` has a status for rows already turned away, else 0."""
        sizes = _sizes(texts)
        rejected = np.zeros(len(texts), np.int8) if rejected is None else rejected
        room = sizes + 2 * len(self.cluster_ids)  # short texts need more for their scores
        parts = [
            self._assign(texts[rows], sizes[rows], rejected[rows], explain)
            for rows in slices(np.concatenate([[0], room.cumsum()]), BYTES_AT_ONCE)
        ]
        columns = parts[0] if len(parts) == 1 else list(map(pa.concat_arrays, zip(*parts, strict=True)))
        return pa.record_batch(columns, schema=schema_of(explain))

    def _assign(self, raw: pa.Array, sizes: NDArray, rejected: NDArray, explain: bool) -> list[pa.Array]:
        status = np.where((rejected == ASSIGNED) & (sizes > self.max_bytes), TOO_LARGE, rejected)
        texts = as_text(pc.if_else(status == ASSIGNED, raw, None) if status.any() else raw)
        written = self.vocabulary.count(texts)
        counts = self.vocabulary.own(written)
        choice = self.chooser.choose(counts, written)
        subtopic, cosine = self.subtopics.nearest(fit_vectors(counts, self.vocabulary.idf), choice.cluster)

        missing = choice.cluster < 0
        if len(rows := np.flatnonzero(missing & (status == ASSIGNED))):
            status[rows] = _reasons(texts.take(rows), sizes[rows])
        columns = [
            pa.array(self.cluster_ids[choice.cluster], mask=missing),
            pa.array(subtopic.astype(np.int32), mask=missing),
            pa.array(scores_of(choice.certainty, cosine, self.poor_fit), mask=missing),
            self._statuses.take(status),
        ]
        if explain:
            runner_up = pa.array(self.cluster_ids[choice.runner_up], mask=choice.runner_up < 0)
            columns += [self._matched_terms(counts, choice), runner_up]
        return columns

    def deciding_terms(self, counts: csr_array, choice: Choice) -> csr_array:
        """Each row's columns are the terms that spoke most for its cluster, strongest first."""
        evidence = self.chooser.evidence(counts, choice)
        best = strongest(keep_entries(evidence, evidence.data > 0), MATCHED_TERMS)
        order = np.lexsort((best.indices, -best.data, entry_rows(best)))
        return csr_array((best.data[order], best.indices[order], best.indptr), best.shape)

    def _matched_terms(self, counts: csr_array, choice: Choice) -> pa.Array:
        terms = self.deciding_terms(counts, choice)
        starts = pa.array(terms.indptr, pa.int32())
        return pa.ListArray.from_arrays(
            starts, self._forms.take(terms.indices), mask=pa.array(choice.cluster < 0)
        )

    @cached_property
    def _forms(self) -> pa.Array:
        return pa.array(self.vocabulary.forms, pa.string())

    @cached_property
    def _statuses(self) -> pa.Array:
        return pa.array(STATUSES)


def _sizes(texts: pa.Array) -> NDArray[np.int64]:
    sizes = pc.binary_length(texts)
    return (sizes.fill_null(0) if sizes.null_count else sizes).to_numpy().astype(np.int64)


def _reasons(texts: pa.Array, sizes: NDArray) -> NDArray:
    """Why these texts have no cluster. One that had bytes and is now null was not UTF-8."""
    is_null = texts.is_null().to_numpy(zero_copy_only=False)
    is_blank = _sizes(pc.utf8_trim_whitespace(texts)) == 0
    return np.select([is_null & (sizes > 0), is_blank], [UNREADABLE, EMPTY], NO_KNOWN_TERMS)
