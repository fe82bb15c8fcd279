"""Documents to quote: typical ones, and ones on a border."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.documents import Documents
from mftsc_spark.features.vectors import tfidf_with_unknowns
from mftsc_spark.matrices import Labels, groups_of
from mftsc_spark.naming.reader import Reader
from mftsc_spark.text.patterns import matches
from mftsc_spark.text.privacy import ADDRESS, masked, with_placeholders
from mftsc_spark.text.words import plain_text
from mftsc_spark.topics.predictor import Prediction, Predictor
from mftsc_spark.topics.topic import Example, Topic

TYPICAL, BORDERLINE = 5, 3
QUOTED_LETTERS = 360
CONSIDERED = 40
TOO_ALIKE = 0.7  # cosine


@dataclass(frozen=True)
class Examples:
    predictor: Predictor
    documents: Documents
    counts: csr_array
    found: Prediction

    @classmethod
    def of(cls, predictor: Predictor, documents: Documents) -> Self:
        features, found = predictor.read(documents)
        return cls(predictor, documents, features.counts, found)

    def added_to(self, topics: list[Topic]) -> list[Topic]:
        found, ids = self.found, self.predictor.cluster_ids.tolist()
        vectors = tfidf_with_unknowns(self.counts, self.predictor.vocabulary.idf)[:, 1:]
        groups = groups_of(np.where(found.is_foreign, -1, found.cluster) + 1, len(ids) + 1)[1:]
        chosen = {
            key: (self._typical(rows, vectors), self._borderline(rows, vectors))
            for key, rows in zip(ids, groups, strict=True)
        }
        quotes, added = self._quotes(np.concatenate([rows for pair in chosen.values() for rows in pair])), []
        for topic in topics:
            typical, borderline = chosen[topic.cluster_id]
            near = [quotes[row].but(runner_up_id=ids[found.runner_up[row]]) for row in borderline]
            added.append(topic.but(examples=[quotes[row] for row in typical], borderline=near))
        return added

    def _typical(self, rows: Labels, vectors: csr_array) -> Labels:
        return typical(rows, vectors, self.documents.weights, 1 + self.found.score[rows], TYPICAL)

    def _borderline(self, rows: Labels, vectors: csr_array) -> Labels:
        runner_up, score = self.found.runner_up, self.found.score
        rows = rows[(runner_up[rows] >= 0) & (score[rows] > 0) & (score[rows] < 0.5)]
        return _distinct(rows, vectors, score[rows], BORDERLINE)

    def _quotes(self, rows: Labels) -> dict[int, Example]:
        vocabulary, found, documents = self.predictor.vocabulary, self.found, self.documents.take(rows)
        own = vocabulary.tokenizer.own_words(documents.texts)
        deciding = self.predictor.deciding_terms(self.counts[rows], found, rows)
        readers, languages = Reader.each_language(vocabulary), vocabulary.tokenizer.language_of_each(own)
        ids, quotes = quotable_ids(documents), {}
        for place, (row, text) in enumerate(zip(rows.tolist(), quoted(own), strict=True)):
            columns = deciding.indices[deciding.indptr[place] : deciding.indptr[place + 1]]
            matched = readers[languages[place]].occurrences(
                {vocabulary.terms[each] for each in columns}, text
            )
            quotes[row] = Example(
                id=ids[place], text=with_placeholders(text), score=found.score[row], matched_terms=matched
            )
        return quotes


def typical(
    rows: Labels, vectors: csr_array, copies: NDArray[np.int64], worth: NDArray | int, count: int
) -> Labels:
    """Those of the `rows` that are nearest their centre, each times its `worth`, and unlike each other."""
    own = vectors[rows]
    return _distinct(rows, vectors, -(own @ (own.T @ np.sqrt(copies[rows], dtype=np.float32))) * worth, count)


def quoted(own_words: pa.Array) -> list[str]:
    # Once its markup and entities are gone, a text may show a secret that they hid.
    texts = masked(
        pa.array([" ".join(plain_text(text).split()) for text in own_words.to_pylist()], pa.string())
    )
    return [
        text if len(text) <= QUOTED_LETTERS else text[:QUOTED_LETTERS].rstrip() + "…"
        for text in texts.to_pylist()
    ]


def _distinct(rows: Labels, vectors: csr_array, order: NDArray, count: int) -> Labels:
    rows = rows[np.argsort(order, kind="stable")[:CONSIDERED]]
    cosines = (vectors[rows] @ vectors[rows].T).toarray()
    kept: list[int] = []
    for place in range(len(rows)):
        if len(kept) < count and (cosines[place, kept] < TOO_ALIKE).all():
            kept.append(place)
    return rows[kept]


def quotable_ids(documents: Documents) -> list[int | str | None]:
    """Some systems know a row by its writer's address."""
    ids = documents.ids.cast(pa.string())
    return [
        None if is_address else each
        for each, is_address in zip(documents.ids.to_pylist(), matches(ids, ADDRESS), strict=True)
    ]
