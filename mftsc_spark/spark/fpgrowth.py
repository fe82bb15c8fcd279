"""MLlib's FPGrowth, a distributed filter that keeps its maximal sets, and the check that it would finish."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from scipy.sparse import csr_array

from mftsc_spark.spark.local import is_local
from mftsc_spark.spark.rdd_blocks import RddBlocks
from mftsc_spark.termsets.subsets import count_subsets
from mftsc_spark.termsets.term_sets import TermSets

if TYPE_CHECKING:  # pyspark-client has none
    from pyspark import SparkContext

MOST_FREQUENT_SETS = 2_000_000
# Java serialises FPGrowth's trees by recursion, a level for each term of a row.
TERMS_PER_STACK_MEGABYTE = 120


def hazard(blocks: RddBlocks[csr_array], maximal: TermSets) -> str | None:
    """Why FPGrowth would explode, if it would. It lists exactly the subsets of the maximal sets."""
    if count_subsets(maximal, MOST_FREQUENT_SETS) > MOST_FREQUENT_SETS:
        return f"it would list more than {MOST_FREQUENT_SETS:,} frequent sets"
    longest = blocks.reduce(lambda counts: int(np.diff(counts.indptr).max(initial=0)), max)
    if longest > TERMS_PER_STACK_MEGABYTE * _stack_megabytes(blocks.rdd.context):
        option = f"{_java_options(blocks.rdd.context)}=-Xss{longest // TERMS_PER_STACK_MEGABYTE + 1}m"
        return f"a row has {longest:,} frequent terms, which can overflow its stack without --conf {option}"
    return None


def _java_options(context: "SparkContext") -> str:
    """The setting for the JVM that runs tasks."""
    return f"spark.{'driver' if is_local(context.master) else 'executor'}.extraJavaOptions"


def _stack_megabytes(context: "SparkContext") -> int:
    sizes = re.findall(r"-Xss(\d+)[mM]", context.getConf().get(_java_options(context)) or "")
    return int(sizes[-1]) if sizes else 1


def as_baskets(blocks: RddBlocks[csr_array]) -> DataFrame:
    spark = SparkSession.active()
    return spark.createDataFrame(blocks.rdd.flatMap(_baskets), "items array<int>", verifySchema=False)


def fpgrowth_sets(baskets: DataFrame, threshold: int, *, rows: int, term_count: int) -> TermSets:
    from pyspark.ml.fpm import FPGrowth  # slow to import

    # MLlib takes ceil(share * rows) in floating point; half a row less keeps that on the threshold.
    share = min(1.0, (threshold - 0.5) / rows)
    frequent = FPGrowth(minSupport=share).fit(baskets).freqItemsets
    return TermSets.of(keep_maximal(frequent).collect(), term_count)


def keep_maximal(frequent: DataFrame) -> DataFrame:
    """A frequent set is not maximal when it is another frequent set less one item. One pass, one shuffle."""
    items = F.array_sort("items")
    itself = F.struct(items.alias("items"), F.col("freq"))
    less_one = F.transform(
        items,
        lambda item: F.struct(
            F.filter(items, lambda other: other != item).alias("items"), F.lit(0).cast("long").alias("freq")
        ),
    )
    marks = frequent.select(F.inline(F.concat(F.array(itself), less_one)))
    return marks.groupBy("items").agg(F.min("freq").alias("freq")).where(F.col("freq") > 0)


def _baskets(counts: csr_array) -> Iterator[tuple[list[int]]]:
    return ((counts.indices[start:stop].tolist(),) for start, stop in pairwise(counts.indptr))
