"""The columns of several runs' assignments, read as one table."""

import hashlib
from collections.abc import Sequence

from pyspark.sql.types import StructField, StructType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs.manifest import Manifest
from mftsc_spark.spark.runs.stored_run import StoredRun


def columns_digest(run: StoredRun) -> str:
    return hashlib.sha256(repr(run.frame("assignments").dtypes).encode()).hexdigest()[:12]


def shared_schema(out: HadoopPath, parts: Sequence[Manifest]) -> StructType:
    """Every column that some part has. Of the parts with the same columns, only one is opened."""
    found: dict[str, tuple[StructField, str]] = {}
    for part in {part.columns or part.folder: part for part in parts}.values():
        for field in StoredRun.of(out, part).frame("assignments").schema:
            first, run_id = found.setdefault(field.name.lower(), (field, part.run_id))
            had, has = first.dataType.simpleString(), field.dataType.simpleString()
            if had != has:
                raise UserError(
                    f"The column `{field.name}` is {had} in run {run_id} and {has} in run {part.run_id}, so "
                    "their assignments cannot be read together. Cast it in the input, or do not carry it. "
                    "To change its type, run `mftsc cluster` on all the rows."
                )
    return StructType([field for field, _ in found.values()])
