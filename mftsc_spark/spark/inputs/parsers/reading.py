"""A file as a parser meets it, and what the parser finds out."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.listing import File

type Batch = dict[str, list[Any]]  # the wanted columns, and UNREADABLE

BLOCK_BYTES = 1 << 18  # a file's layout is judged from its first block
LONGEST_LINE = 120_000_000  # above the highest --max-document-bytes
_BATCH_ROWS, _BATCH_BYTES = 1000, 4 << 20
_TELLING_LINES = 20  # that are not ASCII: the detector sees only these, or plain English would outvote them
_ACCENTED_WORD = re.compile(r"\w{0,12}[^\0-\x7f\s\ufeff]\w{0,12}")
# DOS and mainframe code pages are no longer written, and only cause wrong verdicts.
_ENCODINGS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254
    cp1255 cp1256 cp1257 cp874 mac-roman koi8-r cp932 euc-jp gb18030 big5 cp949"""


class NotText(UserError):
    """Bytes that no encoding explains."""


class ReadAgain(UserError):
    """The file does not go on as it began, and has another reading left to try."""


def line_too_long(file: File) -> UserError:
    return UserError(
        f"{file} has a line or record over {LONGEST_LINE // 10**6} MB. Split it, or leave it out."
    )


@dataclass
class Findings:
    file: File
    size: int = 0  # of the whole file, where Spark tells it
    layout: Layout = field(default_factory=Layout)
    shapes: dict[str, Any] = field(default_factory=dict)  # of every column; None unless a value was read
    rows: int = 0
    bytes_read: int = 0
    is_json: bool = False
    is_by_line: bool = False  # each line is a row, so the file can be parsed in pieces
    word: str = ""  # one whose spelling depends on the encoding
    fault: UserError | None = None


@dataclass
class Reading:
    findings: Findings
    stream: io.BufferedIOBase  # decompressed
    settings: InputSettings
    wants: Callable[[str], bool]  # a column, by its name
    faults: Sequence[UserError] = ()  # of the readings tried before
    first_block: bytes | None = None  # of the file, where this is a later piece of it
    _decoder: codecs.IncrementalDecoder | None = None

    @property
    def file(self) -> File:
        return self.findings.file

    def note(self, **layout: object) -> None:
        self.findings.layout = self.findings.layout.but(**layout)

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)
        self.findings.bytes_read += len(data)
        return data

    @cached_property
    def head(self) -> str:
        """The file's first block."""
        self.note(encoding="utf-8")
        head = self._decoded(self.first_block or self.read(BLOCK_BYTES)).removeprefix("\ufeff")
        if "\0" in head[:8] or head.count("\0") > max(16, len(head) // 50):
            raise NotText(f"{self.file} is not text, or is in another encoding. Pass --format or --encoding.")
        return head

    @cached_property
    def head_is_cut(self) -> bool:
        return bool(self.head and (self.first_block or self.findings.bytes_read >= BLOCK_BYTES))

    def blocks(self) -> Iterator[str]:
        """Invalid bytes become surrogates."""
        head = self.head
        yield "" if self.first_block else head
        while block := self.read(BLOCK_BYTES):
            yield self._decoded(block)
        yield self._decoded(b"")

    def lines(self) -> Iterator[str]:
        """With their endings."""
        return chain.from_iterable(self._lines_by_block())

    def batched[T](self, rows: Iterable[T]) -> Iterator[list[T]]:
        findings, rows = self.findings, iter(rows)
        for first in rows:
            batch, full = [first], findings.bytes_read + _BATCH_BYTES
            for row in islice(rows, _BATCH_ROWS - 1):
                batch.append(row)
                if findings.bytes_read > full:
                    break
            yield batch

    def _lines_by_block(self) -> Iterator[Iterable[str]]:
        unfinished = []
        for block in self.blocks():
            unfinished.append(block)
            if "\n" in block or "\r" in block:
                *lines, last = io.StringIO("".join(unfinished), newline="")
                yield lines
                unfinished = [last]
            elif sum(map(len, unfinished)) > LONGEST_LINE:
                raise line_too_long(self.file)
        yield io.StringIO("".join(unfinished), newline="")

    def _decoded(self, block: bytes) -> str:
        if not self._decoder:
            if not self.settings.encoding and block.isascii():
                return block.decode()  # it says nothing of the encoding
            self.note(
                encoding=codecs.lookup(self.settings.encoding or _detect(block)).name.removesuffix("-sig")
            )
            self._decoder = codecs.getincrementaldecoder(str(self.findings.layout.encoding))(
                "surrogateescape"
            )
        try:  # Spark ends a compressed file with a line break, which is half a letter of UTF-16
            text = self._decoder.decode(block, final=not block and self._decoder.getstate()[0] != b"\n")
        except UnicodeError as error:
            encoding = self.findings.layout.encoding
            raise NotText(f"{self.file} is cut short, or is not {encoding}. Pass --encoding.") from error
        if not (self.findings.word or text.isascii()) and (word := _ACCENTED_WORD.search(text)):
            self.findings.word = word[0].encode(errors="replace").decode()
        return text


type Parser = Callable[[Reading], Iterator[Batch]]


def _detect(block: bytes) -> str:
    import chardet

    telling = b"".join(
        islice((line for line in block.splitlines(True) if not line.isascii()), _TELLING_LINES)
    )
    return chardet.detect(telling, include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"


def stream_of(chunks: Iterator[bytes]) -> io.BufferedIOBase:
    return io.BufferedReader(_Chunks(chunks))


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(self.chunks, b""))
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size
