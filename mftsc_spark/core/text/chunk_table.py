"""A cache of the columns that each chunk counts towards, laid out to be read with array operations."""

from collections.abc import Callable
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

MOST_ENTRIES = 4_000_000  # chunks and their columns; a full table starts again
MOST_LETTERS = 16_000_000

Analysis = tuple[tuple[int, ...], bool]  # a chunk's columns, and whether its text needs cleaning


class ChunkTable:
    _rows: dict[str, int]
    _starts: NDArray[np.int32]
    _columns: NDArray[np.int32]
    _cues: NDArray[np.bool_]
    _letters: int

    def __init__(self) -> None:
        self._clear()

    def look_up(
        self, chunks: list[str], analyse: Callable[[str], Analysis]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
        """The chunks' columns end to end, where each chunk's start, and which chunks are cues."""
        if 3 * len(self._rows) + self._starts[len(self._rows)] > MOST_ENTRIES or self._letters > MOST_LETTERS:
            self._clear()
        rows = np.fromiter(map(self._rows.get, chunks, repeat(-1)), np.int32, len(chunks))
        if len(new := np.flatnonzero(rows < 0)):
            rows[new] = len(self._rows) + np.arange(len(new))
            self._add([chunks[place] for place in new.tolist()], analyse)
        firsts = self._starts[rows]
        lengths = self._starts[rows + 1] - firsts
        starts = np.concatenate([[0], lengths.cumsum()], dtype=np.int32)
        places = np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1], dtype=np.int32)
        return self._columns[places], starts, self._cues[rows]

    def _add(self, chunks: list[str], analyse: Callable[[str], Analysis]) -> None:
        columns, cues = zip(*map(analyse, chunks), strict=True)
        row, end = len(self._rows), self._starts[len(self._rows)]
        self._starts = _written(self._starts, row + 1, end + np.cumsum(list(map(len, columns))))
        self._columns = _written(self._columns, end, np.fromiter(chain.from_iterable(columns), np.int32))
        self._cues = _written(self._cues, row, np.array(cues))
        self._rows.update(zip(chunks, range(row, row + len(chunks)), strict=True))
        self._letters += sum(map(len, chunks))

    def _clear(self) -> None:
        self._rows = {}
        self._starts, self._columns = np.zeros(1, np.int32), np.zeros(0, np.int32)
        self._cues, self._letters = np.zeros(0, bool), 0


def _written(array: NDArray, at: int, values: NDArray) -> NDArray:
    """Room doubles, so that adding a few chunks does not copy them all."""
    if at + len(values) > len(array):
        array = np.resize(array, 2 * (at + len(values)))
    array[at : at + len(values)] = values
    return array
