"""The dense view of a document: from its own vector if it brings one, and else from its terms' vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.points import directions, precise, squares
from mftsc_spark.matrices import Floats, Labels, with_values
from mftsc_spark.records import Record


class EmbeddingRecord(Record):
    """Where a model's embeddings come from: one of the first two."""

    encoder: str | None = None  # a model's name or folder, or FUNCTION
    vectors: str | None = None  # a column
    dimensions: int  # of the vectors as they come
    weight: float  # beside 1 for the words; 0 where those suffice


@dataclass(frozen=True)
class Embedder:
    record: EmbeddingRecord
    mean: Floats  # (dimensions,), of the unit vectors that it was fitted on
    axes: Floats  # (dimensions, components), scaled so that usual vectors reach length 1
    term_vectors: Floats  # (terms, components), for each term's log count

    def embed(self, counts: csr_array, vectors: Floats, has_words: NDArray[np.bool_]) -> Floats:
        """A usual one's length is the root of the weight. With neither words nor a vector, it is zero."""
        embeddings = np.zeros((len(has_words), self.axes.shape[1]), np.float32)
        if self.record.vectors and vectors.shape[1] == self.record.dimensions:
            has_own = vectors.any(axis=1)
            embeddings[has_own] = self._projected(vectors[has_own])
            has_words = has_words & ~has_own
        embeddings[has_words] = directions(log_counts(counts[has_words]) @ self.term_vectors)
        return embeddings * self.record.weight**0.5

    def _projected(self, vectors: Floats) -> Floats:
        """A vector about something else lies mostly off the axes. It comes out short, and so near nothing."""
        projected = directions(directions(vectors) - self.mean) @ precise(self.axes)
        return directions(projected) * squares(projected).clip(max=1)[:, None]

    def weighing(self, weight: float) -> Self:
        return replace(self, record=self.record.but(weight=weight))

    def over(self, terms: Sequence[str], places: Labels) -> Self:
        """For other terms, which have these `places` here or -1.

        A new one gets a random vector, which is near no other: the texts that share it are then still alike.
        """
        term_vectors, new = self.term_vectors[places], np.flatnonzero(places < 0)
        lengths = np.sqrt(squares(self.term_vectors))
        usual = np.median(lengths[lengths > 0]) if lengths.any() else 0
        for column in new.tolist():
            drawn = np.random.default_rng(crc32(terms[column].encode())).normal(size=self.axes.shape[1])
            term_vectors[column] = usual * drawn / np.linalg.norm(drawn)
        return replace(self, term_vectors=term_vectors)


def log_counts(counts: csr_array) -> csr_array:
    return with_values(counts, np.log(counts.data + 1, dtype=np.float32))
