"""Term sets with their document counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.matrices import ones_at


@dataclass(frozen=True)
class TermSets:
    """Sets of column numbers, each ascending: longest first, then by support, then by their terms."""

    sets: tuple[tuple[int, ...], ...]
    supports: tuple[int, ...]
    term_count: int

    @classmethod
    def of(cls, found: Iterable[tuple[Iterable[int], int]], term_count: int) -> "TermSets":
        pairs = [(tuple(sorted(map(int, terms))), int(support)) for terms, support in found]
        pairs.sort(key=lambda pair: (-len(pair[0]), -pair[1], pair[0]))
        return cls(tuple(terms for terms, _ in pairs), tuple(support for _, support in pairs), term_count)

    def __len__(self) -> int:
        return len(self.sets)

    @cached_property
    def matrix(self) -> csr_array:
        """(sets, terms), 1 where the set holds the term."""
        columns = np.fromiter(chain.from_iterable(self.sets), np.int32)
        starts = np.cumsum([0, *map(len, self.sets)], dtype=np.int32)
        return ones_at(columns, starts, self.term_count)
