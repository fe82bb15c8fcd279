"""Parquet and ORC. Spark reads them; their footers tell which files it can read as one."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyarrow import orc, parquet
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import FEW_FILES, Hadoop, for_each, without_globbing
from mftsc_spark.spark.inputs.column_names import column, loose
from mftsc_spark.spark.inputs.fields import Field
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import FrameSource, Table, Wanted, in_few_tasks, spread_to, union

log = logging.getLogger(__name__)

_FOOTER_BYTES = (1 << 12, 1 << 17, 1 << 21, 1 << 26)  # to try in turn


@dataclass(frozen=True)
class Footer:
    size: int
    rows: int
    pieces: int  # that tasks can share
    schema: pa.Schema


class ColumnarSource:
    def __init__(self, hadoop: Hadoop, files: list[File], name: str) -> None:
        self.hadoop, self.spark, self.files, self.name = hadoop, hadoop.spark, files, name
        footers = zip(files, for_each(self._footer, files), strict=True)
        self.footers = {file: footer for file, footer in footers if footer and footer.rows}
        if not self.footers:
            raise UserError("The input has no rows.")
        keys = {key for file in files for key in file.partition}
        written = {key: pa.array({file.partition.get(key) for file in files}, pa.string()) for key in keys}
        self.as_written = {key for key in keys if pa.types.is_string(partition_values(written[key]).type)}
        self.loaded: dict[tuple[File, ...], DataFrame] = {}
        fullest = max(self._groups(lambda _: True), key=self._fullness)
        self.first = FrameSource(self._load(fullest[:FEW_FILES]))
        self.schema = self.first.schema

    def preview(self, fields: Sequence[Field]) -> dict[Field, list[str]]:
        return self.first.preview(fields)

    def read(self, wanted: Wanted) -> Table:
        groups = self._groups(wanted)
        frames = [self._load(files) for files in groups]
        columns = {file: frame.schema for files, frame in zip(groups, frames, strict=True) for file in files}
        frame = self._merged(groups, frames, wanted) if groups[1:] else frames[0]
        footers, is_many = self.footers.values(), len(self.footers) > FEW_FILES
        total = sum(footer.size for footer in footers)
        return Table(
            in_few_tasks(frame, len(footers), total) if is_many else frame,
            columns,
            empty_files=[file for file in self.files if file not in self.footers],
            spread_to=spread_to(self.spark, total, max(footer.size / footer.pieces for footer in footers)),
            worth_caching=len(footers) > 1000 and total < 100_000_000,
        )

    def _footer(self, file: File) -> Footer | None:
        path = self.hadoop.path(file.uri)
        if not (size := path.size()):
            return None
        for length in _FOOTER_BYTES:
            tail = pa.BufferReader(path.read(max(size - length, 0)))
            try:
                if self.name == "orc":
                    stripes = orc.ORCFile(tail)
                    return Footer(size, stripes.nrows, stripes.nstripes, stripes.schema)
                footer = parquet.read_metadata(tail)
                return Footer(size, footer.num_rows, footer.num_row_groups, footer.schema.to_arrow_schema())
            except (ValueError, OSError) as error:
                cause = str(error).strip(". \n")
                if length >= size:
                    break
        raise UserError(f"{file} is corrupt, or is not {self.name} ({cause}). Replace it.")

    def _groups(self, wanted: Wanted) -> list[tuple[File, ...]]:
        """Files that agree on the wanted columns, and on how their folders are nested."""
        groups = defaultdict(list)
        for file, footer in self.footers.items():
            typed = zip(footer.schema.names, footer.schema.types, strict=True)
            groups[frozenset(each for each in typed if wanted(each[0])), _base(file), *file.partition].append(
                file
            )
        return list(map(tuple, groups.values()))

    def _fullness(self, files: tuple[File, ...]) -> tuple[int, int]:
        typed = sum(not pa.types.is_null(kind) for kind in self.footers[files[0]].schema.types)
        return typed, sum(self.footers[file].rows for file in files)

    def _load(self, files: tuple[File, ...]) -> DataFrame:
        if files in self.loaded:
            return self.loaded[files]
        reader, base = self.spark.read.format(self.name), _base(files[0])
        reader.option("basePath", base) if base else reader.option("recursiveFileLookup", True)
        stored, paths = self.footers[files[0]].schema, [without_globbing(file.uri) for file in files]
        in_nanoseconds = [
            each for each in stored if pa.types.is_timestamp(each.type) and each.type.unit == "ns"
        ]
        if in_nanoseconds:  # as pandas writes times; Spark refuses them unless it may read them as numbers
            self.spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
        try:
            frame = reader.load(paths)
        except (AnalysisException, Py4JJavaError) as error:  # a column of a type that Spark lacks
            if isinstance(error, Py4JJavaError) and "AnalysisException" not in str(error):
                raise
            frame = reader.schema(_readable(stored)).load(paths)
        if altered := {
            name
            for name, kind in frame.dtypes
            if name in self.as_written & files[0].partition.keys() and kind != "string"
        }:
            fields = [T.StructField(f.name, T.StringType()) if f.name in altered else f for f in frame.schema]
            frame = reader.schema(T.StructType(fields)).load(paths)
        for each in in_nanoseconds:
            if (each.name, "bigint") in frame.dtypes:
                frame = frame.withColumn(each.name, _from_nanoseconds(each))
        return self.loaded.setdefault(files, frame)

    def _merged(self, groups: list[tuple[File, ...]], frames: list[DataFrame], wanted: Wanted) -> DataFrame:
        """By name. A column that has another type in another file becomes text, unless both are integers."""
        spellings: dict[str, str] = {}
        kinds: dict[str, set[T.DataType]] = defaultdict(set)
        for at, (files, frame) in enumerate(zip(groups, frames, strict=True)):
            nulls = [each.name for each in self.footers[files[0]].schema if pa.types.is_null(each.type)]
            names = {name: spellings.setdefault(loose(name), name) for name in filter(wanted, frame.columns)}
            frames[at] = frame.select(
                [column(old).alias(new) for old, new in names.items() if old not in nulls]
            )
            for each in frames[at].schema:
                kinds[each.name] |= {each.dataType} if isinstance(each.dataType, T.AtomicType) else set()
        mixed = [
            name
            for name, each in kinds.items()
            if len(each) > 1 and not all(isinstance(k, T.IntegralType) for k in each)
        ]
        merged = union(
            [
                frame.withColumns(
                    {name: column(name).cast("string") for name in mixed if name in frame.columns}
                )
                for frame in frames
            ]
        )
        return merged.withColumns(
            {name: F.lit(None).cast("string") for name in spellings.values() if name not in kinds}
        )


def _base(file: File) -> str | None:
    """The folder above its partitions' folders."""
    return file.folder + re.sub(r"/[^/]*=.*", "", f"/{file.relative}") if file.partition else None


def partition_values(written: pa.Array) -> pa.Array:
    """As integers or dates where that alters none: store=007 is not 7, and version=1.10 is not 1.1."""
    for form, kind in ((r"0|-?[1-9]\d{0,17}", pa.int64()), (r"\d{4}-\d\d-\d\d", pa.date32())):
        if written.null_count < len(written) and all(
            re.fullmatch(form, each) for each in written.drop_null().to_pylist()
        ):
            with suppress(pa.ArrowInvalid):  # 2024-02-30
                return written.cast(kind)
    return written


def _readable(stored: pa.Schema) -> T.StructType:
    schema, names = T.StructType(), list(map(loose, stored.names))
    for each in stored:
        try:
            if (
                pa.types.is_time(each.type)
                or pa.types.is_duration(each.type)
                or names.count(loose(each.name)) > 1
            ):
                raise TypeError(each.type)
            is_long = getattr(each.type, "unit", None) == "ns"
            schema.add(each.name, T.LongType() if is_long else from_arrow_type(each.type, True))
        except TypeError:
            log.warning("Column %r, of type %s, is passed over: Spark cannot read it", each.name, each.type)
    return schema


def _from_nanoseconds(field: pa.Field) -> Column:
    epoch = F.expr("timestamp_seconds(0)" if field.type.tz else "TIMESTAMP_NTZ '1970-01-01'")
    micros = F.floor(column(field.name).cast("decimal(19)") / 1000)
    return epoch + F.expr("INTERVAL '0.000001' SECOND") * micros
