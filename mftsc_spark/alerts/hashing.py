"""A text's words and pairs of words as cells of hashed tables, which no model's vocabulary affects."""

from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from mftsc_spark.matrices import entry_rows
from mftsc_spark.text.lexicon import is_topical
from mftsc_spark.text.token_table import Token
from mftsc_spark.text.tokenizer import TokenizedTexts

CELLS = 1 << 22  # in each table
# Among a million rows, a few dozen show only in the last: their words are common, but not in such rows.
WORDS, PAIRS, OUTLANDISH_WORDS = TABLES = range(3)
LETTERS = 6  # of a word, less a plural's s. A stemmer is too slow for words that are met once.
MOST_PAIRED = 24  # words. A longer text has too many pairs, and rare words enough to do without.

type Cells = NDArray[np.int32]


@dataclass(frozen=True)
class Items:
    """An entry for each cell that a text holds."""

    texts: NDArray[np.int32]
    cells: Cells


@dataclass(frozen=True)
class Words:
    held: csr_array  # (texts, words)
    codes: Cells  # of each word. A pair's is the sum of its two.
    is_outlandish: NDArray[np.bool_]  # of each text

    @classmethod
    def of(cls, tokenized: TokenizedTexts, is_outlandish: ArrayLike = False) -> Self:
        codes, words = np.unique(np.r_[tokenized.mapped("cells", _codes), -1], return_inverse=True)
        held = tokenized.count_tokens((words[:-1] - 1).astype(np.int32), max(len(codes) - 1, 1))
        codes = (codes[1:] if len(codes) > 1 else codes + 1).astype(np.int32)
        return cls(held, codes, np.broadcast_to(is_outlandish, held.shape[0]))

    def __len__(self) -> int:
        return self.held.shape[0]

    @property
    def is_long(self) -> NDArray[np.bool_]:
        return np.diff(self.held.indptr) > MOST_PAIRED

    def take(self, texts: NDArray[np.bool_]) -> Self:
        return self if texts.all() else type(self)(self.held[texts], self.codes, self.is_outlandish[texts])

    def items(self) -> Items:
        codes, lengths = self.codes[self.held.indices], np.diff(self.held.indptr)
        holders, again = entry_rows(self.held), self.is_outlandish.repeat(lengths)
        texts, cells = [holders, holders[again]], [codes, OUTLANDISH_WORDS * CELLS + codes[again]]
        for length in range(2, MOST_PAIRED + 1):
            rows, (first, second) = np.flatnonzero(lengths == length), np.triu_indices(length, 1)
            each = codes[self.held.indptr[rows, None] + np.arange(length)]
            texts.append(rows.astype(np.int32).repeat(len(first)))
            cells.append(PAIRS * CELLS + (each[:, first] + each[:, second]).ravel() % CELLS)
        return Items(np.concatenate(texts), np.concatenate(cells))

    def holding(self, cells: Cells) -> csr_array:
        """(texts, cells): 1 where the text has that one of the `cells`, which are sorted."""
        items = self.items()
        has = np.isin(items.cells, cells, kind="table")
        places = items.texts[has], cells.searchsorted(items.cells[has]).astype(np.int32)
        return csr_array((np.ones(has.sum(), np.int32), places), (len(self), len(cells))).sign()


def _codes(tokens: list[Token]) -> Cells:
    """-1 for a stop word."""
    words = pc.utf8_lower(pa.array([word for _, word in tokens], pa.string()))
    starts = pc.utf8_slice_codeunits(pc.utf8_rtrim(words, "s"), 0, LETTERS).cast("binary").to_pylist()
    # Like words have related checksums, whose sums would collide.
    codes = np.fromiter(map(crc32, starts), np.uint32) * np.uint32(0x9E3779B1)
    codes = (codes ^ codes >> 15) * np.uint32(0x85EBCA77) // ((1 << 32) // CELLS)
    return np.where([is_topical(term) for term, _ in tokens], codes.astype(np.int32), -1).astype(np.int32)
