"""A batch of documents: what the sample holds, and what the pass assigns."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from mftsc_spark.errors import UserError
from mftsc_spark.matrices import Floats
from mftsc_spark.text.chunks import as_text, only

VECTORS = pa.list_(pa.float32())
MOST_DIMENSIONS = 8192  # of a vector; the largest encoders in use give half as many


class Status(IntEnum):
    """A document is ASSIGNED until a stage finds a reason why it cannot be."""

    ASSIGNED = 0
    EMPTY = 1
    NO_KNOWN_TERMS = 2
    TOO_LARGE = 3
    UNREADABLE = 4
    NO_TOPIC = 5
    IGNORED = 6


STATUS_NAMES = [status.name.lower() for status in Status]


@dataclass(frozen=True)
class Documents:
    texts: pa.Array  # strings; null where too large or unreadable
    weights: NDArray[np.int64]  # rows of the input that each is known to stand for
    statuses: NDArray[np.integer]
    ids: pa.Array  # of a row that has each text: integers or strings, and null where none is known
    vectors: Floats  # (documents, dimensions), which are none unless the rows bring vectors

    @classmethod
    def of(
        cls,
        raw: pa.Array,
        max_bytes: int,
        *,
        weights: ArrayLike = 1,
        statuses: ArrayLike = Status.ASSIGNED,
        vectors: Floats | None = None,
    ) -> Self:
        """From strings or bytes. `statuses` has those of the rows that a reader has turned away.

        Among `vectors`, a row of zeros is one that could not be read.
        """
        sizes, given = byte_sizes(raw), np.broadcast_to(statuses, len(raw))
        texts = as_text(only(raw, (given == Status.ASSIGNED) & (sizes <= max_bytes)))
        is_blank = (sizes == 0) | pc.utf8_is_space(texts).fill_null(False).to_numpy(zero_copy_only=False)
        is_unreadable = byte_sizes(texts) == 0
        if vectors is None:
            vectors = np.zeros((len(raw), 0), np.float32)
        else:
            is_unreadable |= ~vectors.any(axis=1)
        found = np.select(
            [given != Status.ASSIGNED, sizes > max_bytes, is_blank, is_unreadable],
            [given, Status.TOO_LARGE, Status.EMPTY, Status.UNREADABLE],
        )
        return cls(texts, np.full(len(raw), weights, np.int64), found, pa.nulls(len(raw)), vectors)

    def take(self, rows: NDArray[np.intp]) -> Self:
        texts, ids = self.texts.take(rows), self.ids.take(rows)
        return type(self)(texts, self.weights[rows], self.statuses[rows], ids, self.vectors[rows])


def checked_dimensions(length: int, column: str) -> int:
    if length > MOST_DIMENSIONS:
        raise UserError(
            f"The vectors in column {column!r} have {length:,} numbers, and the limit is "
            f"{MOST_DIMENSIONS:,}. Give an encoder's embeddings, and not counts of words."
        )
    return length


def as_matrix(lists: pa.Array, dimensions: int) -> Floats:
    """Zeros for a list that is null, has another length, or holds anything but finite numbers."""
    fits = pc.list_value_length(lists).fill_null(0).to_numpy() == dimensions
    matrix = np.zeros((len(lists), dimensions), np.float32)
    matrix[fits] = (
        lists.filter(pa.array(fits)).flatten().to_numpy(zero_copy_only=False).reshape(-1, dimensions)
    )
    matrix[~np.isfinite(matrix).all(axis=1)] = 0
    return matrix


def byte_sizes(texts: pa.Array) -> NDArray[np.int64]:
    return pc.binary_length(texts).fill_null(0).to_numpy().astype(np.int64)
