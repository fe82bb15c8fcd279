"""The two views of documents that the refinement works on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.core.matrices import Floats, row_sums, scale_columns, scale_rows, unit_rows, with_values

HINT_WEIGHT = 0.25
LENGTH_DISCOUNT = 0.4  # a document weighs its length to the power of 1 less this


@dataclass(frozen=True)
class Space:
    directions: csr_array  # log-tf-idf of unit length, for cosines
    masses: csr_array  # weighted counts, for likelihoods

    @classmethod
    def of(cls, counts: csr_array, idf: Floats, term_weights: Floats) -> "Space":
        masses = scale_columns(counts, term_weights)
        masses = scale_rows(masses, row_sums(masses, masses.data).clip(1e-6) ** -LENGTH_DISCOUNT)
        return cls(directions(counts, idf), masses)

    def __len__(self) -> int:
        return self.directions.shape[0]

    def take(self, rows: NDArray[np.intp]) -> "Space":
        return Space(self.directions[rows], self.masses[rows])

    def over(self, columns: NDArray[np.intp]) -> "Space":
        return Space(unit_rows(self.directions[:, columns]), self.masses[:, columns])


def directions(counts: csr_array, idf: Floats) -> csr_array:
    return unit_rows(scale_columns(with_values(counts, np.log1p(counts.data, dtype=np.float32)), idf))
