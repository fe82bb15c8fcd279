"""Parquet and ORC. Spark reads them; their footers tell which files it can read as one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.spark.globs import without_globbing
from mftsc_spark.spark.hadoop import FEW_FILES, Hadoop, for_each
from mftsc_spark.spark.inputs.column_names import column, loose
from mftsc_spark.spark.inputs.fields import Field
from mftsc_spark.spark.inputs.footers import read_footer
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.partitions import partition_values
from mftsc_spark.spark.inputs.source import FrameSource, Table, Wanted, in_few_tasks, spread_to, union


class ColumnarSource:
    def __init__(self, hadoop: Hadoop, files: list[File], name: str) -> None:
        self.spark, self.files, self.name = hadoop.spark, files, name
        footers = zip(files, for_each(partial(read_footer, hadoop, name), files), strict=True)
        self.footers = {file: footer for file, footer in footers if footer and footer.rows}
        if not self.footers:
            raise UserError(NO_ROWS)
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
        columns = {files[0]: self._load(files).schema for files in groups}
        frame = self._merged(groups, wanted) if groups[1:] else self._load(groups[0])
        footers, is_many = self.footers.values(), len(self.footers) > FEW_FILES
        total = sum(footer.size for footer in footers)
        return Table(
            in_few_tasks(frame, len(footers), total) if is_many else frame,
            columns,
            rows=sum(footer.rows for footer in footers),
            empty_files=[file for file in self.files if file not in self.footers],
            spread_to=spread_to(self.spark, total, max(footer.size / footer.pieces for footer in footers)),
            worth_caching=len(footers) > 1000 and total < 100_000_000,
        )

    def _groups(self, wanted: Wanted) -> list[tuple[File, ...]]:
        """Files that agree on the wanted columns, and on how their folders are nested."""
        groups = defaultdict(list)
        for file, footer in self.footers.items():
            typed = frozenset((each.name, each.type) for each in footer.schema if wanted(each.name))
            groups[typed, _base(file), *file.partition].append(file)
        return list(map(tuple, groups.values()))

    def _fullness(self, files: tuple[File, ...]) -> tuple[int, int]:
        footer = self.footers[files[0]]
        return len(footer.schema) - len(footer.untyped), sum(self.footers[file].rows for file in files)

    def _load(self, files: tuple[File, ...]) -> DataFrame:
        if files in self.loaded:
            return self.loaded[files]
        footer, base, paths = (
            self.footers[files[0]],
            _base(files[0]),
            [without_globbing(f.uri) for f in files],
        )
        layout = {"basePath": base} if base else {"recursiveFileLookup": "true"}
        reader = self.spark.read.format(self.name).options(**layout)
        if footer.in_nanoseconds:  # as pandas writes times; Spark refuses them, except as numbers
            self.spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
        try:
            frame = reader.load(paths)
        except (AnalysisException, Py4JJavaError) as error:  # a column of a type that Spark lacks
            if isinstance(error, Py4JJavaError) and "AnalysisException" not in str(error):
                raise
            frame = reader.schema(footer.readable()).load(paths)
        fields = [
            T.StructField(f.name, T.StringType()) if f.name in self.as_written else f for f in frame.schema
        ]
        if fields != frame.schema.fields:
            frame = reader.schema(T.StructType(fields)).load(paths)
        for each in footer.in_nanoseconds:
            if (each.name, "bigint") in frame.dtypes:
                frame = frame.withColumn(each.name, _from_nanoseconds(each))
        return self.loaded.setdefault(files, frame)

    def _merged(self, groups: list[tuple[File, ...]], wanted: Wanted) -> DataFrame:
        """By name. A column that has another type in another file becomes text, unless both are integers."""
        spellings, frames = dict[str, str](), []
        for files in groups:
            frame, untyped = self._load(files), self.footers[files[0]].untyped
            names = {name: spellings.setdefault(loose(name), name) for name in filter(wanted, frame.columns)}
            frames.append(
                frame.select([column(old).alias(names[old]) for old in names if old not in untyped])
            )
        for name in spellings.values():
            kinds = {frame.schema[name].dataType for frame in frames if name in frame.columns}
            is_plain = all(isinstance(kind, T.AtomicType) for kind in kinds)
            if not kinds or (
                is_plain and len(kinds) > 1 and not all(isinstance(k, T.IntegralType) for k in kinds)
            ):
                frames = [_with_text(frame, name) for frame in frames]
        return union(frames)


def _with_text(frame: DataFrame, name: str) -> DataFrame:
    return frame.withColumn(name, (column(name) if name in frame.columns else F.lit(None)).cast("string"))


def _base(file: File) -> str | None:
    """The folder above its partitions' folders."""
    return file.folder + re.sub(r"/[^/]*=.*", "", f"/{file.relative}") if file.partition else None


def _from_nanoseconds(field: pa.Field) -> Column:
    epoch = F.expr("timestamp_seconds(0)" if field.type.tz else "TIMESTAMP_NTZ '1970-01-01'")
    micros = F.floor(column(field.name).cast("decimal(19)") / 1000)
    return epoch + F.expr("INTERVAL '0.000001' SECOND") * micros
