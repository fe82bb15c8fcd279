"""Texts as chunks between spaces. Arrow finds them, so that Python sees each distinct chunk only once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.matrices import ones_at

SPACES = "".join(map(chr, range(ord(" ") + 1)))  # with the control codes
OUTER_PUNCTUATION = ",.!?\"'()[]{}*"


def count_chunks(texts: pa.Array) -> tuple[list[str], csr_array]:
    """The distinct chunks, less ASCII case and outer punctuation, and an entry for each use by each text."""
    pieces, starts = cut_after_spaces(texts)
    chunks = chunks_of(pieces)
    return chunks.dictionary.to_pylist(), ones_at(chunks.indices.to_numpy(), starts, len(chunks.dictionary))


def chunks_of(pieces: pa.Array) -> pa.DictionaryArray:
    distinct = pc.dictionary_encode(pieces)
    trimmed = pc.ascii_lower(pc.ascii_trim(distinct.dictionary, OUTER_PUNCTUATION + SPACES))
    return pc.dictionary_encode(trimmed).take(distinct.indices)


def cut_after_spaces(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The pieces, and each text's first, followed by their number. Arrow's own split would copy the text."""
    data, bounds = bytes_of(texts.fill_null("") if texts.null_count else texts)
    is_cut = np.empty(data.size + 1, bool)
    np.less_equal(np.frombuffer(data, np.uint8), ord(" "), out=is_cut[1:])
    is_cut[bounds] = True
    cuts = is_cut.nonzero()[0]
    pieces = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), data)
    return pieces, cuts.searchsorted(bounds).astype(np.int32)


def bytes_of(texts: pa.Array) -> tuple[pa.Buffer, NDArray[np.integer]]:
    """The texts end to end, with no copy; and where each starts, followed by where the last ends."""
    if not len(texts):
        return pa.py_buffer(b""), np.zeros(1, np.int32)
    _, offsets, data = texts.buffers()
    width = np.int64 if texts.type == pa.large_string() else np.int32
    bounds = np.frombuffer(offsets, width)[texts.offset :][: len(texts) + 1]
    return data[bounds[0] : bounds[-1]], bounds - bounds[0]


def only(values: pa.Array, is_kept: NDArray[np.bool_]) -> pa.Array:
    """Null for the others. In pyarrow 23, `if_else` with a null corrupts the strings of a slice."""
    return values if is_kept.all() else values.take(pa.array(np.arange(len(values)), mask=~is_kept))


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
