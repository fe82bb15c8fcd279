"""The two views of documents that the refinement works on."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import (
    Floats,
    Labels,
    cluster_sums,
    document_frequencies,
    row_sums,
    scale_columns,
    scale_rows,
    unit_rows,
    with_values,
)

HINT_WEIGHT = 0.25
LENGTH_DISCOUNT = 0.4  # a document weighs its length to the power of 1 less this
LONGEST = 4  # times the median length; a longer document weighs no more
EMPHASIS_POWER = 0.25


@dataclass(frozen=True)
class Space:
    directions: csr_array  # log-tf-idf of unit length, for cosines
    masses: csr_array  # weighted counts, for likelihoods

    @classmethod
    def of(cls, counts: csr_array, idf: Floats, term_weights: Floats) -> "Space":
        directions = scale_columns(with_values(counts, np.log1p(counts.data, dtype=np.float32)), idf)
        masses = scale_columns(counts, term_weights)
        lengths = _lengths(masses)
        weights = lengths.clip(max=LONGEST * np.median(lengths)) ** (1 - LENGTH_DISCOUNT)
        return cls(unit_rows(directions), scale_rows(masses, weights / lengths))

    def __len__(self) -> int:
        return self.directions.shape[0]

    def take(self, rows: Labels) -> "Space":
        return Space(self.directions[rows], self.masses[rows])

    def over(self, columns: Labels) -> "Space":
        return Space(unit_rows(self.directions[:, columns]), self.masses[:, columns])

    def emphasised(self, emphasis: Floats) -> "Space":
        masses = scale_columns(self.masses, emphasis)
        growth = _lengths(masses) / _lengths(self.masses)
        return Space(
            unit_rows(scale_columns(self.directions, emphasis)), scale_rows(masses, growth**-LENGTH_DISCOUNT)
        )

    def emphasis(self, clusterings: list[Labels]) -> Floats:
        """A weight near 1 for each term: more where its documents gather in a few of these clusters."""
        held = with_values(self.masses, np.ones(self.masses.nnz))
        frequencies = document_frequencies(held)
        information = np.zeros(held.shape[1])
        for labels in clusterings:
            counts = cluster_sums(held, labels)
            terms, clusters = np.nonzero(counts)
            inside, chance = counts[terms, clusters], (counts.sum(axis=0) / held.nnz)[clusters]
            # Each document is left out of its own evidence, or every rare term would look telling.
            likelihood = (inside - 1 + 2 * chance) / (frequencies[terms] + 1)
            information += np.bincount(terms, inside * np.log(likelihood / chance), held.shape[1])
        information = (information / frequencies.clip(1)).clip(0)
        usual = max(np.average(information, weights=frequencies), 1e-9)
        return ((information / usual + 0.1) ** EMPHASIS_POWER).astype(np.float32)


def _lengths(masses: csr_array) -> Floats:
    return row_sums(masses, masses.data).clip(1e-6)
