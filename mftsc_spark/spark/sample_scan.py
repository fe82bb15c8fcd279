"""A bounded sample of distinct texts, the same whatever the order or partitioning of the rows."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.features.documents import Documents, Status
from mftsc_spark.features.sample import SAMPLE_LETTERS, Sample
from mftsc_spark.spark.columns import TEXT, UNREADABLE

_DRAWS = 1 << 53
ROW_BYTES = 16  # that each fetched row costs beside its text
MOST_FETCHED = 1.5  # times `size`; if copies would make it more, a shuffle drops them first


def draw_sample(documents: DataFrame, rows: int, size: int, max_document_bytes: int) -> Sample:
    """Priority sampling: a text's hash is its draw, and each further copy improves its chance.

    One scan ranks the hashes and a second fetches the winners: at most `rows` texts, of `size` bytes in all.
    """
    length, start = F.octet_length(TEXT), F.substring(TEXT, 1, SAMPLE_LETTERS)
    kept = F.when(length <= SAMPLE_LETTERS, length).otherwise(
        F.octet_length(start)
    )  # counting letters is slow
    texts = documents.where(length.between(1, max_document_bytes) & ~F.col(UNREADABLE)).select(
        F.xxhash64(TEXT).alias("hash"), kept.alias("size"), (kept < length).alias("is_cut"), TEXT
    )
    draw = F.col("hash").bitwiseAND(_DRAWS - 1)
    counted = texts.groupBy("hash", "size", "is_cut").count()
    ranked = counted.select((draw / F.col("count")).alias("priority"), "*").orderBy("priority", "hash")
    columns = _collected(ranked.limit(rows + 1)).columns
    priority, hashes, sizes, is_cut, copies = (each.to_numpy() for each in columns)
    if not len(hashes):
        raise UserError(_why_empty(documents))
    taken = max(1, min(rows, int(np.searchsorted(np.cumsum(sizes), size, "right"))))
    bar = priority[taken] if taken < len(priority) else float(_DRAWS)
    copies_of = dict(zip(hashes[:taken].tolist(), copies[:taken].tolist(), strict=True))

    wanted = draw < bar
    if promoted := [str(each) for each in copies_of if each & (_DRAWS - 1) >= bar]:
        wanted |= F.expr(f"hash IN ({','.join(promoted)})")
    winners = texts.where(wanted).select("hash", start.cast("binary"))
    if copies[:taken] @ (sizes[:taken] + ROW_BYTES) > MOST_FETCHED * size:
        winners = winners.dropDuplicates(["hash"])
    fetched = _collected(winners)
    if not len(fetched):
        raise UserError("The input's rows change from one read to the next. Cache it, or write it out first.")

    found, first = np.unique(fetched.column(0).to_numpy(), return_index=True)
    # A text that the first scan did not see comes from input that has changed since.
    weights = [copies_of.get(each, 1) for each in found.tolist()]
    drawn = Documents.of(fetched.column(1).take(first), max_document_bytes, weights=weights)
    readable = drawn.take(np.flatnonzero(drawn.statuses != Status.UNREADABLE))
    return Sample(readable, float(bar / _DRAWS), cut_short=bool(is_cut[:taken].any()))


def _collected(frame: DataFrame) -> pa.Table:
    if hasattr(type(frame), "toArrow"):  # since Spark 4
        return frame.toArrow()
    columns = list(zip(*frame.collect(), strict=True)) or [() for _ in frame.columns]
    return pa.table(columns, to_arrow_schema(frame.schema))


def _why_empty(documents: DataFrame) -> str:
    if documents.isEmpty():
        return NO_ROWS
    return "No row has any text: all are empty, unreadable or too large. Check --text."
