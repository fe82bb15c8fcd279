"""Assign every row in one distributed pass: the bridge that the commands and `transform` share."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import Accumulator, AccumulatorParam
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from mftsc_spark.alerts.night import Night
from mftsc_spark.features.documents import VECTORS, Status
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.spark.batches import pooled_columns, row_by_row
from mftsc_spark.spark.columns import IS_NEW, RESULT, STATUS, TEXT, UNREADABLE, VECTOR
from mftsc_spark.text.tokenizer import TokenizedTexts
from mftsc_spark.topics.predictor import Prediction, Predictor, assignment_schema


def with_assignments(
    frame: DataFrame,
    text: Column,
    unreadable: Column,
    vector: Column,
    predictor: Predictor,
    settings: AssignmentSettings,
    prefix: str = "",
    night: "Accumulator[Night] | None" = None,
) -> DataFrame:
    """Only the text and any vector go through Arrow, so the other columns keep their types and metadata.

    The rows are added to `night`, if it is given, as the frame's IS_NEW says.
    """

    def count(is_new: NDArray[np.bool_], rows: slice, tokenized: TokenizedTexts, found: Prediction) -> None:
        if night:
            night.add(Night.of(tokenized, found, is_new[rows]))

    def assign(columns: Iterator[tuple[pd.Series, ...]]) -> Iterator[pd.DataFrame]:
        for texts, statuses, is_new, *vectors in pooled_columns(
            columns, pa.binary(), pa.int32(), pa.bool_(), VECTORS
        ):
            if night:
                night.add(replace(Night.none(), rows=len(texts)))
            onlooker = partial(count, is_new.to_numpy(zero_copy_only=False))
            yield predictor.assign(texts, settings, statuses.to_numpy(), onlooker, *vectors).to_pandas()

    predictor.vocabulary.tokenizer.require_segmenters()  # here too, so that the message is not a task's
    status = F.when(unreadable, int(Status.UNREADABLE))
    status = status.when(F.octet_length(text) > predictor.max_bytes, int(Status.TOO_LARGE))
    if '"udt"' in frame.schema.json():
        frame, status = frame.withColumn(STATUS, row_by_row(status)), F.col(STATUS)
    schema = from_arrow_schema(assignment_schema(settings))
    result = F.pandas_udf(assign, schema)(  # type: ignore[call-overload]
        F.when(status.isNull(), text.cast("binary")),  # as bytes, invalid UTF-8 cannot fail the task
        F.coalesce(status, F.lit(int(Status.ASSIGNED))),
        F.col(IS_NEW) if night else F.lit(False),
        *[vector] * bool(predictor.dimensions),
    )
    fields = (F.col(RESULT)[name].alias(prefix + name) for name in schema.names)
    return frame.select("*", result.alias(RESULT)).select("*", *fields).drop(RESULT, STATUS)


def write_assignments(
    documents: DataFrame, predictor: Predictor, run_id: str, settings: AssignmentSettings, uri: str
) -> Night:
    """One row for each input row: the run's id, the carried columns, then the assignment.

    The pass is the write's last stage, so Spark adds each task to the night once, however often it is tried.
    """
    night = documents.sparkSession.sparkContext.accumulator(Night.none(), _Nights())
    frame = with_assignments(
        documents, F.col(TEXT), F.col(UNREADABLE), F.col(VECTOR), predictor, settings, night=night
    )
    frame.drop(TEXT, UNREADABLE, VECTOR, IS_NEW).select(F.lit(run_id).alias("run_id"), "*").write.parquet(uri)
    return night.value


class _Nights(AccumulatorParam[Night]):
    def zero(self, _: Night) -> Night:
        return Night.none()

    def addInPlace(self, one: Night, other: Night) -> Night:
        return one + other
