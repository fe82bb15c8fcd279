"""A column of numbers, as people write them."""

import logging

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, NumericType, StringType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.fields import Field

log = logging.getLogger(__name__)

MOST_STRAYS = 0.05  # of the filled cells
LARGEST = 1e100  # so that squares stay finite
_UNITS = r"[\s\u00a0\u202f\p{Sc}%']"
_MISSING = r"(?i)^(|[-?.]|#?n/?a|nan|null|none|unknown)$"
_YES, _NO = "(?i)^(true|yes)$", "(?i)^(false|no)$"
_NUMBER = r"^[+-]?(?=[{0}]?\d)(\d*|[1-9]\d{{0,2}}([{1}]\d{{3}})+)([{0}]\d*)?([eE][+-]?\d{{1,3}})?$"
_GROUPING = {".": ",", ",": "."}  # by decimal mark


def decimal_mark(frame: DataFrame, field: Field) -> str:
    """One pass over the column, before the fit, so that nothing about it is refused afterwards."""
    if isinstance(field.type, NumericType | BooleanType):
        return "."
    if not isinstance(field.type, StringType):
        raise UserError(f"--measure {field.name} holds {field.type.simpleString()}, not numbers.")
    cells, point, comma = _bare(field), numbers(field, "."), numbers(field, ",")
    has_both_readings = cells.contains(",") & (point != comma)
    filled, points, commas, unclear, not_by_point, not_by_comma = (
        frame.where(~cells.rlike(_MISSING))
        .agg(
            *map(F.count, (cells, point, comma)),
            *(F.min(F.when(each, cells)) for each in (has_both_readings, point.isNull(), comma.isNull())),
        )
        .collect()[0]
    )
    if unclear and points == commas:
        raise UserError(
            f"--measure {field.name} has {unclear!r}, whose comma may mark thousands or decimals. Save it "
            "with a decimal point and no marks between thousands."
        )
    mark, read, stray = (".", points, not_by_point) if points >= commas else (",", commas, not_by_comma)
    if filled - read > MOST_STRAYS * filled:
        raise UserError(
            f"--measure {field.name} has {filled - read:,} values that are not numbers, such as "
            f"{stray[:40]!r}. Correct them, or pass the column to --by."
        )
    if stray:
        log.warning("%d values of %r, such as %r, are not numbers", filled - read, field.name, stray[:40])
    return mark


def numbers(field: Field, mark: str) -> Column:
    """Doubles, and null where there is none. Yes and true are 1."""
    value = field.column.cast("double")
    if isinstance(field.type, StringType):
        cells = _bare(field)
        plain = F.translate(cells, mark + _GROUPING[mark], ".")
        value = F.when(cells.rlike(_NUMBER.format(mark, _GROUPING[mark])), plain.cast("double"))
        value = value.when(cells.rlike(_YES), 1.0).when(cells.rlike(_NO), 0.0)
    return F.when(F.abs(value) < LARGEST, value)


def _bare(field: Field) -> Column:
    return F.translate(F.regexp_replace(field.column, _UNITS, ""), "\u2212", "-")
