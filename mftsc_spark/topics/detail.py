"""The level of detail that a tree's topics have."""

from enum import IntEnum
from typing import Self

from mftsc_spark.topics.tree import Level


class Detail(IntEnum):
    BROAD = -1
    NORMAL = 0  # what the data supports best, or what -k asks for
    FINE = 1

    def towards(self, other: Self) -> Level:
        """In a tree of this detail, the level that is nearest to the other."""
        return Level(Level.TOPIC + (other > self) - (other < self))

    def at(self, level: Level) -> Self:
        """In a tree of this detail, that of one of its levels."""
        return type(self)(self + level - Level.TOPIC)
