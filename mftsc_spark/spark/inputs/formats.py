"""Which format the input is in, and which of the listed files hold it."""

import re
from collections import defaultdict

from mftsc_spark.errors import UserError
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.listing import File

_SUFFIXES = {
    "parquet": "parquet parq pq",
    "orc": "orc",
    "csv": "csv tsv tab psv",
    "json": "json jsonl ndjson",
    "xlsx": "xlsx xlsm",
    "avro": "avro",
    "other": "pdf doc docx xls xlsb ods ppt pptx zip tar tgz 7z xz zst snappy lz4 png jpg jpeg gif db sqlite",
}
_KIND_OF = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_ALIASES = {"tsv": "csv", "jsonl": "json", "ndjson": "json", "excel": "xlsx", "text": "lines", "txt": "lines"}
_OURS = ("parquet", "orc", "csv", "json", "xlsx", "lines", "files")
_TABLE_LOGS = {"_delta_log": "delta", ".hoodie": "hudi"}
# Left by Spark, Hadoop, version control, macOS, Windows and Office; never anyone's data.
_LITTER = re.compile(
    r"(^|/)(_(SUCCESS|(common_)?metadata|(started|committed)_\d+)$|_(temporary|spark_metadata)/|\.[^/]*/|\._|~\$"
    r"|\.DS_Store$|Thumbs\.db$|__MACOSX/|\..*\.crc$)"
)
_NOTES = re.compile("readme|licen[cs]e", re.IGNORECASE)


def asked_format(settings: InputSettings) -> str | None:
    name = settings.format and settings.format.lower()
    return _ALIASES.get(name, name) if name in (*_ALIASES, *_OURS, "table") and name else settings.format


def is_ours(name: str | None) -> bool:
    return name in _OURS


def table_format(listed: list[File]) -> str | None:
    """Read as plain Parquet, such a table would bring back its deleted rows."""
    folders = {part for file in listed for part in file.relative.split("/")[:-1]}
    return next((name for log, name in _TABLE_LOGS.items() if log in folders), None)


def columnar_format(start: bytes) -> str | None:
    """By a file's first five bytes."""
    if start.startswith(b"PAR1"):
        return "parquet"
    return "orc" if re.match(rb"ORC(?![ -~]{2})", start) else None


def choose_files(
    listed: list[File], settings: InputSettings, baskets: bool
) -> tuple[str, list[File], list[File]]:
    """The format, the files to read, and the files passed over that might have been meant."""
    present = [file for file in listed if not _LITTER.search(file.relative)]
    kinds: dict[str, list[File]] = defaultdict(list)
    for file in present:
        kind = _KIND_OF.get(file.suffix, "text")
        is_draft = kind == "text" and file.name.startswith(".") and file.suffix not in ("txt", "md")
        if file.named or not (is_draft or (file.hidden and kind != "text")):
            kinds[kind].append(file)
    if not kinds:
        hidden = f" Files such as {present[0]} are skipped for their names." if present else ""
        raise UserError(f"The input has no rows: it holds no data files.{hidden}")

    name = asked_format(settings) or _format_of(kinds, settings, baskets)
    chosen = kinds.get("text" if name in ("lines", "files") else name) or [
        f for fs in kinds.values() for f in fs
    ]
    wanted = {file for file in chosen if name == "files" or not file.hidden}
    wanted |= {file for file in present if file.named and asked_format(settings)} | {
        f for f in chosen if f.named
    }
    if not wanted:
        raise UserError(f"The input has no rows: files such as {chosen[0]} are skipped for their names.")
    return name, [f for f in present if f in wanted], [f for f in present if f not in wanted]


def _format_of(kinds: dict[str, list[File]], settings: InputSettings, baskets: bool) -> str:
    tables = [kind for kind in kinds if kind not in ("text", "other")]
    texts = [f for f in kinds.get("text", []) if not (tables and (f.hidden or _NOTES.match(f.name)))]
    examples = [kinds[kind][0] for kind in tables] + texts[:1]
    unknown = [file for file in kinds.get("other", []) if file.named or not examples]
    if unknown:
        raise UserError(
            f"Cannot read .{unknown[0].suffix} files such as {unknown[0]}. Convert to CSV, xlsx or text."
        )
    if len(examples) > 1:
        raise UserError(
            f"The input mixes formats: {', '.join(map(str, examples))}. Pass --format, or a narrower path."
        )
    if tables:
        return tables[0]
    own = ["text", *map(loose, texts[0].partition)]
    asked = filter(None, (*settings.text, *settings.keep, settings.id, settings.label, settings.time))
    names_columns = any(loose(name) not in own for name in asked) or settings.header_row is not None
    if (names_columns and texts[0].named) or (settings.delimiter and not baskets):
        return "csv"
    if baskets or all(file.name.startswith("part-") for file in texts):
        return "lines"
    if not all(file.named for file in texts):
        return "files"
    if len(texts) > 1:
        raise UserError(
            f"Is each of the {len(texts)} text files one document, or each line? Pass --format files or "
            "--format lines."
        )
    return "lines"
