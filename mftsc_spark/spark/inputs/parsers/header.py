"""Which row of a CSV file or a sheet names the columns. A wrong answer loses rows, so doubt is a refusal."""

import re
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import median, median_high

from mftsc_spark.errors import UserError
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.column_names import distinct_names, is_familiar, loose

TOP_ROWS = 100  # that are not empty: the header is judged by these
_PREAMBLE_ROWS = 8  # a header is sought this far below a row as wide as the table
_NAME_WORDS = 3  # unless it is a question, or other evidence shows that it is a name
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d\s.,:/TZ+-]*")
_SURVEY_MARK = re.compile(r'\{"ImportId":.*|Open-Ended Response')  # of Qualtrics, and of SurveyMonkey

type Row = list[str]
type Rows = dict[int, Row]  # by number, from 1


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int  # counted from 1; 0 if the file has none
    rows: list[Row]  # no data, wherever they occur: it, a survey's further headers, a pasted snippet's fence


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def familiarity(row: Row) -> int:
    """2 if a cell is plainly a column's name, such as `body`; 1 if it might be, such as "Good feedback"."""
    names = [cell.strip() for cell in row if is_familiar(cell)]
    return max((1 + (" " not in name or name.istitle()) for name in names), default=0)


def find_header(where: object, top: list[Row], settings: InputSettings) -> Header | None:
    """None if every row is empty."""
    filled = ((number, row) for number, row in enumerate(top, 1) if is_filled(row))
    if not (rows := dict(islice(filled, TOP_ROWS + (settings.header_row or 0)))):
        return None
    number = _find(where, rows, settings) if settings.header_row is None else settings.header_row
    if number and number not in rows:
        raise UserError(f"Row {number} of {where} is empty. Pass another --header-row.")
    cells = rows[number] if number else [""] * max(map(len, rows.values()))
    names = [
        cell.encode(errors="replace").decode().strip() or f"column_{at}" for at, cell in enumerate(cells, 1)
    ]
    headers = [cells, ["```"], *_survey_rows(rows, number)] if number and cells[1:] else []
    return Header(distinct_names([UNREADABLE, *names], loose)[1:], number, headers)


def _find(where: object, rows: Rows, settings: InputSettings) -> int:
    """The first row as wide as the table, unless that is part of a preamble."""
    cells = {number: sum(map(bool, map(str.strip, row))) for number, row in rows.items()}
    width = median_high(list(cells.values())[len(cells) // 2 :])
    # A table of pandas or R leaves its first column unnamed.
    wide = [n for n, row in rows.items() if cells[n] + (not row[0].strip()) >= width][:_PREAMBLE_ROWS]
    above, asked = [number for number in rows if number < wide[0]], set(map(loose, settings.text))
    named = [number for number in (*wide, *above) if asked and asked <= set(map(loose, rows[number]))]
    narrow = [number for number in above if cells[number] > 1]
    narrow = [number for number in narrow if familiarity(rows[number]) == 2 or _survey_rows(rows, number)]
    first = (named or (narrow if narrow and not _are_names(rows, wide[0]) else wide))[0]
    headers = [rows[first], *_survey_rows(rows, first)]
    rows = {number: row for number, row in rows.items() if number == first or row not in headers}
    is_header = bool(named) or _are_names(rows, first)
    rank = 2 if named else familiarity(rows[first]) * is_header

    for number in (number for number in wide if number > first and number in rows):
        is_apart = (
            number - 1 not in cells or cells[number] > cells[first] or (width, number) == (1, first + 1)
        )
        outranks, columns = is_apart and familiarity(rows[number]) > rank, _columns(rows, number)
        # In the first column or in two: one "n/a" among numbers proves nothing.
        heads = [len(values) > 4 and _is_word_over_codes(name, values) for name, values in columns]
        heads_codes = heads[0] or sum(heads) > 1
        if (outranks or heads_codes) and _are_names(rows, number):
            if outranks and (heads_codes or familiarity(rows[number]) == 2):
                return number
            raise UserError(
                f"Is row {number} of {where} ({_quoted(rows[number])}) data under row {first} "
                f"({_quoted(rows[first])}), or the header? "
                f"Pass --header-row {first} or --header-row {number}."
            )
    if not is_header:
        raise UserError(
            f"Is row {first} of {where} ({_quoted(rows[first])}) data, or the header? Pass --header-row 0 "
            f"if no row names the columns, or --header-row {first}."
        )
    return first


def _survey_rows(rows: Rows, header: int) -> list[Row]:
    """The questions and codes that a survey tool writes under the header."""

    def bare(row: Row) -> set[tuple[int, str]]:
        return {
            (at, name) for at, cell in enumerate(row) if (name := re.sub(r"[\W\d_]", "", cell[:100].lower()))
        }

    # A tick box's cell may hold its column's name, so that proves nothing.
    names = bare(rows[header]).difference(*(bare(rows.get(header + step, [])) for step in range(3, 13)))

    def is_header(row: Row) -> bool:
        is_words = not _has_digit(row[0]) and not any(map(_NUMBER_OR_DATE.fullmatch, row))
        restates = is_words and row != rows[header] and len(bare(row) & names) > 1
        return restates or any(map(_SURVEY_MARK.fullmatch, row))

    under = [rows[number] for number in (header + 1, header + 2) if number in rows]
    return under[: max((at for at, row in enumerate(under, 1) if is_header(row)), default=0)]


def _columns(rows: Rows, number: int) -> list[tuple[str, list[str]]]:
    """Each cell of a row, with the filled ones below it."""
    columns = zip_longest(*(row for other, row in rows.items() if other >= number), fillvalue="")
    stripped = (map(str.strip, cells) for cells in islice(columns, len(rows[number])))
    return [(name, list(filter(None, cells))) for name, *cells in stripped]


def _are_names(rows: Rows, number: int) -> bool:
    """Whether a row is unlike those below it, in the way that a header is."""
    row, columns = rows[number], _columns(rows, number)
    if _NUMBER_OR_DATE.fullmatch(row[0]):
        return False
    if any(_is_word_over_codes(name, values) for name, values in columns if len(values) > 4):
        return True
    is_brief = all(
        len(name.split()) <= _NAME_WORDS or re.fullmatch(r".{,300}[?:]", name) for name, _ in columns
    )
    is_new = not any(form_of(name) in map(form_of, values) for name, values in columns)
    if familiarity(row) == 2:
        return is_brief or (is_new and max(map(len, row)) <= 300)
    is_unlike = familiarity(row) or number == max(rows) or any(_is_unlike(*each) for each in columns)
    return bool(is_unlike) and is_brief and is_new and not any(map(_NUMBER_OR_DATE.fullmatch, row))


def form_of(cell: str) -> str:
    """What two numbers, dates or ids of one kind share."""
    return re.sub(r"\d+", "0", cell[:100])


def _has_digit(cell: str) -> bool:
    return "0" in form_of(cell[:40])


def _is_word_over_codes(name: str, values: list[str]) -> bool:
    return bool(name and values) and not _has_digit(name) and all(map(_has_digit, values))


def _is_unlike(name: str, values: list[str]) -> bool:
    """A word over numbers, a question over answers, a stranger over categories, or a label over sentences."""
    if not (name and values):
        return False
    lengths = [len(value) for value in set(values)]
    as_short = sum(length <= len(name) for length in lengths)
    is_short = 2 * len(name) <= median(lengths) and 20 * as_short <= len(lengths)
    return (
        _is_word_over_codes(name, values)
        or (name.endswith("?") and 20 * sum(value.endswith("?") for value in values) <= len(values))
        or 5 * len(lengths) <= len(values)
        or (is_short and len(name) <= 40 and not re.search(r"\s\(?\d", name))
    )


def _quoted(row: Row) -> str:
    return ", ".join(repr(cell[:30]) for cell in row[:3])
