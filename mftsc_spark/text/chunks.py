"""Texts as chunks between spaces. Arrow finds them, so that Python sees each distinct chunk only once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

SPACE = ord(" ")  # and every byte below it
_TRIMMED = ",.!?\"'()[]{}*" + "".join(map(chr, range(SPACE + 1)))


@dataclass(frozen=True)
class Pieces:
    """Text cut after each space. Unlike Arrow's own split, the cutting copies no text."""

    data: pa.Buffer
    cuts: NDArray[np.int64]  # where each piece begins in `data`, and where the last ends

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def take(self, places: NDArray[np.intp]) -> "Pieces":
        _, cuts, data = self._strings().take(places).buffers()
        return Pieces(data, np.frombuffer(cuts, np.int64, len(places) + 1))

    def chunks(self) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct chunks, and each piece's place among them. ASCII case and outer punctuation go."""
        chunks = pc.dictionary_encode(pc.ascii_lower(pc.ascii_trim(self._strings(), _TRIMMED)))
        return chunks.dictionary.to_pylist(), chunks.indices.to_numpy()

    def _strings(self) -> pa.Array:
        return pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(self.cuts), self.data)


def cut_after_spaces(texts: pa.Array) -> tuple[Pieces, NDArray[np.int32]]:
    """The pieces, and each text's first, followed by their number."""
    texts = texts.fill_null("") if texts.null_count else texts
    bounds, data = byte_bounds(texts), texts.buffers()[2]
    data = data[bounds[0] : bounds[-1]] if data else pa.py_buffer(b"")
    bounds = bounds - bounds[0]
    is_cut = np.empty(data.size + 1, bool)
    np.less_equal(np.frombuffer(data, np.uint8), SPACE, out=is_cut[1:])
    is_cut[bounds] = True
    cuts = is_cut.nonzero()[0]
    return Pieces(data, cuts), cuts.searchsorted(bounds).astype(np.int32)


def chunk_occurrences(texts: pa.Array) -> tuple[list[str], csr_array]:
    """The distinct chunks, and a (texts, chunks) matrix with an entry for each occurrence."""
    pieces, starts = cut_after_spaces(texts)
    chunks, places = pieces.chunks()
    return chunks, csr_array((np.ones(len(places), np.int32), places, starts), (len(texts), len(chunks)))


def byte_bounds(texts: pa.Array) -> NDArray[np.int32]:
    """Where each text begins in the array's data, and where the last ends."""
    if not len(texts):
        return np.zeros(1, np.int32)
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def as_text(values: pa.Array) -> pa.Array:
    """Strings or bytes as strings; invalid UTF-8 becomes null."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    try:
        return values if values.type == pa.string() else values.cast(pa.string())
    except pa.ArrowInvalid:
        if len(values) == 1:
            return pa.nulls(1, pa.string())
        half = len(values) // 2
        return pa.concat_arrays([as_text(values[:half]), as_text(values[half:])])
