"""JSON Lines and JSON documents. A broken line is an unreadable row; a broken document is a corrupt file."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mftsc_spark.errors import UserError
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.parsers.reading import BLOCK_BYTES, LONGEST_LINE, Batch, Reading, line_too_long
from mftsc_spark.spark.inputs.parsers.wrappers import records_in

_MOST_KEYS = 20_000  # a spreadsheet has 16,384 columns
_GAP = re.compile(r"(?:\s++|//.*+|```\w*+)*+")  # with comments, and the fence of a pasted snippet
_DECODER = json.JSONDecoder(strict=False)  # which lets a tab or a line break stand in a string


def parse_json(reading: Reading, *, is_only_file: bool) -> Iterator[Batch]:
    findings = reading.findings
    findings.is_json, findings.is_by_line = True, _is_by_line(reading)
    records = _lines(reading) if findings.is_by_line else _document(reading, is_only_file)
    for batch in reading.batched(records):
        objects = [each or {} for each in batch]
        keys = dict.fromkeys(chain.from_iterable(objects))
        findings.shapes |= {key: None for key in keys if key not in findings.shapes}
        if len(findings.shapes) > _MOST_KEYS:
            raise UserError(f"{reading.file} has over {_MOST_KEYS:,} keys. Write an object for each row.")
        columns: Batch = {}
        spellings: dict[str, str] = {}
        for key in filter(reading.wants, keys):
            name, values = spellings.setdefault(loose(key), key), [each.get(key) for each in objects]
            if name != key:
                values = [old if new is None else new for old, new in zip(columns[name], values, strict=True)]
            columns[name] = values
        yield columns | {UNREADABLE: [each is None for each in batch]}


def _is_by_line(reading: Reading) -> bool:
    first, *rest = re.split(r"\s*[\r\n]\s*", _GAP.sub("", reading.head, 1).rstrip("` \r\n"), maxsplit=1)
    if reading.settings.records:
        return False
    if not rest:
        return reading.file.suffix != "json" and not first.startswith("[")
    if isinstance(value := _whole_line(first), list):
        return not any(isinstance(item, dict) for item in value)
    return value is not None or not (first.startswith("[") or first.endswith(("[", "{", ",")))


def _whole_line(line: str) -> Any:
    """None unless it holds exactly one value."""
    line = line.strip()
    try:
        value, end = _DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        return None
    return value if line[end:].strip() in ("", ",") else None


def _lines(reading: Reading) -> Iterator[dict[str, Any] | None]:
    """The lines are objects, unless the first is a bare text or basket."""
    bare = {'"': str, "[": list}.get(reading.head.lstrip()[:1])
    blank = 0
    for line in reading.lines():
        value = _whole_line(line)
        if type(value) is dict:
            yield value
        elif type(value) is bare:
            yield {"text": value}
        elif value is None and _GAP.fullmatch(line):
            blank += 1
        else:
            yield None
    if blank:
        reading.note(empty_rows=blank)


def _document(reading: Reading, is_only_file: bool) -> Iterator[dict[str, Any] | None]:
    """Values one after another, as jq writes them. An array may be of any size: it is read item by item."""
    cursor, is_first = _Cursor(reading), True
    while mark := cursor.peek():
        if mark == "[":
            items: Iterable[Any] = cursor.items()
        elif isinstance(value := cursor.value(), dict):
            items = records_in(value, reading, is_all_input=is_only_file and is_first and not cursor.peek())
        else:
            items = [value]
        for item in items:
            yield {"text": item} if isinstance(item, str | list) else item if isinstance(item, dict) else None
        is_first = False


class _Cursor:
    """Steps through a document, holding little more than one value."""

    def __init__(self, reading: Reading) -> None:
        self.file, self.blocks, self.text, self.at = reading.file, reading.blocks(), "", 0

    def peek(self) -> str:
        while (gap := _GAP.match(self.text, self.at)) and gap.end() == len(self.text) and self._grow():
            pass
        self.at = gap.end() if gap else self.at
        return self.text[self.at : self.at + 1]

    def items(self) -> Iterator[Any]:
        self.at += 1
        while self.peek() != "]":
            yield self.value()
            self.at += self.peek() == ","
        self.at += 1

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
                if end + 2 < len(self.text) or not self._grow():  # a number may go on in the next block
                    self.at = end
                    return value
            except (json.JSONDecodeError, RecursionError) as error:
                if isinstance(error, RecursionError) or not self._grow():
                    cause, near = (
                        getattr(error, "msg", "Too deep"),
                        self.text[getattr(error, "pos", self.at) :][:40],
                    )
                    raise UserError(
                        f"{self.file} is not valid JSON ({cause}: {near!r}). Repair it."
                    ) from error

    def _grow(self) -> bool:
        """Doubles the text in hand, unless the file is at its end."""
        held = len(self.text) - self.at
        if held > LONGEST_LINE:
            raise line_too_long(self.file)
        if more := list(islice(self.blocks, 1 + min(held, LONGEST_LINE - held) // BLOCK_BYTES)):
            self.text, self.at = "".join([self.text[self.at :], *more]), 0
        return bool(more)
