"""A number for each short piece of text, kept where array operations can find it by its bytes."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mftsc_spark.core.text.chunks import SPACE, Pieces

KEY_BYTES = 16
_KEY = np.dtype(f"V{KEY_BYTES}")
_MASKS = (255 * np.tri(KEY_BYTES + 1, KEY_BYTES, -1, np.uint8)).view(np.uint64)  # row n keeps n bytes
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


class PieceCache:
    """Each piece has one slot, which the latest to want it takes. A blank piece has the number 0."""

    def __init__(self, bits: int) -> None:
        self._keys = np.zeros(1 << bits, _KEY)
        self._numbers = np.zeros(1 << bits, np.int32)
        self._shift = np.uint64(64 - bits)

    def numbers(self, pieces: Pieces, look_up: Callable[[pa.Array], NDArray[np.int32]]) -> NDArray[np.int32]:
        """`look_up` is asked about the pieces that are not here."""
        keys = _keys(pieces)
        slots = ((keys[:, 0] * _MIXERS[0] + keys[:, 1] * _MIXERS[1]) >> self._shift).view(np.int64)
        numbers = self._numbers.take(slots)
        halves_differ = self._keys.take(slots).view(np.uint64) != keys.reshape(-1)
        if len(missed := (halves_differ.view(np.uint16) > 0).nonzero()[0]):
            numbers[missed] = look_up(pieces.strings().take(missed))
            whole = missed[keys.view(np.uint8)[missed, -1] <= SPACE]  # the piece ends within its key
            self._keys[slots[whole]] = keys.view(_KEY)[whole, 0]
            self._numbers[slots[whole]] = numbers[whole]
        return numbers


def _keys(pieces: Pieces) -> NDArray[np.uint64]:
    """Each piece's first bytes, padded with zeros, as two numbers."""
    padded = b"".join([pieces.data, bytes(KEY_BYTES)])
    from_each_byte = np.ndarray(pieces.data.size, _KEY, padded, strides=(1,))
    keys = from_each_byte[pieces.cuts[:-1]].view(np.uint64).reshape(-1, 2)
    keys &= _MASKS.take(pieces.cuts[1:] - pieces.cuts[:-1], axis=0, mode="clip")
    return keys
