"""The new rows that hold a surprising word or pair, read again so that they can be grouped and named."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.alerts.hashing import CELLS, OUTLANDISH_WORDS, Cells, Words
from mftsc_spark.features.documents import VECTORS
from mftsc_spark.features.sample import Sample
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.spark.batches import pooled_columns
from mftsc_spark.spark.columns import TEXT, UNREADABLE, VECTOR
from mftsc_spark.spark.sample_scan import draw_sample_for
from mftsc_spark.text.tokenizer import TokenizedTexts
from mftsc_spark.topics.predictor import Prediction, Predictor

MOST_TEXTS, MOST_BYTES = 20_000, 20_000_000
OTHERS = 5000  # ordinary rows, to judge an issue's by and to tell them from


def draw_holders(documents: DataFrame, rows: float, predictor: Predictor, cells: Cells) -> Sample:
    """`rows` is about how many the documents are."""
    settings, max_bytes = AssignmentSettings.checked({}), predictor.max_bytes

    def look(held: NDArray[np.bool_], part: slice, tokenized: TokenizedTexts, found: Prediction) -> None:
        held[part] = Words.of(tokenized, found.is_outlandish).holding(cells).sum(axis=1) > 0
        if (cells // CELLS == OUTLANDISH_WORDS).any():  # such rows are judged beside each other
            held[part] |= found.is_outlandish

    def holds(columns: Iterator[tuple[pd.Series, ...]]) -> Iterator[pd.Series]:
        for texts, vectors in pooled_columns(columns, pa.binary(), VECTORS):
            held = np.zeros(len(texts), bool)
            predictor.assign(texts, settings, onlooker=partial(look, held), vectors=vectors)
            yield pd.Series(held)

    vector = F.col(VECTOR) if predictor.dimensions else F.lit(None).cast("array<float>")
    text = F.when(~F.col(UNREADABLE) & (F.octet_length(TEXT) <= max_bytes), F.col(TEXT).cast("binary"))
    is_other = F.pmod(F.xxhash64(TEXT, F.lit(1)), F.lit(round(rows))) < OTHERS
    wanted = documents.where(F.pandas_udf(holds, "boolean")(text, vector) | is_other)  # type: ignore[call-overload]
    wanted = wanted.persist(StorageLevel.DISK_ONLY)  # the sample reads it twice
    try:
        return draw_sample_for(predictor, wanted, MOST_TEXTS, MOST_BYTES)
    finally:
        wanted.unpersist()
