"""Plain text: a document or basket on each line, or a document in each file."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.column_names import column
from mftsc_spark.spark.inputs.encoding import decode, require_utf8
from mftsc_spark.spark.inputs.files import LINE, SMALL_BYTES, Files, union
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import Cells, Source, frame_of_cells

_NOT_TEXT = b"\xff"  # invalid UTF-8, so the row is unreadable


def read_lines(files: Files, settings: InputSettings) -> Source:
    """A blank line is a row, as an empty document or basket."""
    if (contents := files.contents()) is None:
        for file in files.some_sizes:
            require_utf8(file, files.head(file), settings.encoding)
        frame, spread_to = files.balance(files.lines().withColumnRenamed(LINE, "text"), None)
        return Source(frame, [Layout(encoding="utf-8")], (), spread_to, worth_caching=bool(spread_to))
    tables, layouts = [], []
    for file in files:
        data, encoding = decode(file, contents.pop(file), settings.encoding)
        if b"\0" in data[:8] or data.count(b"\0") > max(16, len(data) // 50):
            raise UserError(f"{file} is not text, or is in another encoding. Pass --format or --encoding.")
        tables.append((file, {"text": data.splitlines()}))
        layouts.append(Layout(encoding=encoding))
    empty = [file for file, cells in tables if not cells["text"]]
    return Source(frame_of_cells(files.spark, tables), layouts, empty)


def read_document_files(files: Files, settings: InputSettings) -> Source:
    """A row for each file, with its path below the folder as `id`. Several folders: the whole path."""
    whole_paths = len({file.folder for file in files}) > 1
    layouts: list[Layout] = []

    def cells(contents: dict[File, bytes]) -> Iterator[tuple[File, Cells]]:
        for file, data in contents.items():
            try:
                data, encoding = decode(file, data, settings.encoding)
                layouts.append(Layout(encoding=encoding))
            except UserError:  # here a file is one row
                data = _NOT_TEXT
            yield file, {"id": [(str(file) if whole_paths else file.relative).encode()], "text": [data]}

    if (contents := files.contents()) is not None:
        return Source(frame_of_cells(files.spark, cells(contents)), layouts)

    # Spark would skip the hidden and the empty, and would not decompress.
    odd = {file for file, size in files.sizes.items() if file.hidden or file.compression or not size}
    contents = files.only([file for file in files if file in odd]).contents()
    if contents is None or (settings.encoding or "utf8").lower().replace("-", "") != "utf8":
        raise UserError(f"Over {SMALL_BYTES // 10**6} MB of document files must be uncompressed UTF-8.")
    plain = files.only([file for file in files if file not in odd])
    frames = [_scan(plain, whole_paths)] if plain else []
    frames += [frame_of_cells(files.spark, cells(contents))] if contents else []
    return Source(files.balance(union(frames), None)[0], [Layout(encoding="utf-8")])


def _scan(files: Files, whole_paths: bool) -> DataFrame:
    path, content = F.col("path"), F.col("content")
    below = F.substring(path, len(files.chosen[0].folder) + 2, 1 << 20)
    return files.load("binaryFile").select(
        (F.regexp_replace(path, "^file:", "") if whole_paths else below).alias("id"),
        content.cast("string").alias("text"),
        *(column(key).cast("string") for key in files.partition_keys),
    )
