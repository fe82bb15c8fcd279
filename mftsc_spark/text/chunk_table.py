"""The columns that each chunk counts towards: analysed once, then read with array operations."""

from collections.abc import Callable
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mftsc_spark.text.chunks import Pieces, cut_after_spaces
from mftsc_spark.text.cleaning import is_cue
from mftsc_spark.text.piece_cache import PieceCache

MOST_ENTRIES = 4_000_000  # chunks and their columns; a full table starts again
MOST_LETTERS = 16_000_000
BLANK = 0  # the code of a chunk with no column. One with a column has 1 + that; any other, minus its row
_NEW = np.iinfo(np.int32).max


class Occurrences(NamedTuple):
    texts: NDArray[np.int32]
    columns: NDArray[np.int32]
    cued: NDArray[np.int32]  # texts that need cleaning, some of them more than once


class ChunkTable:
    _codes: dict[str, int]
    _starts: NDArray[np.int32]  # of each row in `_columns`
    _columns: NDArray[np.int32]
    _cues: NDArray[np.bool_]

    def __init__(self, columns_of: Callable[[str], list[int]], cache_bits: int) -> None:
        self._columns_of, self._cache_bits = columns_of, cache_bits
        self._clear()

    def occurrences(self, texts: pa.Array) -> Occurrences:
        if 3 * len(self._codes) + self._starts[self._rows] > MOST_ENTRIES or self._letters > MOST_LETTERS:
            self._clear()
        pieces, starts = cut_after_spaces(texts)
        codes = self._cached(pieces)
        owners = np.arange(len(texts), dtype=np.int32).repeat(starts[1:] - starts[:-1])
        plain, listed = (codes > BLANK).nonzero()[0], (codes < BLANK).nonzero()[0]
        rows = -codes[listed]
        firsts, ends = self._starts[rows], self._starts[rows + 1]
        lengths = ends - firsts
        places = (ends - lengths.cumsum()).repeat(lengths) + np.arange(lengths.sum())
        return Occurrences(
            np.concatenate([owners.take(plain), owners[listed].repeat(lengths)]),
            np.concatenate([codes.take(plain) - 1, self._columns[places]]),
            owners[listed[self._cues[rows]]],
        )

    def _look_up(self, pieces: Pieces) -> NDArray[np.int32]:
        chunks, places = pieces.chunks()
        codes = np.fromiter(map(self._codes.get, chunks, repeat(_NEW)), np.int32, len(chunks))
        if len(new := (codes == _NEW).nonzero()[0]):
            codes[new] = self._add([chunks[place] for place in new.tolist()])
        return codes[places]

    def _add(self, chunks: list[str]) -> list[int]:
        codes, cues, listed = [], [], list[list[int]]()
        for chunk in chunks:
            columns, cue = self._columns_of(chunk), is_cue(chunk)
            if cue or len(columns) > 1:
                codes.append(-self._rows - len(listed))
                listed.append(columns)
                cues.append(cue)
            else:
                codes.append(1 + columns[0] if columns else BLANK)
        if listed:
            end = self._starts[self._rows]
            self._starts = _written(self._starts, self._rows + 1, end + np.cumsum(list(map(len, listed))))
            self._columns = _written(self._columns, end, np.fromiter(chain.from_iterable(listed), np.int32))
            self._cues = _written(self._cues, self._rows, np.array(cues))
            self._rows += len(listed)
        self._codes.update(zip(chunks, codes, strict=True))
        self._letters += sum(map(len, chunks))
        return codes

    def _clear(self) -> None:
        wide = PieceCache(self._look_up, key_bytes=32, bits=self._cache_bits)
        self._cached = PieceCache(wide, key_bytes=16, bits=self._cache_bits)  # quicker, and fits most words
        self._codes, self._letters = {}, 0
        self._rows = 1  # row 0 stays empty, as its code is BLANK
        self._starts, self._columns = np.zeros(2, np.int32), np.zeros(0, np.int32)
        self._cues = np.zeros(1, bool)


def _written(array: NDArray, at: int, values: NDArray) -> NDArray:
    """Room doubles, so that adding a few chunks does not copy them all."""
    if at + len(values) > len(array):
        array = np.resize(array, 2 * (at + len(values)))
    array[at : at + len(values)] = values
    return array
