"""Runs of a few consecutive chunks, by which a passage is known wherever it is cut or wrapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mftsc_spark.text.chunks import chunks_of, cut_after_spaces

LENGTH = 6  # chunks


@dataclass(frozen=True)
class Shingles:
    pieces: pa.LargeListArray  # of each text, with their spaces
    places: NDArray[np.intp]  # of the pieces that are not blank; a shingle starts at each
    rows: NDArray[np.int64]  # the text of each of those
    chunks: pa.Array
    keys: NDArray[np.uint64]  # equal for the same chunks in the same order; 0 where the text ends too soon

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        flat, starts = cut_after_spaces(texts)
        pieces, chunks = pa.LargeListArray.from_arrays(starts.astype(np.int64), flat), chunks_of(flat)
        codes = pd.util.hash_array(chunks.dictionary.to_numpy(zero_copy_only=False), categorize=False)
        places = np.flatnonzero(pc.binary_length(chunks.dictionary).to_numpy()[chunks.indices])
        rows = pieces.value_parent_indices().to_numpy()[places]
        codes = codes[chunks.indices.to_numpy()[places]]
        keys = np.zeros(len(places), np.uint64)
        for step in range(LENGTH):
            keys = keys * np.uint64(31) + np.roll(codes, -step)
        keys[rows != np.append(rows, [-1] * LENGTH)[LENGTH - 1 : -1]] = 0
        return cls(pieces, places, rows, chunks.take(places), keys)

    def spelled(self, start: int) -> str:
        return " ".join(self.chunks[start : start + LENGTH].to_pylist())

    def texts_without(self, unwanted: Sequence[str]) -> pa.Array:
        keys = Shingles.of(pa.array(unwanted, pa.string())).keys
        starts = pc.is_in(self.keys, pa.array(keys[keys > 0])).to_numpy(zero_copy_only=False)
        is_unwanted = np.zeros(len(self.pieces.values), bool)
        is_unwanted[self.places] = np.logical_or.reduce([np.roll(starts, step) for step in range(LENGTH)])
        nothing, line_end = pa.array(["", "\n"], pa.large_string())
        left = pc.if_else(is_unwanted, line_end, self.pieces.values)
        return pc.binary_join(pa.LargeListArray.from_arrays(self.pieces.offsets, left), nothing).cast(
            pa.string()
        )
