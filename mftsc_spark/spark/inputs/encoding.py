"""From a text file's bytes to UTF-8, in which a damaged row stays damaged."""

import codecs
import re

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.listing import File

# Code pages cannot be told apart by a few accents, so the others need the flag.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def encoding_of(file: File, data: bytes, given: str | None) -> str:
    """Python's name for the encoding."""
    try:
        b" ".decode(given or "utf-8", "ignore")
    except LookupError as error:
        raise UserError(f"--encoding {given} is unknown. Try utf-8, utf-16 or cp1252.") from error
    name = codecs.lookup(given or _detect(file, data)).name
    return "utf-8" if name == "utf-8-sig" else name


def to_utf8(file: File, data: bytes, encoding: str) -> bytes:
    try:
        if encoding != "utf-8":
            data = data.decode(encoding, "surrogateescape").encode("utf-8", "surrogateescape")
    except UnicodeError as error:
        raise UserError(f"{file} is cut short, or is not {encoding}. Pass --encoding.") from error
    return data.removeprefix(codecs.BOM_UTF8)


def decode(file: File, data: bytes, given: str | None) -> tuple[bytes, str]:
    """The content in UTF-8, and the encoding that it had."""
    encoding = encoding_of(file, data, given)
    return to_utf8(file, data, encoding), encoding


def require_utf8(file: File, head: bytes, given: str | None) -> None:
    """For input that Spark reads itself."""
    if (encoding := encoding_of(file, head, given)) != "utf-8":
        raise UserError(
            f"{file} is in {encoding}, and input this large must be UTF-8. Convert it, or pass "
            "--encoding utf-8 if only some rows are damaged."
        )


def _detect(file: File, data: bytes) -> str:
    import chardet

    # The detector gives up on UTF-8 at one bad byte, so it sees a typical line, not every line.
    telling = [line for line in data.splitlines() if not line.isascii()]
    typical = re.sub(rb"[\0-\x7f]+", b" ", telling[len(telling) // 2] + b" ") if telling else b""
    sample = data[:4] if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else typical
    found = codecs.lookup(chardet.detect(sample, include_encodings=_CANDIDATES)["encoding"] or "utf-8").name
    if found == "cp1252":
        _refuse_doubtful(file, data, telling)
    return found


def _refuse_doubtful(file: File, data: bytes, telling: list[bytes]) -> None:
    """Almost any bytes pass for Windows-1252, so a wrong verdict would garble a file in silence."""
    if 2 * sum(line.decode("utf-8", "ignore").encode() == line for line in telling) >= len(telling):
        raise UserError(
            f"{file} mixes UTF-8 with other bytes. Pass --encoding utf-8 to mark those rows unreadable."
        )
    if sum(map(len, re.findall(rb"[\x80-\xff]{3,}", data[:100_000]))) > max(30, min(len(data), 100_000) / 10):
        raise UserError(
            f"{file} is not in UTF-8, UTF-16 or Windows-1252. Pass --encoding, such as cp1251 or gb18030."
        )
