"""How a CSV file is punctuated."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mftsc_spark.errors import UserError
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.listing import File

DELIMITERS = ",\t;|"
ONE_COLUMN = "\x1f"  # a delimiter that text does not hold
SAMPLE_BYTES = 1 << 18
QUOTE_CURE = (
    "Close it; or pass --quote-char none if quotes are plain text, or --escape-char '\\' if they are "
    'written \\".'
)


@dataclass(frozen=True)
class Dialect:
    """Its patterns mean the same to Python and to Java."""

    delimiter: str
    quote: str | None
    escape: str | None  # None when a quote is doubled
    padded: bool = False  # a space follows each delimiter

    @property
    def open_field(self) -> str:
        """A quoted field up to its closing quote."""
        quote, escape = literal(self.quote or ""), literal(self.escape or "")
        inside = f"[^{quote}{escape}]++|{quote}{quote}" + (rf"|{escape}[\s\S]?" if escape else "")
        return f"{' *+' if self.padded else ''}{quote}(?:{inside})*+"

    @property
    def field(self) -> str:
        plain = rf"[^{literal(self.delimiter)}\r\n]*+"
        if not self.quote:
            return plain
        quote = literal(self.quote)
        return f"(?:{self.open_field}{quote}|(?!{' *+' if self.padded else ''}{quote}){plain})"

    def rows(self, file: File, data: bytes, *, strict: bool = True) -> Iterator[list[str]]:
        """Invalid UTF-8 becomes surrogates."""
        csv.field_size_limit(max(csv.field_size_limit(), len(data)))
        lines = io.TextIOWrapper(io.BytesIO(self._doubled(data)), "utf-8", "surrogateescape", newline="")
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )
        done = 0
        try:
            for row in reader:
                yield row
                done = reader.line_num
        except csv.Error as error:
            raise UserError(
                f"{file} has an unclosed quote in the row at line {done + 1}. {QUOTE_CURE}"
            ) from error

    def _doubled(self, data: bytes) -> bytes:
        """Escaped quotes as doubled ones. Python's own escaping would eat backslashes outside quotes too."""
        if not (self.quote and self.escape):
            return data
        quote, escape = self.quote.encode(), self.escape.encode()
        escaped = re.compile(f"{literal(self.escape)}[{literal(self.escape + self.quote)}]".encode())
        plain = {escape + quote: quote * 2, escape * 2: escape}
        quoted = rf"(?<![^{literal(self.delimiter)}\r\n]){self.open_field}{literal(self.quote)}".encode()
        return re.sub(quoted, lambda field: escaped.sub(lambda pair: plain[pair[0]], field[0]), data)


def literal(characters: str) -> str:
    return "".join(rf"\x{ord(each):02x}" if each.isascii() else each for each in characters)


def dialect_of(data: bytes, delimiters: str, settings: InputSettings) -> Dialect:
    """The reading of a file's start that gives the most regular rows, by CleverCSV's score."""
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    sample = data[:SAMPLE_BYTES].decode("utf-8", "replace")
    cut = len(data) > SAMPLE_BYTES

    def score(dialect: Dialect) -> float:
        # Commas and line breaks in prose would outvote the real ones.
        bare = re.sub(dialect.open_field + literal(dialect.quote), "a", sample) if dialect.quote else sample
        return float(pattern_score(bare, SimpleDialect(dialect.delimiter, "", "")))

    return max((_quoting(sample, cut, delimiter, settings) for delimiter in delimiters), key=score)


def _quoting(sample: str, cut: bool, delimiter: str, settings: InputSettings) -> Dialect:
    """Doubled quotes, unless the sample is well formed only as Spark or a plain TSV writer would have it."""
    quote = None if settings.quote_char == "none" else settings.quote_char or '"'
    standard = Dialect(delimiter, quote, settings.escape_char if settings.escape_char != quote else None)
    if not quote or settings.escape_char:
        return standard
    for dialect in (standard, Dialect(delimiter, quote, "\\")):
        ending = f"(?:{dialect.field}|{dialect.open_field})" if cut else dialect.field
        if re.fullmatch(rf"(?:{dialect.field}[{literal(delimiter)}\r\n])*+{ending}", sample):
            return dialect
    lines = re.split("[\r\n]+", sample)[:-1]
    if delimiter == "\t" and not settings.quote_char and len({line.count("\t") for line in lines}) == 1:
        return Dialect(delimiter, None, None)
    return standard
