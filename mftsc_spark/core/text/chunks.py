"""Texts as chunks between spaces. Arrow finds them, so that Python sees each distinct chunk only once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Chunks:
    distinct: list[str]
    sequence: NDArray[np.int32]  # every chunk of every text, as a place in `distinct`
    starts: NDArray[np.int32]  # where each text begins in `sequence`, and where the last ends

    @classmethod
    def of(cls, texts: pa.Array) -> "Chunks":
        """Chunks that differ only in ASCII case or outer punctuation are one."""
        split = pc.ascii_split_whitespace(texts)
        written = pc.dictionary_encode(split.values)
        plain = pc.dictionary_encode(pc.ascii_lower(pc.ascii_trim(written.dictionary, ",.!?\"'()[]{}*")))
        sequence = plain.indices.to_numpy().take(written.indices.to_numpy())
        return cls(plain.dictionary.to_pylist(), sequence, split.offsets.to_numpy())

    def matrix(self) -> csr_array:
        """(texts, distinct chunks), with an entry for each occurrence."""
        shape = (len(self.starts) - 1, len(self.distinct))
        return csr_array((np.ones(len(self.sequence), np.int32), self.sequence, self.starts), shape)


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
