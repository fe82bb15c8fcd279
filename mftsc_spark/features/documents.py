"""A batch of documents: what the sample holds, and what the pass assigns."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from mftsc_spark.text.chunks import as_text, only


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

    @classmethod
    def of(
        cls, raw: pa.Array, max_bytes: int, *, weights: ArrayLike = 1, statuses: ArrayLike = Status.ASSIGNED
    ) -> Self:
        """From strings or bytes. `statuses` has those of the rows that a reader has turned away."""
        sizes, given = byte_sizes(raw), np.broadcast_to(statuses, len(raw))
        texts = as_text(only(raw, (given == Status.ASSIGNED) & (sizes <= max_bytes)))
        is_blank = (sizes == 0) | pc.utf8_is_space(texts).fill_null(False).to_numpy(zero_copy_only=False)
        found = np.select(
            [given != Status.ASSIGNED, sizes > max_bytes, is_blank, byte_sizes(texts) == 0],
            [given, Status.TOO_LARGE, Status.EMPTY, Status.UNREADABLE],
        )
        return cls(texts, np.full(len(raw), weights, np.int64), found, pa.nulls(len(raw)))

    def take(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(self.texts.take(rows), self.weights[rows], self.statuses[rows], self.ids.take(rows))


def byte_sizes(texts: pa.Array) -> NDArray[np.int64]:
    return pc.binary_length(texts).fill_null(0).to_numpy().astype(np.int64)
