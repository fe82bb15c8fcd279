"""Input that Spark reads for itself: catalog tables, lake tables and any other source of the session."""

import re
from collections.abc import Sequence

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs import lake_tables
from mftsc_spark.spark.inputs.failures import first_sentence
from mftsc_spark.spark.inputs.source import FrameSource, union
from mftsc_spark.spark.outages import platform_failure

_NO_SOURCE = re.compile(
    r"Failed to find (?:the )?data source: (\w+(?:\.\w+)*)|(DELTA)_CONFIGURE_SPARK_SESSION"
)
_NO_TABLE = re.compile(
    r"\[(TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|REQUIRES_SINGLE_PART\w+|PARSE_\w+|INVALID_\w+)"
)


def spark_source(spark: SparkSession, inputs: Sequence[str], name: str) -> FrameSource:
    return FrameSource(union([_frame(spark, given, name) for given in dict.fromkeys(inputs)]))


def _frame(spark: SparkSession, given: str, name: str) -> DataFrame:
    try:
        return spark.read.table(given) if name == "table" else spark.read.format(name).load(given)
    except (Py4JJavaError, PySparkException) as error:
        if missing := _NO_SOURCE.search(str(error)):
            raise _no_source(spark, given, (missing[1] or missing[2]).lower()) from error
        if failure := platform_failure(error, f"read {given}"):
            raise failure from error
        if not isinstance(error, AnalysisException):
            raise
        if name == "table" and _NO_TABLE.search(str(error)):
            raise UserError(f"There is no such file, folder or table: {given}") from error
        raise UserError(f"Cannot read {given} as {name}: {first_sentence(error)}") from error


def _no_source(spark: SparkSession, given: str, name: str) -> UserError:
    if name in lake_tables.FORMATS:
        settings = lake_tables.settings_for(name, spark.version)
        return UserError(f"{given.removeprefix('file:')} needs {name.title()}'s own reader. Add {settings}")
    return UserError(
        f"Spark has no '{name}' source. Add it with --conf spark.jars.packages, or fix --format."
    )
