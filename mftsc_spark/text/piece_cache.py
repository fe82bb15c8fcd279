"""A number for each short piece of text, kept where array operations can find it by its bytes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.text.chunks import SPACE, Pieces

FEW_PIECES = 100  # fewer are quicker to look up than to find here
MOST_PIECES = 400_000  # at once; each needs some 200 bytes
_MIXERS = np.random.default_rng(0).integers(1 << 63, size=4, dtype=np.uint64) * 2 + 1

LookUp = Callable[[Pieces], NDArray[np.int32]]


class PieceCache:
    """Stands in front of a slower `look_up`, which must give a blank piece the number 0.

    Each piece has one slot, and the latest to want a slot takes it. `key_bytes` is 16 or 32.
    """

    def __init__(self, look_up: LookUp, *, key_bytes: int, bits: int) -> None:
        self._look_up, self._key_bytes = look_up, key_bytes
        self._keys = np.zeros(1 << bits, f"V{key_bytes}")
        self._numbers = np.zeros(1 << bits, np.int32)
        self._masks = (255 * np.tri(key_bytes + 1, key_bytes, -1, np.uint8)).view(np.uint64)
        self._mixers, self._shift = _MIXERS[-key_bytes // 8 :], np.uint64(64 - bits)

    def __call__(self, pieces: Pieces) -> NDArray[np.int32]:
        if len(pieces) < FEW_PIECES:
            return self._look_up(pieces)
        if len(pieces) > MOST_PIECES:
            parts = np.array_split(np.arange(len(pieces)), 1 + len(pieces) // MOST_PIECES)
            return np.concatenate([self(pieces.take(part)) for part in parts])
        keys = self._keys_of(pieces)
        slots = (keys @ self._mixers >> self._shift).view(np.int64)
        numbers = self._numbers.take(slots)
        parts_differ = self._keys.take(slots).view(np.uint64) != keys.reshape(-1)
        missed = (parts_differ.view(f"u{keys.shape[1]}") > 0).nonzero()[0]
        numbers[missed] = self._look_up(pieces.take(missed))
        whole = missed[keys.view(np.uint8)[missed, -1] <= SPACE]  # the piece ends within its key
        self._keys[slots[whole]] = keys.view(self._keys.dtype)[whole, 0]
        self._numbers[slots[whole]] = numbers[whole]
        return numbers

    def _keys_of(self, pieces: Pieces) -> NDArray[np.uint64]:
        """A row for each piece: its first bytes, padded with zeros."""
        padded = b"".join([pieces.data, bytes(self._key_bytes)])
        from_each_byte = np.ndarray(pieces.data.size, self._keys.dtype, padded, strides=(1,))
        keys = from_each_byte[pieces.cuts[:-1]].view(np.uint64).reshape(len(pieces), -1)
        keys &= self._masks.take(np.diff(pieces.cuts), axis=0, mode="clip")
        return keys
