"""`--time` as a date, from the usual spellings. The day is the one written, whatever the time zone.

Without their time of day, values repeat; so the few distinct ones are parsed on the driver and joined back.
"""

import logging
import re
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, DateType, FractionalType, TimestampNTZType, TimestampType

from mftsc_spark.errors import UserError
from mftsc_spark.report.periods import coarsened, usual_days
from mftsc_spark.spark.columns import TIME
from mftsc_spark.spark.inputs.fields import Field
from mftsc_spark.spark.inputs.source import frame_of_table

log = logging.getLogger(__name__)

_DATE_TYPES = (DateType, TimestampType, TimestampNTZType)
_MOST_DAYS = 200_000  # over five centuries
_MOST_PERIODS = 1000  # times the subtopics, it bounds what the driver counts
_WRITTEN = "_mftsc_written"
_IN_UTC = " (Unix time)"
_TIME_OF_DAY = (
    r"(?<!\d)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"  # 10:30:00.5
    r"|(?<=^\d{8})T?\d{4}.*|(?<=^\d{5})\.\d+$"  # 20240131T103000, and a spreadsheet's 45322.44
)
# Seconds since 1970, or their thousandths, millionths or billionths; but not 202401311030.
_EPOCH = r"^([3-9]\d{8}|\d{10})(?:\d{3}){0,3}(?:\.\d+)?$"
_WITH_HOUR = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])$"  # or seconds, after 2030

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})[a-z]*[.]?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)(?!\d)",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
    rf"{_WEEKDAY}{_DAY}[-/. ]*{_MONTH}[-/, ]*(?P<year>\d{{4}}|\d\d)(?!\d)",
    rf"{_WEEKDAY}{_MONTH}[- ]+{_DAY}[-, ]+(?:[a-z]+ |[-+]\d{{4}} )?(?P<year>\d{{4}})(?!\d)",
    rf"{_MONTH}[- ](?P<year>\d{{4}})$",
    r"(?P<year>(?:19|20)\d\d)[-/]?(?P<month>\d\d)$",
    r"(?P<year>1[5-9]\d\d|20\d\d)$",
)
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SHORT_YEAR_FIRST = r"(\d\d)[-/.](\d\d?)[-/.](\d\d?)(?!\d)"
# Not 24-01-31, whose year could be at either end.
_YEAR_LAST = _WEEKDAY + r"(\d\d?)(?:[/.] ?|-(?=\d\d?-\d{4}))(\d\d?)[/.-] ?(\d{4}|\d\d)(?!\d)"


@dataclass(frozen=True)
class Days:
    of_value: dict[str, date]  # the day that each counts under; far from the last, several days share one
    order: str | None  # of day and month, where some value could be read in another
    first: date | None = None  # as written


def read_days(frame: DataFrame, field: Field, order: str | None) -> Days:
    """One pass over the column, before the fit, so that nothing about it is refused afterwards."""
    rows_by_value = _rows_by_value(frame, field)
    if isinstance(field.type, _DATE_TYPES):
        days, order = {value: date.fromisoformat(value) for value in rows_by_value}, None
    else:
        days, order = parse_days(rows_by_value, field.name, order)
    if undated := sorted(rows_by_value.keys() - days.keys()):
        rows = sum(rows_by_value[value] for value in undated)
        log.warning("%d values of %r, such as %r, are not dates", rows, field.name, undated[0])
    rows_by_day = Counter[date]()
    for value, day in days.items():
        rows_by_day[day] += rows_by_value[value]
    counted_as = coarsened(rows_by_day) if days else {}
    if len(set(counted_as.values())) > _MOST_PERIODS:
        raise UserError(
            f"--time {field.name} has dates in hundreds of years, {min(counted_as)} to {max(counted_as)}. "
            "Choose another column, or leave the wrong dates out with --where."
        )
    return Days(
        {value: counted_as[day] for value, day in days.items()},
        order,
        usual_days(rows_by_day)[0] if days else None,
    )


def with_dates(frame: DataFrame, field: Field, days: Days) -> DataFrame:
    """Adds TIME, null where there is no date."""
    if not days.of_value:
        return frame.withColumn(TIME, F.lit(None).cast("date"))
    table = pa.table({_WRITTEN: list(days.of_value), TIME: list(days.of_value.values())})
    lookup = frame_of_table(frame.sparkSession, table)
    written = frame.withColumn(_WRITTEN, _without_time_of_day(field))
    return written.join(F.broadcast(lookup), _WRITTEN, how="left")


def _rows_by_value(frame: DataFrame, field: Field) -> dict[str, int]:
    if not isinstance(field.type, AtomicType):
        raise UserError(f"--time {field.name} holds {field.type.simpleString()}, not dates.")
    counts = frame.groupBy(_without_time_of_day(field)).count().take(_MOST_DAYS + 1)
    if len(counts) > _MOST_DAYS:
        raise UserError(f"--time {field.name} has too many values to be days. Write dates as 2024-01-31.")
    return {value: rows for value, rows in counts if value}


def _without_time_of_day(field: Field) -> Column:
    value = field.column
    if isinstance(field.type, _DATE_TYPES):
        return F.when(F.year(value).between(1, 9998), value.cast("date").cast("string"))
    if isinstance(field.type, FractionalType):
        value = F.floor(F.nanvl(value, F.lit(None)))
    text = F.trim(value.cast("string"))
    days = (F.regexp_extract(text, _EPOCH, 1).cast("long") / 86_400).cast("int")
    since_1970 = F.concat(F.date_add(F.lit("1970-01-01").cast("date"), days).cast("string"), F.lit(_IN_UTC))
    written = F.regexp_replace(F.substring(text, 1, 60), _TIME_OF_DAY, "")
    return F.when(text.rlike(_WITH_HOUR), text).when(text.rlike(_EPOCH), since_1970).otherwise(written)


def parse_days(
    rows_by_value: dict[str, int], name: str, order: str | None
) -> tuple[dict[str, date], str | None]:
    """The values that are dates; and the order, unless it makes no difference."""
    is_unix = any(value.endswith(_IN_UTC) for value in rows_by_value)
    readings = {value: _readings(value.lower(), is_unix) for value in sorted(rows_by_value)}
    days = {each: {value: day for value, read in readings.items() if (day := read[each])} for each in _ORDERS}
    order = order or _order(days, rows_by_value, name)
    found = days[order]
    undated = [value for value in readings if value not in found]
    if 2 * sum(rows_by_value[value] for value in undated) > sum(rows_by_value.values()):
        raise UserError(f"--time {name} holds values such as {undated[0]!r}. Write dates as 2024-01-31.")
    is_plain = all(len(set(read.values())) == 1 for read in readings.values())
    return found, None if is_plain else order


def _order(days: dict[str, dict[str, date]], rows_by_value: dict[str, int], name: str) -> str:
    """Values that fit only one order of day and month settle it, unless they are strays among the rest."""
    dmy, mdy = days["dmy"], days["mdy"]
    only_dmy, only_mdy = (
        [value for value in dmy if value not in mdy],
        [value for value in mdy if value not in dmy],
    )
    if only_dmy and only_mdy:
        raise UserError(
            f"--time {name} has both {only_dmy[0]!r} and {only_mdy[0]!r}. Pass --date-order dmy or mdy; "
            "rows that only fit the other order are then undated."
        )
    order, telling = ("mdy", only_mdy) if only_mdy else ("dmy", only_dmy)
    found, either = days[order], [value for value in dmy if mdy.get(value, dmy[value]) != dmy[value]]
    years = {found[value].year + step for value in either for step in (-1, 0, 1)}
    is_among_them = 5 * len(telling) >= len(either) or any(found[value].year in years for value in telling)
    if not is_among_them or 50 * sum(map(rows_by_value.__getitem__, telling)) < sum(
        map(rows_by_value.__getitem__, either)
    ):
        raise _two_orders(name, either[0], days, "dmy", "mdy")
    # 24/01/31: the year is at the end that changes least.
    short = [value for value in found if re.match(r"\d\d/\d\d/\d\d(?!\d)", value)]
    if short and all(value in days["ymd"] for value in short):
        first, last = ([days[each][value] for value in short] for each in ("ymd", order))
        if first != last and max(first) - min(first) <= max(last) - min(last):
            raise _two_orders(name, next(v for v in short if days["ymd"][v] != found[v]), days, order, "ymd")
    return order


def _two_orders(name: str, value: str, days: dict[str, dict[str, date]], one: str, other: str) -> UserError:
    return UserError(
        f"--time {name}: is {value!r} {_ORDERS[one]} or {_ORDERS[other]}, {days[one][value]} or "
        f"{days[other][value]}? Pass --date-order {one} or {other}."
    )


def _readings(value: str, is_unix: bool) -> dict[str, date | None]:
    """In each order; the same where the spelling leaves no doubt."""
    year_last, year_first = re.match(_YEAR_LAST, value), re.match(_SHORT_YEAR_FIRST, value)
    if year_last or year_first:
        return {
            "dmy": year_last and _date(*year_last.group(3, 2, 1)),
            "mdy": year_last and _date(*year_last.group(3, 1, 2)),
            "ymd": year_first and _date(*year_first.groups()),
        }
    day = None
    if re.match(_WITH_HOUR, value):
        day = (
            date(1970, 1, 1) + timedelta(seconds=int(value))
            if is_unix
            else _date(value[:4], value[4:6], value[6:8])
        )
    elif re.fullmatch(r"[2-6]\d{4}", value):  # as a spreadsheet counts days
        day = date(1899, 12, 30) + timedelta(int(value))
    elif match := next(filter(None, (re.match(spelling, value) for spelling in _SPELLINGS)), None):
        day = _date(**match.groupdict())
    return dict.fromkeys(_ORDERS, day)


def _date(year: str, month: str = "1", day: str = "1") -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(
            century + int(year), _MONTHS.index(month) + 1 if month in _MONTHS else int(month), int(day)
        )
    except ValueError:
        return None
