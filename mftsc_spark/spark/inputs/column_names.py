"""Column names as people write them."""

import re
from collections.abc import Callable, Iterable

from pyspark.sql import Column
from pyspark.sql import functions as F

_TEXT_WORDS = """text body content contents description message comment comments review abstract document
    doc narrative feedback article tweet sentence utterance transcript tokens items basket"""
_TEXT_NAMES = frozenset(_TEXT_WORDS.split())
_TITLE_NAMES = frozenset(("title", "subject", "summary", "headline"))
_OTHER_WORDS = (
    "answer answers response responses remark remarks note notes question query name label category date"
)
_OTHER_NAMES = frozenset(_OTHER_WORDS.split())
# An id of one of these repeats from row to row, so it cannot stand for the row.
_OWNER_WORDS = """user customer client author account agent owner product business category label class topic
    cluster subtopic run up parent thread session group team"""
_OWNERS = frozenset(_OWNER_WORDS.split())


def column(*path: str) -> Column:
    """A column or nested field, whatever its names hold."""
    return F.col(quoted(*path))


def quoted(*path: str) -> str:
    """The same in SQL, which is much quicker to hand over for thousands of columns."""
    return ".".join("`" + name.replace("`", "``") + "`" for name in path)


def loose(name: str) -> str:
    """What two spellings of one name share."""
    return name.strip().lower()


def distinct_names(names: Iterable[str], key: Callable[[str], str] = str.lower) -> list[str]:
    """The names, with repeats numbered from 2."""
    names = list(names)
    given, used, distinct = set(map(key, names)), set(), []
    for name in names:
        unique, number = name, 1
        while key(unique) in used or (number > 1 and key(unique) in given):
            number += 1
            unique = f"{name}_{number}"
        used.add(key(unique))
        distinct.append(unique)
    return distinct


def suggests_text(name: str) -> bool:
    """`body`, `review_text` or `Ticket Description`, but not a question that ends in such a word."""
    words = _words(name)
    return 0 < len(words) <= 3 and words[-1] in _TEXT_NAMES and words[0] != "no"


def suggests_title(name: str) -> bool:
    words = _words(name)
    return words == ["short", "description"] or (
        0 < len(words) <= 2 and words[-1] in _TITLE_NAMES and words[0] != "job"
    )


def is_familiar(name: str) -> bool:
    """Whether tables often have a column of this name."""
    return (
        suggests_text(name) or suggests_title(name) or suggests_id(name) or loose(name[:20]) in _OTHER_NAMES
    )


def suggests_id(name: str) -> bool:
    words = _words(name)
    return 0 < len(words) <= 3 and words[-1] in ("id", "uuid", "guid") and _OWNERS.isdisjoint(words[-2:-1])


def _words(name: str) -> list[str]:
    if len(name) > 60:  # a cell of prose, met while seeking the header
        return []
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
