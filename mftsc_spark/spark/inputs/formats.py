"""Which format the input is in, and which of the listed files hold it."""

import re
from collections import defaultdict

from mftsc_spark.errors import UserError
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs import lake_tables
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.listing import File

COLUMNAR = ("parquet", "orc")
OURS = (*COLUMNAR, "csv", "json", "xlsx", "lines", "files")
OF_FILES = (*OURS, *lake_tables.FORMATS, "avro", "binaryfile", "xml")  # whose input is paths
_SUFFIXES = {
    "parquet": "parquet parq pq",
    "orc": "orc",
    "csv": "csv tsv tab psv",
    "json": "json jsonl ndjson",
    "xlsx": "xlsx xlsm",
    "avro": "avro",
    "other": "pdf doc docx xls xlsb ods ppt pptx zip tar tgz 7z xz zst png jpg jpeg gif db sqlite",
}
_KIND_OF = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_ALIASES = {"tsv": "csv", "jsonl": "json", "ndjson": "json", "excel": "xlsx", "text": "lines", "txt": "lines"}
# Left by Spark, Hadoop, version control, macOS, Windows and Office; never anyone's data.
_LITTER = re.compile(
    r"(^|/)(_(SUCCESS|(common_)?metadata|(started|committed)_\d+)$|_spark_metadata/|\.(git|svn|hg)/|\._|~\$"
    r"|\.DS_Store$|Thumbs\.db$|__MACOSX/|\..*\.crc$)|_\$folder\$$"
)
_SET_ASIDE = re.compile(r"(^|/)(_temporary|\.[^/]*)/|\._COPYING_$")
_NOTES = re.compile("readme|licen[cs]e", re.IGNORECASE)


def asked_format(settings: InputSettings) -> str | None:
    name = (settings.format or "").lower()
    return _ALIASES.get(name, name) if name in (*_ALIASES, *OF_FILES, "table") else settings.format


def is_tsv(file: File, settings: InputSettings) -> bool:
    return settings.format == "tsv" or file.suffix in ("tsv", "tab")


def columnar_format(start: bytes) -> str | None:
    """By a file's first five bytes, since Hive and Athena give their files no telling suffix."""
    if start.startswith(b"PAR1"):
        return "parquet"
    return "orc" if re.match(rb"ORC(?![ -~]{2})", start) else None


def without_litter(listed: list[File]) -> list[File]:
    return [file for file in listed if not _LITTER.search(file.relative)]


def choose_files(present: list[File], settings: InputSettings, baskets: bool) -> tuple[str, list[File]]:
    """The format, and the files to read."""
    kinds: dict[str, list[File]] = defaultdict(list)
    for file in present:
        kind = _KIND_OF.get(file.suffix, "text")
        is_draft = kind == "text" and file.name.startswith(".") and file.suffix not in ("txt", "md")
        is_hidden = not file.named and (is_draft or (file.hidden and kind != "text"))
        if not (is_hidden or _SET_ASIDE.search(file.relative)):
            kinds[kind].append(file)
    chosen: list[File] = []
    if kinds:
        name = asked_format(settings) or _format_of(kinds, settings, baskets)
        usable = [file for files in kinds.values() for file in files]
        of_kind = set(kinds.get("text" if name in ("lines", "files") else name) or usable)
        chosen = [
            file
            for file in usable
            if (file in of_kind and (file.named or name == "files" or not file.hidden))
            or (file.named and settings.format)
        ]
    if not chosen:
        hidden = f" Files such as {present[0]} are skipped for their names." if present else ""
        raise UserError(f"The input has no rows: it holds no data files.{hidden}")
    return name, sorted(chosen, key=str)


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
