"""Which run ids can be compared, and how they sort."""

import re
from functools import cache

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:([-_.])(\d\d?)\2(\d\d?)|([01]\d)([0-3]\d))(\d*)")


@cache
def sort_key(run_id: str) -> tuple:
    """Numbers compare as numbers, so night-9 comes before night-10."""
    parts = re.split(r"(\d+)", run_id)
    return tuple(int(part) if part.isdigit() else part for part in parts), run_id


def shape(run_id: str) -> str:
    """Ids of one shape sort by time. It is the text up to the first number, and how a date is written."""
    start = re.sub(r"\d.*", "#", run_id)
    if "#" not in start:
        return ""
    date = _DATE.match(run_id, len(start) - 1)
    return f"{start} date{date[2] or ''}{len(date[7])}" if date else start


def date_in(run_id: str) -> tuple[int, ...]:
    """Empty if it has none, which is before every date."""
    date = _DATE.search(run_id)
    return tuple(int(part) for part in date.group(1, 3, 4, 5, 6) if part) if date else ()


def adds_a_word(longer: str, run_id: str) -> bool:
    """As 2027-01-02-retry does to 2027-01-02."""
    return re.match(rf"(?i){re.escape(run_id)}[-_.+][a-z]{{2}}", longer) is not None
