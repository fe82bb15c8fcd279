"""A cache from short strings to numbers, which answers in a few nanoseconds."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mftsc_spark.compiling import compiled
from mftsc_spark.text.chunks import bytes_of

WIDTH = 24  # bytes of a key, in three words; a longer piece is never cached
PROBES = 4

_FIRST_BYTES = (255 * np.tri(WIDTH + 1, WIDTH, -1, np.uint8)).view(np.uint64)  # a mask for each length
_MIXER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)

type Numbers = NDArray[np.int32]
type Words = NDArray[np.uint64]
type Places = NDArray[np.integer]


class PieceCache:
    """A hash table of fixed size. A piece whose few slots are taken stays out: common ones come early.

    A key is padded with zeros, so pieces that differ only in zeros at the end must have one number.
    """

    def __init__(self, slots: int) -> None:
        self._slots = np.zeros((slots + PROBES, 4), np.uint64)  # a key, then its number plus one

    def numbers(self, pieces: pa.Array, on_miss: Callable[[pa.Array], Numbers]) -> Numbers:
        data, cuts = bytes_of(pieces)
        padded = np.concatenate([np.frombuffer(data, np.uint8), np.zeros(WIDTH, np.uint8)])
        words = np.ndarray(len(padded) - 7, np.uint64, padded, strides=[1])  # one starts at every byte
        numbers = np.full(len(pieces), -1, np.int32)
        _exchange(self._slots, words, cuts[:-1], cuts[1:], numbers)
        missed = np.flatnonzero(numbers < 0)
        numbers[missed] = found = on_miss(pieces.take(missed))
        _exchange(self._slots, words, cuts[missed], cuts[missed + 1], found)
        return numbers


@compiled
def _exchange(slots: Words, words: Words, starts: Places, ends: Places, numbers: Numbers) -> None:
    """Fetch the number of each piece that is there, and store that of each other, unless it is -1."""
    for piece in range(len(numbers)):
        start, length = starts[piece], ends[piece] - starts[piece]
        if length <= WIDTH:
            a = words[start] & _FIRST_BYTES[length, 0]
            b = words[start + 8] & _FIRST_BYTES[length, 1]
            c = words[start + 16] & _FIRST_BYTES[length, 2]
            mixed = np.int64(((c * _MIXER + b) * _MIXER + a) * _MIXER >> _HALF)
            first = mixed * (len(slots) - PROBES) >> 32
            for slot in range(first, first + PROBES):
                if not slots[slot, 3]:
                    slots[slot, 0], slots[slot, 1], slots[slot, 2] = a, b, c
                    slots[slot, 3] = numbers[piece] + 1
                    break
                if slots[slot, 0] == a and slots[slot, 1] == b and slots[slot, 2] == c:
                    numbers[piece] = np.int64(slots[slot, 3]) - 1
                    break
