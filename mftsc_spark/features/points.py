"""Documents, or sums of them, in the space where cosines are taken: their words beside their embeddings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from mftsc_spark.matrices import Floats, Labels, row_sums, scale_rows, strongest


@dataclass(frozen=True)
class Points:
    """A document's tf-idf has unit length, and the length of its embedding is what that view weighs."""

    tfidf: csr_array
    embeddings: Floats  # no columns where there are only words

    @classmethod
    def of_words(cls, tfidf: csr_array) -> Self:
        return cls(tfidf, no_embeddings(tfidf.shape[0]))

    def __len__(self) -> int:
        return self.tfidf.shape[0]

    def __getitem__(self, rows: Labels | slice) -> Self:
        return type(self)(self.tfidf[rows], self.embeddings[rows])

    def summed(self, members: csr_array) -> Self:
        """`members` is (sums, points)."""
        return type(self)(members @ self.tfidf, members @ self.embeddings)

    def stacked(self, below: Self) -> Self:
        return type(self)(vstack([self.tfidf, below.tfidf], "csr"), np.r_[self.embeddings, below.embeddings])

    def strongest(self, terms: int) -> Self:
        return type(self)(strongest(self.tfidf, terms), self.embeddings)

    def scaled(self, factors: Floats) -> Self:
        return type(self)(scale_rows(self.tfidf, factors), self.embeddings * factors[:, None])

    @property
    def lengths(self) -> Floats:
        return np.sqrt(row_sums(self.tfidf, self.tfidf.data**2) + squares(self.embeddings))

    def unit(self) -> Self:
        return self.scaled(1 / self.lengths.clip(1e-12))

    def products(self, others: Self) -> Floats:
        """(points, others), dense."""
        by_words = (self.tfidf @ others.tfidf.T.tocsr()).toarray()
        return plus_products(by_words, self.embeddings, others.embeddings)


def no_embeddings(rows: int) -> Floats:
    return np.zeros((rows, 0), np.float32)


def squares(embeddings: Floats) -> Floats:
    return np.einsum("nd,nd->n", embeddings, embeddings)


def directions(embeddings: Floats) -> Floats:
    """Rows of unit length; one of zeros stays so."""
    return embeddings / np.sqrt(squares(embeddings)).clip(1e-12)[:, None]


def precise(embeddings: Floats) -> Floats:
    """For a product that assigns rows. In single precision, its rounding would depend on the batch's size."""
    return embeddings.astype(float)


def plus_products(scores: Floats, embeddings: Floats, others: Floats) -> Floats:
    """Adds in place, and costs nothing where there are only words."""
    if embeddings.shape[1]:
        scores += embeddings @ others.T
    return scores
