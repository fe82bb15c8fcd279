"""What must be known of a large CSV file before Spark can be trusted with it.

Spark lets an unclosed quote swallow the rows after it. Here each line is reduced, in parallel, to what it
does to the state "inside a quoted field", and those steps are then followed in order.
"""

import re
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.dialect import QUOTE_CURE, Dialect, literal
from mftsc_spark.spark.inputs.files import LINE, Files, is_invalid_utf8, strings
from mftsc_spark.spark.inputs.listing import shown

_NEAR_QUOTE = 16  # characters beside a quote that can bear on its meaning


@dataclass(frozen=True)
class Survey:
    multi_line: bool  # some row spans lines, so a file cannot be split
    empty_rows: int
    invalid_utf8: bool


def survey_lines(files: Files, dialect: Dialect) -> Survey:
    """Refuses a file whose quotes do not close."""
    line = F.col(LINE)
    marks = literal(dialect.delimiter) + (rf"]++|{literal(dialect.quote) * 2}" if dialect.quote else "]++")
    nothing = rf"\A(?:[\s{marks})*+\z"
    blank = F.substring(line, 1, 8).rlike(rf"\A[\s{literal(dialect.delimiter + (dialect.quote or ''))}]*\z")
    blank &= line.rlike(nothing)  # the first test spares most lines this one
    lines = files.load("text", strings([LINE]), partitioned=False)
    blank_lines, invalid_lines = lines.agg(F.count_if(blank), F.count_if(is_invalid_utf8(line))).collect()[0]
    line_by_line = Survey(False, blank_lines, invalid_lines > 0)
    if not dialect.quote:
        return line_by_line

    steps = lines.where(line.contains(dialect.quote) | blank).select(
        F.input_file_name().alias("file"),
        F.input_file_block_start().alias("block"),
        F.monotonically_increasing_id().alias("order"),
        blank.alias("blank"),
        _near_quotes(line, dialect.quote).alias(LINE),
    )
    inside = F.concat(F.lit(dialect.quote), line)
    steps = steps.withColumns(
        {"from_outside": _state_after(line, dialect), "from_inside": _state_after(inside, dialect)}
    ).drop(LINE)
    whole = F.col("from_outside").eqNullSafe(0)
    # The first line that is not a whole row settles it, so a file of long rows costs little here.
    if steps.where(~whole).isEmpty():
        return line_by_line

    states = _follow(steps)
    malformed = F.when(F.col("before") == 0, F.col("from_outside")).otherwise(F.col("from_inside")).isNull()
    faulty = malformed | (F.col("last") & (F.col("after") == 1))
    empty = F.col("blank") & (F.col("before") == 0)
    file, empty_rows = states.agg(F.min(F.when(faulty, F.col("file"))), F.count(F.when(empty, 1))).collect()[
        0
    ]
    if file:
        raise UserError(f"{shown(file)} has an unclosed quote. {QUOTE_CURE}")
    return Survey(True, empty_rows, invalid_lines > 0)


def _near_quotes(line: Column, quote: str) -> Column:
    """The line without the prose between its quotes, which Java's patterns would be slow to cross."""

    def ends(stretch: Column) -> Column:
        data = stretch.cast("binary")
        both = F.concat(F.substring(data, 1, _NEAR_QUOTE), F.substring(data, -_NEAR_QUOTE, _NEAR_QUOTE))
        return F.when(F.octet_length(stretch) > 2 * _NEAR_QUOTE, both.cast("string")).otherwise(stretch)

    return F.array_join(F.transform(F.split(line, re.escape(quote)), ends), quote)


def _state_after(line: Column, dialect: Dialect) -> Column:
    """0 if the line is a whole row, 1 if it ends inside a quoted field, null if it is malformed."""
    leading = rf"\A(?:{dialect.field}{literal(dialect.delimiter)})*+"
    whole, open_ended = rf"{leading}{dialect.field}\z", rf"{leading}{dialect.open_field}\z"
    return F.when(line.rlike(whole), 0).when(line.rlike(open_ended), 1)


def _follow(steps: DataFrame) -> DataFrame:
    """The state before and after each line. A line keeps the state, flips it, or sets it whatever it was."""
    in_file = Window.partitionBy("file").orderBy("block", "order")
    since_set = Window.partitionBy("file", "stretch").orderBy("block", "order")
    toggle = F.coalesce("from_outside", "from_inside", F.lit(0))
    sets = toggle == F.coalesce("from_inside", toggle)
    return (
        steps.withColumn("stretch", F.sum(sets.cast("int")).over(in_file))
        .withColumn("after", F.sum(toggle).over(since_set) % 2)
        .withColumn("before", F.lag("after", default=0).over(in_file))
        .withColumn("last", F.lead("order").over(in_file).isNull())
    )
