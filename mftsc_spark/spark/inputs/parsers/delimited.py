"""CSV and TSV. Python's strict reader is the one grammar: it judges a file's start, and parses the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile
from statistics import median_high
from typing import Any

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.formats import is_tsv
from mftsc_spark.spark.inputs.parsers.grid import batches_under
from mftsc_spark.spark.inputs.parsers.header import Header, Row, familiarity, find_header, form_of, is_filled
from mftsc_spark.spark.inputs.parsers.reading import LONGEST_LINE, Batch, ReadAgain, Reading

_DELIMITERS = ",\t;|"
_ONE_COLUMN = "\x1f"  # a delimiter that text does not hold
_LONG_CELL_LINES = 10  # a cell with more could well be rows, even in a file of one column


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str | None
    escape: str | None = None  # None when a quote is doubled
    padded: bool = False  # a space follows each delimiter

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        csv.field_size_limit(LONGEST_LINE)
        return csv.reader(
            _doubled(lines, self.quote, self.escape) if self.quote and self.escape else lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def top(self, reading: Reading) -> list[Row]:
        return list(self.reader(io.StringIO(reading.head, newline=""), strict=False))

    def fits_head(self, reading: Reading) -> bool:
        lines = io.StringIO(reading.head, newline="")
        try:
            list(self.reader(lines))
        except csv.Error:
            return reading.head_is_cut and not lines.read()
        return True


def parse_csv(reading: Reading) -> Iterator[Batch]:
    return _parse(reading, *_delimiter(reading))


def _parse(reading: Reading, separator: str, padded: bool = False) -> Iterator[Batch]:
    dialect, *others = _quotings(reading, separator, padded)[len(reading.faults) :]
    top = dialect.top(reading)
    if not (header := find_header(reading.file, top, reading.settings)):
        if any(map(str.strip, reading.blocks())) and reading.head_is_cut:
            raise UserError(f"{reading.file} starts with thousands of empty rows. Delete them.")
        return iter(())
    delimiter = None if separator == _ONE_COLUMN else separator
    if delimiter and len(header.names) == 1:
        return _parse(reading, _ONE_COLUMN)
    is_unsplit = header.row and re.search(rf"[{_DELIMITERS}]\S", header.names[0])
    if is_unsplit and not (delimiter or reading.settings.separator):
        raise UserError(f"Cannot tell what separates the columns of {reading.file}. Pass --delimiter.")
    reading.note(delimiter=delimiter, quote_char=dialect.quote, escape_char=dialect.escape)
    reading.findings.is_by_line = not any("\n" in cell for row in top for cell in row)
    rows = _rows(reading, dialect, header, ReadAgain if others else UserError)
    return batches_under(header, rows, reading)


def _delimiter(reading: Reading) -> tuple[str, bool]:
    """The one that gives the most rows of one width; and whether it is padded."""
    settings = reading.settings
    choices = settings.separator or ("\t" if is_tsv(reading.file, settings) else _DELIMITERS)
    tops = {
        each: list(filter(is_filled, _quotings(reading, each)[0].top(reading)))
        for each in choices
        if each in reading.head
    }
    scores = {each: _score(rows) for each, rows in tops.items() if any(row[1:] for row in rows)}
    best = [each for each, score in scores.items() if score == max(scores.values())]
    if best[1:] and scores[best[0]][1] > 0.5:
        raise UserError(
            f"Does {best[0]!r} or {best[1]!r} separate the columns of {reading.file}? Pass --delimiter."
        )
    if not best:
        return _ONE_COLUMN, False
    rows = tops[best[0]]
    table = list(dropwhile(lambda row: len(row) == 1, rows))
    spaced = [all(cell[0] == " " for cell in row[1:] if cell) and any(row[1:]) for row in table if row[1:]]
    has_names, share = _score(table)
    is_spaced, is_irregular = 2 * sum(spaced) > len(spaced), share < 0.8 or len(table) < 3
    # Under a lone name, it may only be the texts' punctuation.
    is_prose = (is_spaced and not has_names) or (is_irregular and familiarity(rows[0]) == 2)
    is_one_column = (is_prose and len(rows[0]) == 1) or median_high(map(len, rows[len(rows) // 2 :])) == 1
    if is_one_column and not settings.separator:
        return _ONE_COLUMN, False
    return best[0], is_spaced and spaced[0]


def _score(rows: list[Row]) -> tuple[bool, float]:
    """Whether the rows of the commonest width start with column names, and their share."""
    ((width, count),) = Counter(len(row) for row in rows if row[1:]).most_common(1)
    first = next(row for row in rows if len(row) == width)
    return familiarity(first) == 2 and 2 * count >= len(rows), count / len(rows)


def _quotings(reading: Reading, delimiter: str, padded: bool = False) -> list[Dialect]:
    """Those that fit the file's start, in the order to try them: doubled quotes, Spark's, and none."""
    quote, escape = reading.settings.quote_char, reading.settings.escape_char
    standard = Dialect(delimiter, None if quote == "none" else quote or '"', None, padded)
    if escape or not standard.quote:
        return [replace(standard, escape=None if escape == standard.quote else escape)]
    fitting = [each for each in (standard, replace(standard, escape="\\")) if each.fits_head(reading)]
    if delimiter != "\t" or quote:
        return fitting or [standard]
    plain = replace(standard, quote=None)
    rows = list(dropwhile(lambda row: len(row) == 1, filter(is_filled, plain.top(reading))))[:-1]
    has_bare_quote = any('"' in cell[:-1] and cell[0] != '"' for row in rows for cell in row)
    return [plain, *fitting] if has_bare_quote and len(set(map(len, rows))) == 1 else [*fitting, plain]


def _rows(reading: Reading, dialect: Dialect, header: Header, fault: type[UserError]) -> Iterator[Row]:
    """Refuses a quote that does not close, and one that closes only by swallowing rows."""
    reader, delimiter, width = dialect.reader(reading.lines()), dialect.delimiter, len(header.names)
    is_guess = not (reading.settings.quote_char or reading.settings.escape_char)
    needs_quotes = not (is_guess and dialect.quote) or reading.head.startswith('"')
    is_plain_guess = is_guess and not dialect.quote
    done, doubts = 0, []  # the lines of each row that could as well be several
    try:
        for row in reader:
            if (line := reader.line_num) > done + 1:
                lines = delimiter.join(row).splitlines()
                if not (is_guess and _could_be_rows(lines, delimiter, width)):
                    needs_quotes = True
                elif not dialect.escape and _ends_in_escape(lines, delimiter, width):
                    raise csv.Error("an escaped quote was taken for half of a doubled one")
                elif _start_alike(lines, delimiter):
                    raise _two_readings(reading, done + 1, line)
                elif not needs_quotes:
                    doubts.append((done + 1, line))
            elif not needs_quotes:
                needs_quotes = delimiter in "".join(row)
            elif is_plain_guess and len(row) != width and line > header.row and is_filled(row):
                raise csv.Error("it is no plain TSV either")
            done = line
            yield row
    except csv.Error as error:
        message = (
            f"{reading.file} has an unclosed quote in the row at line {done + 1}. Close it; or pass "
            "--quote-char none if quotes are plain text, or --escape-char '\\' if they are written \\\"."
        )
        raise fault(reading.faults[0] if reading.faults else message) from error
    if doubts and not needs_quotes and (width > 1 or len(doubts) <= 2):
        raise _two_readings(reading, *doubts[0])


def _could_be_rows(lines: list[str], delimiter: str, width: int) -> bool:
    is_long = width > 1 or len(lines) > _LONG_CELL_LINES
    return is_long and all(line.count(delimiter) + 1 >= width for line in lines)


def _ends_in_escape(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell of the first line does, with whole rows below."""
    are_whole = all(line.count(delimiter) + 1 == width for line in lines[:-1])
    return len(lines) > 2 and are_whole and f'\\"{delimiter}' in lines[0] + delimiter


def _start_alike(lines: list[str], delimiter: str) -> bool:
    """With ids or dates of one form, which a text's lines hardly do."""
    first, *others = {form_of(line.partition(delimiter)[0]) for line in lines}
    return len(lines) > _LONG_CELL_LINES and not others and "0" in first


def _two_readings(reading: Reading, first: int, last: int) -> UserError:
    return UserError(
        f"Lines {first} to {last} of {reading.file} are one row if quotes enclose cells, and "
        f"{last - first + 1} rows if quotes are plain text. Pass --quote-char '\"' or --quote-char none."
    )


def _doubled(lines: Iterable[str], quote: str, escape: str) -> Iterator[str]:
    """Escaped quotes as doubled ones. Python's own escaping would eat backslashes outside quotes too."""
    marks = re.compile(f"{re.escape(escape)}[{re.escape(escape + quote)}]|{re.escape(quote)}")
    plain, inside = {escape + quote: quote * 2, escape * 2: escape}, False

    def rewritten(mark: re.Match[str]) -> str:
        nonlocal inside
        inside ^= mark[0] == quote
        return plain.get(mark[0], quote) if inside else mark[0]

    return (marks.sub(rewritten, line) for line in lines)
