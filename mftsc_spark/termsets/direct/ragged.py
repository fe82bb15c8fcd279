"""Lists of lists as flat arrays, so that one numpy call serves thousands of search nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.int64]


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """range(start, start + size) for each pair, end to end."""
    numbers = np.repeat(starts + sizes - np.cumsum(sizes), sizes)
    numbers += np.arange(len(numbers))
    return numbers


@dataclass(frozen=True)
class Ragged:
    values: Ints
    sizes: Ints

    @classmethod
    def singles(cls, values: Ints) -> "Ragged":
        return cls(values, np.ones(len(values), np.int64))

    @cached_property
    def ends(self) -> Ints:
        return np.cumsum(self.sizes)

    @cached_property
    def starts(self) -> Ints:
        return self.ends - self.sizes

    @property
    def bounds(self) -> Ints:
        return np.r_[0, self.ends]

    def __getitem__(self, rows: Ints | slice) -> "Ragged":
        sizes = self.sizes[rows]
        return Ragged(self.values[ranges(self.starts[rows], sizes)], sizes)

    def __add__(self, other: "Ragged") -> "Ragged":
        """Each list followed by the other's."""
        values = np.empty(len(self.values) + len(other.values), np.int64)
        values[ranges(self.starts + other.starts, self.sizes)] = self.values
        values[ranges(self.ends + other.starts, other.sizes)] = other.values
        return Ragged(values, self.sizes + other.sizes)

    def through(self, table: Ints) -> "Ragged":
        return Ragged(table[self.values], self.sizes)
