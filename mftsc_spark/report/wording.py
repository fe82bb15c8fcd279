"""Numbers and users' text as the page, the terminal and the export show them."""

import re
from datetime import date

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.breakdown.segments import Grouping
from mftsc_spark.topics.changes import Changes

_ESCAPE_SEQUENCE = re.compile(r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_LINE_BREAK = re.compile(r"[\t-\r\x85\u2028\u2029]+")
# Control codes, the marks that reverse the text after them, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

STATUS_MEANINGS = {
    "assigned": "given a topic",
    "empty": "no text",
    "no_known_terms": "none of the words that the topics use",
    "no_topic": "unlike everything that the topics were found in",
    "ignored": "in a topic that people have ignored",
    "too_large": "text over the size limit",
    "unreadable": "could not be read",
}
EDIT_STATES = {  # why an edit has no effect
    "waiting": "a topic that they name has no rows in this run",
    "set aside": "they name the ids of another line of runs, as before --fresh",
}


def plain(text: str) -> str:
    """The text on one line, without anything that a terminal would obey."""
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub(" ", _ESCAPE_SEQUENCE.sub("", text)))


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def percent(share: float) -> str:
    """A share of 0 to 1, never rounded to none or all of it."""
    if share in (0, 1):
        return f"{share:.0%}"
    if share < 0.001:
        return "<0.1%"
    if share > 0.999:
        return ">99.9%"
    return f"{share:.1%}"


def tally(changes: Changes) -> str:
    """The changes since the last run, such as "2 new, 1 dormant"."""
    return ", ".join(f"{len(items)} {change_word(kind)}" for kind, items in changes if items)


def change_word(kind: str) -> str:
    return "dormant" if kind == "gone" else kind


def circumstances(alert: Alert) -> str:
    """What follows an alert's rows: when, and against how many."""
    days = list(map(long_date, dict.fromkeys(alert.days or ())))
    when = ("", " on {}", " from {} to {}")[len(days)].format(*days)
    if not (expected := round(alert.expected)):
        return f"{when}, where hardly any were expected."
    return f"{when}, where about {expected:,} {'was' if expected == 1 else 'were'} expected."


def long_date(day: date) -> str:
    return f"{day.day} {day:%b} {day.year}"


def left_out(grouping: Grouping) -> str:
    return (
        f"{plain(grouping.column)} has very many values, so only the {grouping.values} largest are kept. "
        f"The others have {counted(grouping.rows_left_out, 'document')}."
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
