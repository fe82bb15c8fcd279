"""Days as the periods of a timeline."""

from collections import Counter
from datetime import date, timedelta

import numpy as np

LONGEST = {"day": 60, "week": 480, "month": 3720}  # days in a range of that unit; at most 120 periods
DAYS_KEPT = 90  # as they are: enough for a timeline by day, and for spikes
LONG_WEEKEND = 4  # days


def unit_of(days: int) -> str:
    """The shortest that gives few enough periods."""
    return next((unit for unit, longest in LONGEST.items() if days < longest), "year")


def start_of(day: date, unit: str) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day if unit == "day" else day.replace(day=1, month=day.month if unit == "month" else 1)


def usual_days(rows: Counter[date]) -> list[date]:
    """In order. A few placeholders such as 1970-01-01, far from all the rest, are left out."""
    ordered = sorted(rows)
    cumulative = np.cumsum([rows[day] for day in ordered]) / rows.total()
    low, high = (ordered[place] for place in np.searchsorted(cumulative, [0.01, 0.99]))
    reach = max(5 * (high - low).days, 730)
    return [day for day in ordered if (low - day).days <= reach and (day - high).days <= reach]


def last_day(rows: Counter[date]) -> date:
    """Where the rows end. A mistyped date in the future would make every day before it old."""
    days = usual_days(rows)
    enough = np.median([rows[day] for day in days[-DAYS_KEPT:]]) / 4
    last = max(day for day in days if rows[day] >= enough)
    for day in days:
        if 0 < (day - last).days <= LONG_WEEKEND:
            last = day
    return last


def coarsened(rows: Counter[date]) -> dict[date, date]:
    """The day to count each under. Days far from the last share one, where no timeline could part them."""

    def counted_as(day: date) -> date:
        if (age := abs((last - day).days)) <= DAYS_KEPT:
            return day
        unit = unit_of(age)
        return max(start_of(day, unit), start_of(day, "month")) if unit == "week" else start_of(day, unit)

    last = last_day(rows)
    return {day: counted_as(day) for day in rows}
