"""The tokens of the chunks that a process has met, so that a batch costs Python little but its new ones."""

from array import array
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import islice, repeat
from threading import Lock

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from mftsc_spark.matrices import ones_at, used_columns
from mftsc_spark.text.chunks import chunks_of, cut_after_spaces
from mftsc_spark.text.piece_cache import Numbers, PieceCache

MOST_MAPPINGS = 4  # that are remembered: a few models', and the alerts'
BYTES_PER_SLOT = 200  # of room, for each slot of the cache: a little less than a chunk takes
_UNSET = np.iinfo(np.int32).min

type Token = tuple[str, str]  # a term, and the word that was written for it
type Numbering = Callable[[list[Token]], ArrayLike]


class TokenTable:
    """It only grows, so a place in it stays good. Threads may share it."""

    def __init__(self, analyse: Callable[[str], list[Token]], room: int) -> None:
        """`room` is the `size` that it should reach at most."""
        self.terms: list[str] = []  # of each chunk's tokens in turn; pairs would take a third more room
        self.words: list[str] = []
        self.size = 0  # about the bytes that CPython needs for it
        self._analyse, self._room, self._lock = analyse, room, Lock()
        self._numbers: dict[str, int] = {}
        self._cache = PieceCache(room // BYTES_PER_SLOT)  # in front of those
        self._starts = array("i", [0])
        self._mappings: dict[Hashable, NDArray[np.int32]] = {}

    def look_up(self, texts: pa.Array) -> tuple[csr_array, "Tokens"]:
        """(texts, chunks), with an entry for each time that a text has a chunk; and those chunks' tokens."""
        pieces, firsts = cut_after_spaces(texts)
        with self._lock:
            chunks = self._cache.numbers(pieces, self._numbers_of)
            numbers, uses = used_columns(ones_at(chunks, firsts, len(self._numbers)))
            starts, ends = np.frombuffer(self._starts, np.int32).take([numbers, numbers + 1])
        sizes = ends - starts
        return uses, Tokens(self, sizes, np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes))

    def tokens(self, places: NDArray[np.intp]) -> list[Token]:
        return [(self.terms[place], self.words[place]) for place in places.tolist()]

    def mapped(self, places: NDArray[np.intp], key: Hashable, numbering: Numbering) -> NDArray[np.int32]:
        with self._lock:
            known = self._mappings.pop(key, np.zeros(0, np.int32))
            if len(known) < len(self.terms):
                known = np.pad(known, (0, 2 * len(self.terms) - len(known)), constant_values=_UNSET)
            if len(new := places[known[places] == _UNSET]):
                known[new] = numbering(self.tokens(new))
            self._mappings = dict([*self._mappings.items(), (key, known)][-MOST_MAPPINGS:])
            return known[places]

    def with_room(self) -> "TokenTable":
        """A full table gives way to one with its first half, since a common chunk is met early."""
        if self.size <= self._room:
            return self
        half = TokenTable(self._analyse, self._room)
        with self._lock:
            half._numbers = dict(islice(self._numbers.items(), len(self._numbers) // 2))
            half._starts = self._starts[: len(half._numbers) + 1]
            end = half._starts[-1]
            half.terms, half.words, half.size = self.terms[:end], self.words[:end], self.size // 2
            half._mappings = {key: each[:end].copy() for key, each in self._mappings.items()}
        return half

    def _numbers_of(self, pieces: pa.Array) -> Numbers:
        found = chunks_of(pieces)
        chunks = found.dictionary.to_pylist()
        numbers = np.fromiter(map(self._numbers.get, chunks, repeat(-1)), np.int32, len(chunks))
        for at in np.flatnonzero(numbers < 0).tolist():
            numbers[at] = self._add(chunks[at])
        return numbers[found.indices]

    def _add(self, chunk: str) -> int:
        for term, word in (tokens := self._analyse(chunk)):
            self.terms.append(term)
            self.words.append(word)
        self.size += 150 + 60 * len(tokens) + len(chunk)
        self._starts.append(len(self.terms))
        self._numbers[chunk] = number = len(self._numbers)
        return number


@dataclass(frozen=True)
class Tokens:
    """Of some chunks, one after another."""

    table: TokenTable
    sizes: NDArray[np.int32]  # how many each chunk has
    places: NDArray[np.intp]

    def listed(self) -> list[Token]:
        return self.table.tokens(self.places)
