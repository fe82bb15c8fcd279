"""Texts as chunks between spaces. Arrow finds them, so that Python sees each distinct chunk only once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

_TRIMMED = ",.!?\"'()[]{}*" + "".join(map(chr, range(33)))


@dataclass(frozen=True)
class Chunks:
    distinct: list[str]
    sequence: NDArray[np.int32]  # every chunk of every text, as a place in `distinct`
    starts: NDArray[np.int32]  # where each text begins in `sequence`, and where the last ends

    @classmethod
    def of(cls, texts: pa.Array) -> "Chunks":
        """Chunks that differ only in ASCII case or outer punctuation are one."""
        pieces, starts = _cut_after_spaces(texts)
        written = pc.dictionary_encode(pieces)
        plain = pc.dictionary_encode(pc.ascii_lower(pc.ascii_trim(written.dictionary, _TRIMMED)))
        sequence = plain.indices.to_numpy().take(written.indices.to_numpy())
        return cls(plain.dictionary.to_pylist(), sequence, starts)

    def matrix(self) -> csr_array:
        """(texts, distinct chunks), with an entry for each occurrence."""
        shape = (len(self.starts) - 1, len(self.distinct))
        return csr_array((np.ones(len(self.sequence), np.int32), self.sequence, self.starts), shape)


def _cut_after_spaces(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The pieces, and each text's first. Unlike Arrow's own split it copies no text, only offsets."""
    texts = texts.fill_null("") if texts.null_count else texts
    _, offsets, data = texts.buffers()
    bounds = (
        np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
        if len(texts)
        else np.zeros(1, np.int32)
    )
    data = data[bounds[0] : bounds[-1]] if data else pa.py_buffer(b"")
    is_cut = np.empty(data.size + 1, bool)
    np.less_equal(np.frombuffer(data, np.uint8), ord(" "), out=is_cut[1:])
    is_cut[bounds - bounds[0]] = True
    cuts = np.flatnonzero(is_cut).astype(np.int32)
    pieces = pa.StringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), data)
    return pieces, np.searchsorted(cuts, bounds - bounds[0]).astype(np.int32)


def as_text(values: pa.Array) -> pa.Array:
    """Strings or bytes as strings; invalid UTF-8 becomes null."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    try:
        return values.cast(pa.string())
    except pa.ArrowInvalid:
        if len(values) == 1:
            return pa.nulls(1, pa.string())
        half = len(values) // 2
        return pa.concat_arrays([as_text(values[:half]), as_text(values[half:])])
