"""A bounded sample of distinct texts, the same whatever the order or partitioning of the rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType

from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.features.documents import Documents, as_matrix
from mftsc_spark.features.sample import DRAWS, SAMPLE_LETTERS, Sample, most_rows, winners
from mftsc_spark.spark.collecting import collected
from mftsc_spark.spark.columns import ID, TEXT, UNREADABLE, VECTOR
from mftsc_spark.text.chunks import as_text
from mftsc_spark.topics.predictor import Predictor

LONGEST_ID = 256  # bytes
ROW_BYTES = 64  # that each fetched row costs beside its text
MOST_FETCHED = 1.5  # times `size`; if copies would make it more, a shuffle drops them first


def draw_sample(
    documents: DataFrame,
    rows: int,
    size: int,
    max_document_bytes: int,
    *,
    dimensions: int = 0,
    may_be_empty: bool = False,
) -> Sample:
    """Priority sampling: a text's hash is its draw, and each further copy improves its chance.

    One scan ranks the hashes and a second fetches the winners: at most `rows` texts, of `size` bytes in all.
    With `dimensions`, each comes with a vector of that length, and a text that has none is left out.
    """
    rows, vector = most_rows(rows, dimensions), [VECTOR] * bool(dimensions)
    length, start = F.octet_length(TEXT), F.substring(TEXT, 1, SAMPLE_LETTERS)
    kept = F.when(length <= SAMPLE_LETTERS, length).otherwise(
        F.octet_length(start)
    )  # counting letters is slow
    texts = documents.where(length.between(1, max_document_bytes) & ~F.col(UNREADABLE)).select(
        F.xxhash64(TEXT).alias("hash"),
        kept.alias("size"),
        (kept < length).alias("is_cut"),
        TEXT,
        _row_id(documents),
        *vector,
    )
    draw = F.col("hash").bitwiseAND(DRAWS - 1)
    counted = texts.groupBy("hash", "size").count()
    ranked = counted.select((draw / F.col("count")).alias("priority"), "*").orderBy("priority", "hash")
    # If the limit came last, Spark 3.5 would send the driver that many rows from each partition.
    columns = collected(ranked.limit(rows + 1).coalesce(1)).columns
    priority, hashes, sizes, copies = (each.to_numpy() for each in columns)
    if not len(hashes) and may_be_empty:
        return Sample(Documents.of(pa.array([], pa.string()), max_document_bytes))
    if not len(hashes):
        raise UserError(_why_empty(documents))
    taken, bar = winners(priority, sizes, rows, size)
    copies_of = dict(zip(hashes[:taken].tolist(), copies[:taken].tolist(), strict=True))

    wanted = draw < bar
    if promoted := [str(each) for each in copies_of if each & (DRAWS - 1) >= bar]:
        wanted |= F.expr(f"hash IN ({','.join(promoted)})")
    chosen = texts.where(wanted).select("hash", start.cast("binary").alias(TEXT), ID, "is_cut", *vector)
    if dimensions:
        chosen = chosen.where(F.size(VECTOR) == dimensions)
    if dimensions or copies[:taken] @ (sizes[:taken] + ROW_BYTES) > MOST_FETCHED * size:
        chosen = chosen.groupBy("hash", TEXT, "is_cut").agg(
            *(F.min(each).alias(each) for each in (ID, *vector))
        )
    fetched = collected(chosen)
    if not len(fetched) and (not dimensions or texts.where(wanted).isEmpty()):
        raise UserError("The input's rows change from one read to the next. Cache it, or write it out first.")

    order = pc.sort_indices(fetched, [("hash", "ascending"), (ID, "ascending")]).to_numpy()
    found, first = np.unique(fetched["hash"].to_numpy()[order], return_index=True)
    fetched = fetched.take(order[first])
    # A text that the first scan did not see comes from input that has changed since.
    weights = [copies_of.get(each, 1) for each in found.tolist()]
    vectors = as_matrix(fetched[VECTOR].combine_chunks(), dimensions) if dimensions else None
    was_cut, ids = fetched["is_cut"].combine_chunks(), fetched[ID].combine_chunks()
    ids = ids if pa.types.is_integer(ids.type) else as_text(ids)
    return Sample.of_drawn(fetched[TEXT], weights, was_cut, ids, vectors, bar, max_document_bytes)


def draw_sample_for(predictor: Predictor, documents: DataFrame, rows: int, size: int) -> Sample:
    """Of the rows that a fitted model can read, which may be none."""
    return draw_sample(
        documents, rows, size, predictor.max_bytes, dimensions=predictor.dimensions, may_be_empty=True
    )


def _row_id(documents: DataFrame) -> Column:
    """A whole number stays one, so that it joins to the assignments as it is."""
    if ID not in documents.columns:
        return F.lit(None).cast("string").alias(ID)
    if isinstance(documents.schema[ID].dataType, IntegralType):
        return F.col(ID).cast("long").alias(ID)
    written = F.col(ID).cast("string").cast("binary")  # as bytes, invalid UTF-8 cannot fail the fetch
    return F.when(F.length(written) <= LONGEST_ID, written).alias(ID)


def _why_empty(documents: DataFrame) -> str:
    if documents.isEmpty():
        return NO_ROWS
    return "No row has any text: all are empty, unreadable or too large. Check --text."
