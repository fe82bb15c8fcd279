"""The source for every format that has a parser. The input is parsed once, and the rows are kept on disk."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import AtomicType, DataType, StringType

from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.hadoop import FEW_FILES, Hadoop
from mftsc_spark.spark.inputs import source
from mftsc_spark.spark.inputs.column_names import column, loose, suggests_text
from mftsc_spark.spark.inputs.fields import Field
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.parsers.cells import schema_of, text_at, type_of, widened
from mftsc_spark.spark.inputs.parsers.reading import LONGEST_LINE, Findings, Parser, ReadAgain, line_too_long
from mftsc_spark.spark.inputs.scan import FINDINGS, Scan
from mftsc_spark.spark.inputs.source import PREVIEW_LETTERS, PREVIEW_ROWS
from mftsc_spark.spark.inputs.transport import Transport

_PREVIEW_BYTES = 8 << 20
_NEVER_CUT = 1 << 42


class ParsedSource:
    def __init__(self, hadoop: Hadoop, files: list[File], parser: Parser, settings: InputSettings) -> None:
        self.spark, self.files, self.transport = hadoop.spark, files, Transport(hadoop, files)
        self.scan = Scan(parser, settings, {str(file): file for file in files}, self.transport.separator)
        self.shapes: dict[str, Any] = {}  # of every column met so far
        self.spellings: dict[str, str] = {}
        self.rows: list[dict[str, Any]] = []  # the first
        self.kept: DataFrame | None = None
        seen: dict[File, Findings] = {}
        for file in dict.fromkeys([*self.transport.sizes, *files]):
            seen[file] = self._look_at(file)
            if self.rows and (len(self.rows) == PREVIEW_ROWS or len(seen) >= FEW_FILES):
                break
            if self.rows and sum(each.bytes_read for each in seen.values()) > _PREVIEW_BYTES:
                break
        if not self.rows:
            raise UserError(f"The input has no rows: {files[0]} is empty, broken, or wider than its header.")
        self.schema = schema_of(self.shapes)
        blocks = self.transport.first_blocks()
        starts = (seen.get(file) or self._look_at(file) for file in blocks)
        self.scan.first_blocks = blocks if all(each.is_by_line for each in starts) else {}

    def preview(self, fields: Sequence[Field]) -> dict[Field, list[str]]:
        return {each: [text_at(row, each.path)[:PREVIEW_LETTERS] for row in self.rows] for each in fields}

    def read(self, wanted: source.Wanted) -> source.Table:
        """Parses again if a file turns out otherwise than its start promised, which is rare."""
        names = list(filter(wanted, self.shapes))
        frame, found = self._parse(replace(self.scan, names=names))
        is_faulty = any(each.fault for each in found)
        encodings = {(each.file, each.layout.encoding) for each in found}
        if self.scan.first_blocks and (is_faulty or len(encodings) > len(self.files)):
            self.scan.first_blocks = {}  # a piece may have begun inside quotes
            return self.read(wanted)
        for each in found:
            self._learn(each)
        if is_faulty or names != list(filter(wanted, self.shapes)):
            return self.read(wanted)
        self.transport.require_every_byte(found)
        return self._table(frame, names, found)

    def _look_at(self, file: File) -> Findings:
        findings, rows = Findings(file), list[dict[str, Any]]()
        with self.transport.opened(file) as chunks:
            for batch in self.scan.batches(findings, chunks):
                names = [self.spellings.setdefault(loose(name), name) for name in batch]
                rows += (dict(zip(names, row, strict=True)) for row in zip(*batch.values(), strict=True))
                if len(rows) >= PREVIEW_ROWS or findings.bytes_read > _PREVIEW_BYTES:
                    break
        self._learn(findings)
        if findings.fault:
            return self._look_at(file)
        self.rows += [row for row in rows if not row[UNREADABLE]][: PREVIEW_ROWS - len(self.rows)]
        return findings

    def _learn(self, findings: Findings) -> None:
        if isinstance(findings.fault, ReadAgain):
            self.scan.faults.setdefault(findings.file, []).append(findings.fault)
        elif findings.fault:
            raise findings.fault
        for name, shape in (dict.fromkeys(findings.file.partition) | findings.shapes).items():
            name = self.spellings.setdefault(loose(name), name)
            self.shapes[name] = widened(self.shapes.get(name), shape)

    def _parse_on_executors(self, scan: Scan) -> tuple[list[DataFrame], list[Findings]]:
        if not (files := self.transport.for_executors()):
            return [], []
        if self.kept:
            self.kept.unpersist()
        size = self.transport.piece_bytes if scan.first_blocks else _NEVER_CUT
        conf = {f"spark.sql.files.{key}": size for key in ("maxPartitionBytes", "openCostInBytes")}
        with source.configured(self.spark, conf | {"spark.sql.inMemoryColumnarStorage.compressed": False}):
            self.kept = self.transport.cuts(files).mapInArrow(
                scan.cells_of_cuts, from_arrow_schema(scan.schema)
            )
            self.kept.unpersist().persist(StorageLevel.DISK_ONLY)  # not what these paths held before
            return [self.kept], [
                pickle.loads(row[0]) for row in self.kept.select(FINDINGS).dropna().collect()
            ]

    def _parse(self, scan: Scan) -> tuple[DataFrame, list[Findings]]:
        """The driver takes what Spark left: small input, empty files and those with hidden names."""
        frames, found = self._parse_on_executors(scan)
        if rest := sorted(set(self.files) - {each.file for each in found}, key=str):
            if sum(map(self.transport.size, rest)) > LONGEST_LINE:
                file = max(rest, key=self.transport.size)
                misnamed = f"Spark cannot read {file} by that name. Start it with a letter, in lower case."
                raise UserError(misnamed) if file.escapes_spark else line_too_long(file)
            batches: list[pa.RecordBatch] = []
            for file in rest:
                with self.transport.opened(file) as chunks:
                    batches += scan.cells(Findings(file), chunks)
            table = pa.Table.from_batches(batches).combine_chunks()
            frames.append(source.frame_of_table(self.spark, table))
            found += map(pickle.loads, table[FINDINGS].drop_null().to_pylist())
        return source.union(frames), sorted(found, key=lambda each: each.file.uri)

    def _table(self, cells: DataFrame, names: list[str], found: list[Findings]) -> source.Table:
        if not (filled := [each for each in found if each.rows]):
            raise UserError(NO_ROWS)
        frame = cells.where(F.col(FINDINGS).isNull()).drop(FINDINGS)
        types = {name: type_of(self.shapes[name]) for name in names}
        typed = {name: _typed(column(name), kind) for name, kind in types.items() if kind != StringType()}
        pieces = [each.bytes_read for each in found]
        shapes: dict[File, dict[str, Any]] = {}
        for each in filled:
            # A lone JSON object may leave out an empty text, so long as it does not call it something else.
            if not (each.is_json and each.rows == 1) or any(map(suggests_text, each.shapes)):
                own = shapes.setdefault(each.file, {})
                own |= {name: widened(own.get(name), shape) for name, shape in each.shapes.items()}
        return source.Table(
            frame.withColumns(typed),
            {file: schema_of(shape) for file, shape in shapes.items()},
            Layout.of_all([each.layout for each in filled]),
            {str(each.layout.encoding): each.word for each in reversed(found) if each.word},
            sorted(set(self.files) - {each.file for each in filled}, key=str),
            source.spread_to(self.spark, sum(pieces), max(pieces)),
            rows=sum(each.rows for each in found),
        )


def _typed(cells: Column, kind: DataType) -> Column:
    return cells.cast(kind) if isinstance(kind, AtomicType) else F.from_json(cells, kind.json())
