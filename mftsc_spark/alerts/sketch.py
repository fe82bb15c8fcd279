"""How many rows hold each word and each pair: a summary of bounded size, with no word in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.alerts.hashing import CELLS, TABLES, Cells, Words
from mftsc_spark.matrices import keep_entries, places_in
from mftsc_spark.topics.decay import kept_share

FORGOTTEN = 0.2  # of a row


@dataclass(frozen=True)
class Sketch:
    counts: csr_array  # one row. Whole numbers until they decay, so their sums ignore order.
    rows: float  # that have a word

    @classmethod
    def at(cls, cells: Cells, counts: NDArray, rows: float) -> Self:
        return cls(csr_array((counts.astype(float), cells, [0, len(cells)]), (1, len(TABLES) * CELLS)), rows)

    @classmethod
    def none(cls) -> Self:
        return cls.at(np.zeros(0, np.int32), np.zeros(0), 0)

    @classmethod
    def of(cls, words: Words) -> Self:
        cells, counts = np.unique(words.items().cells, return_counts=True)
        return cls.at(cells, counts, int(np.count_nonzero(np.diff(words.held.indptr))))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counts + other.counts, self.rows + other.rows)

    def __getitem__(self, cells: Cells) -> NDArray[np.float64]:
        return np.append(self.counts.data, 0)[places_in(self.counts.indices, cells)]

    def followed_by(self, tonight: Self) -> Self:
        kept = kept_share(self.rows, tonight.rows)
        counts = self.counts * kept
        return type(self)(keep_entries(counts, counts.data >= FORGOTTEN), self.rows * kept) + tonight
