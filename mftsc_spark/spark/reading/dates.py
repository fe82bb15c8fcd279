"""`--time` as a date, from the usual spellings. The day is the one written, whatever the time zone."""

import logging

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, DateType, FractionalType, TimestampNTZType, TimestampType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.reading.selection import Field

log = logging.getLogger(__name__)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"({'|'.join(_MONTHS)})[a-z]*[.]?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_YEAR = r"(\d{4}|\d\d)(?![\d]|:\d\d(?:\s|:\d\d(?!:)|$))"
_YEAR_LAST = r"^(\d\d?)(?:[/.] ?|-(?=\d\d?-\d{4}))(\d\d?)[/.-] ?(\d{4}|\d\d)(?!\d)"
# Each pattern, with what its groups hold.
_SPELLINGS = {
    r"^(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)": "ymd",
    r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:$|[t ]|\d{6}$)": "ymd",
    rf"^{_WEEKDAY}{_DAY}[-/. ]*{_MONTH}[-/, ]*{_YEAR}": "dmy",
    rf"^{_WEEKDAY}{_MONTH}[- ]+{_DAY}[-, ]+(?:\d\d:[\d:]+ (?:[a-z]+ |[-+]\d{{4}} )?)?(\d{{4}})(?!\d)": "mdy",
    rf"^{_MONTH}[- ](\d{{4}})$": "my",
    r"^((?:19|20)\d\d)[-/]?(0[1-9]|1[0-2])$": "ym",
    r"^(1[5-9]\d\d|20\d\d)$": "y",
}


def date_of(frame: DataFrame, field: Field, order: str | None) -> Column:
    """Null where there is no date. Text and numbers cost one pass, to settle the order of day and month."""
    if isinstance(field.type, DateType | TimestampType | TimestampNTZType):
        return field.column.cast("date")
    if not isinstance(field.type, AtomicType):
        raise UserError(f"--time {field.name} holds {field.type.simpleString()}, not dates.")
    number = (
        F.floor(F.nanvl(field.column, F.lit(None)))
        if isinstance(field.type, FractionalType)
        else field.column
    )
    text = F.lower(F.trim(number.cast("string")))

    plain = _unambiguous(text)
    day_first, month_first = _spelled(text, _YEAR_LAST, "dmy"), _spelled(text, _YEAR_LAST, "mdy")
    readings = frame.where(text != "").select(
        F.substring(text, 1, 40).alias("value"),
        plain.alias("plain"),
        day_first.alias("dmy"),
        month_first.alias("mdy"),
    )
    only_dmy, only_mdy, either, undated, undated_rows, rows = readings.selectExpr(
        "min(value) FILTER (WHERE dmy IS NOT NULL AND mdy IS NULL)",
        "min(value) FILTER (WHERE mdy IS NOT NULL AND dmy IS NULL)",
        "min(value) FILTER (WHERE dmy != mdy)",
        "min(value) FILTER (WHERE coalesce(plain, dmy, mdy) IS NULL)",
        "count_if(coalesce(plain, dmy, mdy) IS NULL)",
        "count(*)",
    ).collect()[0]

    if 2 * undated_rows > rows:
        raise UserError(f"--time {field.name} holds values such as {undated!r}. Write dates as 2024-01-31.")
    if undated_rows:
        log.warning("%d values of %r, such as %r, are not dates", undated_rows, field.name, undated)
    if not order and only_dmy and only_mdy:
        raise UserError(
            f"--time {field.name} has both {only_dmy!r} and {only_mdy!r}. Pass --date-order dmy or mdy; "
            "dates that only fit the other order are then left out."
        )
    if not order and either and not (only_dmy or only_mdy):
        raise UserError(
            f"--time {field.name}: is {either!r} day first or month first? Pass --date-order dmy or mdy."
        )
    return F.coalesce(plain, month_first if order == "mdy" or (only_mdy and not order) else day_first)


def _unambiguous(text: Column) -> Column:
    spelled = [_spelled(text, pattern, parts) for pattern, parts in _SPELLINGS.items()]
    # Seconds since 1970, or their thousandths, millionths or billionths: the length tells which.
    seconds = F.regexp_extract(text, r"^(\d{9,10}?)(?:\d{3}){0,3}(?:\.\d+)?$", 1)
    epoch = F.date_add(F.lit("1970-01-01").cast("date"), (_integer(seconds) / 86_400).cast("int"))
    days = F.regexp_extract(text, r"^([2-6]\d{4})(?:\.\d+)?$", 1)  # as a spreadsheet counts them
    return F.coalesce(
        *spelled, epoch, F.date_add(F.lit("1899-12-30").cast("date"), _integer(days).cast("int"))
    )


def _spelled(text: Column, pattern: str, parts: str) -> Column:
    """Null where the pattern does not match, or there is no such day."""
    found = {part: F.regexp_extract(text, pattern, group) for group, part in enumerate(parts, 1)}
    month = found.get("m", F.lit("1"))
    if _MONTH in pattern:
        month = F.array_position(F.array(*map(F.lit, _MONTHS)), month)
    year = _integer(found["y"])
    year = F.when(year < 69, year + 2000).when(year < 100, year + 1900).otherwise(year)
    iso = F.format_string("%04d-%02d-%02d", year, month.cast("int"), found.get("d", F.lit("1")).cast("int"))
    return F.when(text.rlike(pattern), F.try_to_timestamp(iso).cast("date"))


def _integer(digits: Column) -> Column:
    return F.when(digits != "", digits.cast("long"))
