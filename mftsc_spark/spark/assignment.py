"""Assign every row in one distributed pass: the bridge that the commands and `transform` share."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from mftsc_spark.features.documents import Status
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.spark.batches import pooled
from mftsc_spark.spark.columns import RESULT, TEXT, UNREADABLE
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.topics.predictor import Predictor, assignment_schema


def with_assignments(
    frame: DataFrame,
    text: Column,
    unreadable: Column,
    predictor: Predictor,
    settings: AssignmentSettings,
    prefix: str = "",
) -> DataFrame:
    """Only the text goes through Arrow, so the other columns keep their types and metadata."""

    def assign(pairs: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.DataFrame]:
        names = ["text", "status"]
        batches = (
            pa.record_batch([pa.array(texts, pa.binary()), pa.array(statuses)], names)
            for texts, statuses in pairs
        )
        for batch in pooled(batches):
            yield predictor.assign(batch["text"], settings, batch["status"].to_numpy()).to_pandas()

    predictor.vocabulary.tokenizer.require_segmenters()  # here too, so that the message is not a task's
    status = F.when(unreadable, int(Status.UNREADABLE))
    status = status.when(F.octet_length(text) > predictor.max_bytes, int(Status.TOO_LARGE))
    schema = from_arrow_schema(assignment_schema(settings))
    result = F.pandas_udf(assign, schema)(  # type: ignore[call-overload]
        F.when(status.isNull(), text.cast("binary")),  # as bytes, invalid UTF-8 cannot fail the task
        status.otherwise(int(Status.ASSIGNED)),
    )
    fields = (F.col(RESULT)[name].alias(prefix + name) for name in schema.names)
    return frame.select("*", result.alias(RESULT)).select("*", *fields).drop(RESULT)


def write_assignments(
    documents: DocumentFrame, predictor: Predictor, run_id: str, settings: AssignmentSettings, uri: str
) -> None:
    """One row for each input row: the run's id, the carried columns, then the assignment."""
    spread_to = documents.table.spread_to
    frame = documents.frame.repartition(spread_to) if spread_to else documents.frame
    frame = with_assignments(frame, F.col(TEXT), F.col(UNREADABLE), predictor, settings)
    frame.drop(TEXT, UNREADABLE).select(F.lit(run_id).alias("run_id"), "*").write.parquet(uri)
