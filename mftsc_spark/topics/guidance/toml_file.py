"""topics.toml. A table is rewritten only if its edit has changed, and comments stay where they are."""

import re
import tomllib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import tomlkit

from mftsc_spark.errors import UserError
from mftsc_spark.topics.guidance.edits import Edit, Guidance

TOPICS_FILE = "topics.toml"
MOST_BYTES = 2_000_000  # some ten thousand examples
PREAMBLE = """\
# What people have said about this folder's topics. Edit it by hand, or with the commands rename, merge,
# split, ignore and teach. To undo an edit, delete it. Each [[topic]] table may have:
#
#   id = 3                      the topic or subtopic. Without one, the table is a topic of your own.
#   name = "Card payments"
#   merge = [5, 9]              these join it
#   split = true                its subtopics become topics
#   ignore = true               its rows get the status `ignored`
#   examples = ["Where is it?"] these go there, and draw similar rows
#   terms = ["lost card"]       a row that holds all the words of one of these goes there
#
# mftsc writes the rest: `lineage` says which line of runs an id is from, `given_id` is the id of a topic
# of your own, and `imported` marks a table that the next --topics replaces.
"""
_HEADER = re.compile(r"(?m)^[ \t]*\[\[[ \t]*topic[ \t]*\]\]")


@dataclass(frozen=True)
class _Table:
    edit: Edit
    values: dict[str, Any]  # as written, which for an example may be unmasked
    text: str
    gap: str  # the comments and blank lines after it


@dataclass(frozen=True)
class TopicsFile:
    opening: str = PREAMBLE
    tables: tuple[_Table, ...] = ()

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.given(path.read_bytes() if path.is_file() else b"", str(path))

    @classmethod
    def given(cls, data: bytes, path: str) -> Self:
        """One that a user has named, which must say something."""
        if not data.strip():
            raise UserError(f"The topics file {path} is missing or empty. Check the path.")
        return cls.parse(data, path)

    @classmethod
    def parse(cls, data: bytes, name: str) -> Self:
        require_size(data, name)
        try:
            text = data.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n") + "\n"
            parsed = tomllib.loads(text)
        except UnicodeDecodeError:
            raise UserError(f"{name} is not UTF-8. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{name} is not valid TOML: {error}.") from None
        starts, found = [match.start() for match in _HEADER.finditer(text)], parsed.pop("topic", [])
        if parsed or not isinstance(found, list) or len(found) != len(starts):
            key = next(iter(parsed), "topic")
            line = _line_of(key, text.split("\n"))
            raise UserError(f"{name}, line {line + 1}: Begin each topic's edits with the line [[topic]].")

        tables, first = [], 1 + text.count("\n", 0, starts[0] if starts else 0)
        for values, (start, end) in zip(found, pairwise([*starts, len(text)]), strict=True):
            lines = text[start:end].split("\n")
            places = {key: f"{name}, line {first + _line_of(key, lines)}" for key in ("", *values)}
            used = max(n for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#"))
            own, gap = "\n".join(lines[:used]) + "\n", "\n".join(lines[used:])
            tables.append(_Table(Edit.checked(values, places), values, own, gap))
            first += len(lines) - 1
        return cls(text[: starts[0]] if starts else text, tuple(tables))

    def guidance(self, lineage: str | None = None) -> Guidance:
        return Guidance(tuple(table.edit for table in self.tables), lineage)

    @property
    def data(self) -> bytes:
        return "".join([self.opening, *(table.text + table.gap for table in self.tables)]).encode()

    def holding(self, guidance: Guidance) -> bytes:
        """The file, with these edits in place of its own."""
        pending, parts = list(guidance.edits), [self.opening]
        for table in self.tables:
            edit = next((each for each in pending if _is_rewrite(each, table.edit)), None)
            if edit:
                pending.remove(edit)
            parts += [_rewritten(table.text, table.values, edit) if edit else "", table.gap]
        parts += ["\n" + _rewritten("[[topic]]\n", {}, edit) for edit in pending]
        data = "".join(parts).encode()
        require_size(data, TOPICS_FILE)
        return data


def require_size(data: bytes, name: str) -> None:
    if len(data) > MOST_BYTES:
        raise UserError(
            f"{name} may hold {MOST_BYTES:,} bytes. Keep fewer examples: a few dozen teach a topic."
        )


def _is_rewrite(new: Edit, old: Edit) -> bool:
    if new.imported and old.imported:
        return new.key == old.key
    return new.places.get("") == old.places[""]


def _rewritten(text: str, values: dict[str, Any], edit: Edit) -> str:
    wanted = edit.written()
    if values == wanted:
        return text
    document = tomlkit.parse(text)
    table = document["topic"][0]
    for key, value in values.items():
        if key not in wanted and value:
            del table[key]
    for key, value in wanted.items():
        had = values.get(key)
        if isinstance(had, list) and len(had) <= len(value):
            _update(table[key], had, value)
        elif had != value:
            table[key] = tomlkit.item(value).multiline(True) if key == "examples" else value
    return document.as_string()


def _update(array: Any, had: list[Any], wanted: list[Any]) -> None:
    """Item by item, since each may have a comment."""
    for place, (old, new) in enumerate(zip(had, wanted, strict=False)):
        if old != new:
            array[place] = new
    array.extend(wanted[len(had) :])


def _line_of(key: str, lines: list[str]) -> int:
    begins = re.compile(rf"""[\s\["']*{re.escape(key)}["'\s]*[=.\]]""")
    return next((number for number, line in enumerate(lines) if key and begins.match(line)), 0)
