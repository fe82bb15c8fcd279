"""Parquet and ORC, which Spark reads well."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.column_names import column
from mftsc_spark.spark.inputs.files import Files
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import Source

_ORC_STRIPE_BYTES = 64 << 20  # the usual size


def read_parquet(files: Files) -> Source:
    largest = max(files.some_sizes, key=files.some_sizes.__getitem__)
    footer = _footer(files, largest)
    in_nanoseconds = [
        field for field in footer.schema.to_arrow_schema() if getattr(field.type, "unit", None) == "ns"
    ]
    if (
        in_nanoseconds
    ):  # as pandas writes times; Spark refuses the whole file unless it may read them as numbers
        files.spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    frame = _load(files, "parquet")
    for field in in_nanoseconds:
        if pa.types.is_timestamp(field.type) and dict(frame.dtypes).get(field.name) == "bigint":
            epoch = F.expr("timestamp_seconds(0)" if field.type.tz else "TIMESTAMP_NTZ '1970-01-01'")
            micros = F.floor(column(field.name).cast("decimal(19)") / 1000)
            frame = frame.withColumn(field.name, epoch + F.expr("INTERVAL '0.000001' SECOND") * micros)
    frame, spread_to = files.balance(frame, max(footer.num_row_groups, 1))
    return _source(files, frame, spread_to)


def read_orc(files: Files) -> Source:
    stripes = 1 + max(files.some_sizes.values()) // _ORC_STRIPE_BYTES
    frame, spread_to = files.balance(_load(files, "orc"), stripes)
    return _source(files, frame, spread_to)


def _source(files: Files, frame: DataFrame, spread_to: int | None) -> Source:
    empty = [file for file, size in files.some_sizes.items() if not size]
    return Source(frame, [], empty, spread_to, files.many_and_small)


def _load(files: Files, source: str) -> DataFrame:
    # Without merging, a column that only later files have would be missing.
    frame = files.infer(source, mergeSchema=len(files) > 1)
    # Spark would read the folder store=007 as the number 7.
    padded = {
        key for file in files for key, value in file.partition.items() if re.match(r"0\d+$", value or "")
    }
    if not padded:
        return frame
    fields = [
        StructField(field.name, StringType()) if field.name in padded else field for field in frame.schema
    ]
    return files.load(source, StructType(fields))


def _footer(files: Files, file: File) -> Any:
    size, path = files.some_sizes[file], files.hadoop.path(file.uri)
    tail = path.read(max(size - 8, 0), 8)
    length = int.from_bytes(tail[:4], "little") + 8
    try:
        if tail[4:] != b"PAR1" or length > size:
            raise ValueError("it has no footer")
        return pq.read_metadata(pa.BufferReader(b"PAR1" + path.read(size - length, length)))
    except (ValueError, OSError) as error:
        raise UserError(
            f"{file} is corrupt, or is not Parquet ({str(error).strip()}). Replace it."
        ) from error
