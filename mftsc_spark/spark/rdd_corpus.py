"""A corpus tokenised once and kept on the executors, each block with a vocabulary of its own."""

import heapq
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from operator import add
from typing import Self

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from scipy.sparse import csr_array

from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.matrices import document_frequencies
from mftsc_spark.spark.batches import pooled
from mftsc_spark.spark.columns import ITEMS, TEXT
from mftsc_spark.spark.rdd_blocks import RddBlocks
from mftsc_spark.termsets.baskets import count_items
from mftsc_spark.text.tokenizer import TermCounts, Tokenizer

BLOCK_ROWS = 10_000


def require_rdds(frame: DataFrame) -> None:
    if ".connect." in type(frame).__module__:
        raise UserError(
            "Mining and the methods mftsc and cgftp need RDDs, which Spark Connect does not have. "
            "Use a classic Spark session, or cluster with the default method."
        )


def spread(frame: DataFrame) -> DataFrame:
    """Few partitions may mean one row group or one gzip file, which would leave all cores but one idle."""
    cores = frame.sparkSession.sparkContext.defaultParallelism
    return frame.repartition(cores) if frame.rdd.getNumPartitions() <= cores else frame


class RddCorpus(RddBlocks[TermCounts]):
    """It is cached until the end of its `with`."""

    @classmethod
    def of_texts(cls, documents: DataFrame, tokenizer: Tokenizer) -> Self:
        return cls._of(documents, F.col(TEXT).cast("binary"), lambda texts: tokenizer.tokenize(texts).count())

    @classmethod
    def of_baskets(cls, documents: DataFrame) -> Self:
        return cls._of(documents, F.col(ITEMS).cast("array<binary>"), count_items)

    @classmethod
    def _of(cls, documents: DataFrame, column: Column, count: Callable[[pa.Array], TermCounts]) -> Self:
        def count_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in pooled(batches, BLOCK_ROWS):
                block = pickle.dumps(count(batch.column(0)), pickle.HIGHEST_PROTOCOL)
                yield pa.record_batch([pa.array([block])], ["block"])

        packed = spread(documents.select(column)).mapInArrow(count_batches, "block binary").rdd
        return cls(packed.map(lambda row: pickle.loads(row.block)).persist(StorageLevel.DISK_ONLY))

    @cached_property
    def rows(self) -> int:
        if not (rows := self.rdd.map(lambda block: block.counts.shape[0]).sum()):
            raise UserError(NO_ROWS)
        return rows

    def rows_with_terms(self) -> int:
        return self.reduce(lambda block: int(np.count_nonzero(np.diff(block.counts.indptr))), add)

    def commonest_terms(self, *, least: int, most: int, limit: int) -> dict[str, int]:
        """Up to `limit` terms held by `least` to `most` rows, commonest first: all the driver sees."""
        supports = self.rdd.flatMap(_supports).reduceByKey(add, self.rdd.getNumPartitions())
        ranked = supports.filter(lambda pair: least <= pair[1] <= most).map(lambda pair: (-pair[1], pair[0]))
        commonest = RddBlocks(ranked.mapPartitions(lambda pairs: [heapq.nsmallest(limit, pairs)]))
        return {term: -rank for rank, term in commonest.reduce(list, lambda a, b: sorted(a + b)[:limit])}

    def counts_of(self, terms: list[str]) -> RddBlocks[csr_array]:
        """Blocks with these columns."""
        return self.map(partial(_over, {term: column for column, term in enumerate(terms)}))


def _supports(block: TermCounts) -> Iterable[tuple[str, int]]:
    return zip(block.terms, document_frequencies(block.counts).tolist(), strict=True)


def _over(columns: dict[str, int], block: TermCounts) -> csr_array:
    targets = np.fromiter((columns.get(term, -1) for term in block.terms), np.int32)
    wanted = np.flatnonzero(targets >= 0)
    kept = block.counts[:, wanted]
    counts = csr_array((kept.data, targets[wanted][kept.indices], kept.indptr), (kept.shape[0], len(columns)))
    return counts.tocsc().tocsr()  # sorts each row, in linear time
