"""Which rows of a run are new, and so may raise an alert."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.spark.columns import IS_NEW, TIME
from mftsc_spark.spark.inputs.dates import with_dates
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.spark.tally import time_field


def marked(documents: DocumentFrame, since: date | None) -> DataFrame:
    """With IS_NEW for the rows dated after `since`: all for `date.min`, and none for None."""
    frame, time = documents.frame, documents.record.time_column
    frame = frame.repartition(documents.table.spread_to) if documents.table.spread_to else frame
    if since in (None, date.min) or not (time and documents.days):
        return frame.withColumn(IS_NEW, F.lit(since == date.min))
    dated = with_dates(frame, time_field(frame, time), documents.days)
    dated = dated.withColumn(IS_NEW, F.coalesce(F.col(TIME) > since, F.lit(False)))
    return dated.drop(*set(dated.columns) - {*frame.columns, IS_NEW})
