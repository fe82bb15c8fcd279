"""Folders named key=value. Files are opened before --where applies, so it chooses the folders first."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import frame_of_table

_NUMBER = "_mftsc_number"
_TOKEN = re.compile(r"""(?s)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|--[^\n]*|/\*.*?\*/|[\w.]+|\S""")
_OPENERS = {")": "(", "]": "[", "END": "CASE"}


def partition_values(written: pa.Array) -> pa.Array:
    """As integers or dates where that alters none: store=007 is not 7, and version=1.10 is not 1.1."""
    values = written.drop_null().to_pylist()
    for form, kind in ((r"0|-?[1-9]\d{0,17}", pa.int64()), (r"\d{4}-\d\d-\d\d", pa.date32())):
        if values and all(re.fullmatch(form, each) for each in values):
            with suppress(pa.ArrowInvalid):  # 2024-02-30
                return written.cast(kind)
    return written


def partitions_meeting(
    spark: SparkSession, files: list[File], where: str | None, *, is_typed: bool
) -> list[File]:
    """The files of the partitions in which some row could meet the condition."""
    if not where or not (keys := list(dict.fromkeys(key for file in files for key in file.partition))):
        return files
    values = [tuple(map(file.partition.get, keys)) for file in files]
    distinct = list(set(values))
    table = {key: pa.array([each[at] for each in distinct], pa.string()) for at, key in enumerate(keys)}
    table = {key: partition_values(each) if is_typed else each for key, each in table.items()}
    frame = frame_of_table(spark, pa.table(table).append_column(_NUMBER, pa.array(range(len(distinct)))))
    meeting = {
        distinct[row[_NUMBER]] for row in frame.where(relaxed(where, partial(_decides, frame))).collect()
    }
    return [file for file, value in zip(files, values, strict=True) if value in meeting]


def relaxed(condition: str, is_decided: Callable[[str], bool]) -> str:
    """A condition that this one implies: each operand of AND and OR that cannot be decided becomes true."""
    if is_decided(condition):
        return f"({condition}\n)"  # it may end in a comment
    tokens = _outermost(condition)
    for word in ("OR", "AND"):
        if cuts := [token for token in tokens if token[0].upper() == word]:
            starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), None]
            parts = (
                relaxed(condition[start:end], is_decided) for start, end in zip(starts, ends, strict=True)
            )
            return f"({f' {word} '.join(parts)})"
    if [token[0] for token in tokens] == ["(", ")"]:
        return relaxed(condition[tokens[0].end() : tokens[1].start()], is_decided)
    return "true"


def _outermost(condition: str) -> list[re.Match[str]]:
    """The tokens outside brackets and CASE, less each BETWEEN's AND. None if those do not pair up."""
    found, opened, betweens = [], list[str](), 0
    for token in _TOKEN.finditer(condition):
        word = token[0].upper()
        if word in _OPENERS and (not opened or opened.pop() != _OPENERS[word]):
            return []
        if not opened and word == "AND" and betweens:
            betweens -= 1
        elif not opened:
            betweens += word == "BETWEEN"
            found.append(token)
        if word in _OPENERS.values():
            opened.append(word)
    return [] if opened else found


def _decides(partitions: DataFrame, condition: str) -> bool:
    """An aggregate also refuses what differs from row to row, such as rand()."""
    try:
        return bool(partitions.select(F.bool_or(F.expr(condition))).schema)
    except AnalysisException:  # it needs other columns, or it is wrong and the full read will say so
        return False
