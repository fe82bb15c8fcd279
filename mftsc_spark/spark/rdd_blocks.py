"""Blocks that live on the executors."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyspark import StorageLevel

from mftsc_spark.termsets.blocks import Blocks, Broadcast

if TYPE_CHECKING:  # pyspark-client has none
    from pyspark import RDD

FAN_IN = 16  # about the most partial results that meet in one place, the driver included


@dataclass(frozen=True)
class RddBlocks[B](Blocks[B]):
    """An RDD that holds at least one block."""

    rdd: "RDD[B]"

    def map[R](self, kernel: Callable[[B], R]) -> "RddBlocks[R]":
        """Computed by the first pass that needs them, so these blocks must be kept until then."""
        return RddBlocks(self.rdd.map(kernel).persist(StorageLevel.DISK_ONLY))

    def reduce[R](self, kernel: Callable[[B], R], combine: Callable[[R, R], R]) -> R:
        results = self.rdd.map(kernel)
        partitions = results.getNumPartitions()
        if partitions <= FAN_IN:  # a tree would add a shuffle to every pass
            return results.reduce(combine)
        return results.treeReduce(combine, depth=math.ceil(math.log(partitions, FAN_IN)))

    @contextmanager
    def broadcast[R](self, value: R) -> Iterator[Broadcast[R]]:
        variable = self.rdd.context.broadcast(value)
        try:
            yield variable
        finally:
            variable.destroy()

    def __exit__(self, *_: object) -> None:
        self.rdd.unpersist()
