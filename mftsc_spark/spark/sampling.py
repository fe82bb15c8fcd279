"""A bounded sample of distinct texts, the same whatever the order or partitioning of the rows."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.core.sample import SAMPLE_LETTERS, Sample
from mftsc_spark.core.text.chunks import as_text
from mftsc_spark.errors import UserError
from mftsc_spark.spark.columns import TEXT, UNREADABLE

_DRAWS = 1 << 53


def draw_sample(documents: DataFrame, *, rows: int, size: int, max_document_bytes: int) -> Sample:
    """Priority sampling: a text's hash is its draw, and each further copy improves its chance.

    One scan ranks the hashes and a second fetches the winners, so no text is shuffled and the driver
    gets at most `rows` texts and about `size` bytes.
    """
    length = F.octet_length(TEXT)
    texts = documents.where(length.between(1, max_document_bytes) & ~F.col(UNREADABLE)).select(
        F.xxhash64(TEXT).alias("hash"), length.alias("length"), TEXT
    )
    draw = F.col("hash").bitwiseAND(_DRAWS - 1)
    ranked = (
        texts.groupBy("hash", "length")
        .agg(F.count("*").alias("copies"))
        .select((draw / F.col("copies")).alias("priority"), "hash", "length", "copies")
        .orderBy("priority", "hash")
        .limit(rows + 1)
        .collect()
    )
    if not ranked:
        raise UserError(_why_empty(documents))
    priority, hashes, lengths, copies = (np.array(column) for column in zip(*ranked, strict=True))
    taken = max(
        1, min(rows, int(np.searchsorted(np.cumsum(lengths.clip(max=SAMPLE_LETTERS)), size, "right")))
    )
    bar = priority[taken] if taken < len(priority) else float(_DRAWS)
    copies_of = dict(zip(hashes[:taken].tolist(), copies[:taken].tolist(), strict=True))

    wanted = draw < bar
    if promoted := [str(each) for each in copies_of if each & (_DRAWS - 1) >= bar]:
        wanted |= F.expr(f"hash IN ({','.join(promoted)})")
    winners = texts.where(wanted).select("hash", F.substring(TEXT, 1, SAMPLE_LETTERS).cast("binary"))
    if copies[:taken].sum() > 1.5 * taken:
        winners = winners.dropDuplicates(["hash"])
    fetched = {row[0]: row[1] for row in winners.collect()}

    order = sorted(copies_of.keys() & fetched.keys())
    sample = as_text(pa.array([bytes(fetched[each]) for each in order], pa.binary()))
    readable = sample.is_valid().to_numpy(zero_copy_only=False)
    return Sample(
        sample.drop_null(),
        np.array([copies_of[each] for each in order], np.int64)[readable],
        rate=float(bar / _DRAWS),
        cut_short=bool((lengths[:taken] > SAMPLE_LETTERS).any()),
    )


def _why_empty(documents: DataFrame) -> str:
    if documents.isEmpty():
        return "The input has no rows. Check the path, and --where if you gave one."
    return "No row has any text: all are empty, unreadable or too large. Check --text."
