"""CSV too large for the driver. Spark parses it, once a scan has shown that its quotes are sound."""

from collections import defaultdict

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from mftsc_spark.config.reading import ReadingSettings
from mftsc_spark.errors import UserError
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.reading.delimited import Layout, layout_of
from mftsc_spark.spark.reading.dialect import QUOTE_CURE, Dialect, literal
from mftsc_spark.spark.reading.encoding import encoding_of, to_utf8
from mftsc_spark.spark.reading.files import LINE, Files, strings, union
from mftsc_spark.spark.reading.hadoop import File, shown
from mftsc_spark.spark.reading.names import column, loose
from mftsc_spark.spark.reading.source import Source, summary

_RAW = "_mftsc_raw"
_BYTES = "ISO-8859-1"  # a character for each byte: Spark's own decoding would hide invalid UTF-8
_CP1252 = bytes(byte for byte in range(0x80, 0xA0) if bytes([byte]).decode("cp1252", "ignore"))


def read_large_csv(files: Files, settings: ReadingSettings) -> Source:
    alike: dict[tuple[Dialect, tuple[str, ...], str], list[File]] = defaultdict(list)
    layouts, spellings = {}, dict[str, str]()
    for file in files:
        head = files.head(file)
        encoding = encoding_of(file, head, settings.encoding)
        if encoding not in ("utf-8", "cp1252", "iso8859-1"):
            raise UserError(f"{file} is in {encoding}. Input this large must be UTF-8: convert it.")
        if layout := layout_of(file, to_utf8(file, head, encoding), settings):
            if layout.header.row > 1 or not layout.dialect.delimiter.isascii():
                raise UserError(
                    f"Edit {file}: input this large needs its header on the first line, "
                    "and an ASCII delimiter."
                )
            names = tuple(spellings.setdefault(loose(name), name) for name in layout.header.names)
            alike[layout.dialect, names, encoding].append(file)
            layouts[file] = layout
    if not layouts:
        raise UserError(f"The input has no rows: {file}.")

    frames, records, splittable = [], [], True
    for (dialect, names, encoding), group in alike.items():
        one_line_rows, empty_rows = _check_quotes(files.only(group), dialect)
        frames.append(_parse(files.only(group), layouts[group[0]], names, encoding, not one_line_rows))
        records.append({"encoding": encoding, **layouts[group[0]].record, "empty_rows": empty_rows})
        splittable &= one_line_rows
    frame, spread_to = files.balance(union(frames), None if splittable else 1)
    record = summary(records) | {"empty_files": [str(file) for file in files if file not in layouts]}
    return Source(frame, record, spread_to, {file: layout.header.names for file, layout in layouts.items()})


def _parse(
    files: Files, layout: Layout, names: tuple[str, ...], encoding: str, multi_line: bool
) -> DataFrame:
    dialect = layout.dialect
    partitions = [key for key in files.partition_keys if loose(key) not in map(loose, names)]
    frame = files.load(
        "csv",
        strings([*names, _RAW, *partitions]),
        header=bool(layout.header.row),
        sep=dialect.delimiter,
        quote=dialect.quote or "",
        escape=dialect.escape or dialect.quote or "",
        ignoreLeadingWhiteSpace=dialect.padded,
        multiLine=multi_line,
        encoding=_BYTES,
        columnNameOfCorruptRecord=_RAW,
    )
    delimiter = literal(dialect.delimiter)
    overflows = F.col(_RAW).rlike(rf'\A(?:{dialect.field}{delimiter}){{{len(names)}}}[\s"{delimiter}]*+\S')
    overflows = F.coalesce(overflows, F.lit(False))
    filled = F.array_contains(F.array(*(column(name).rlike(r"\S") for name in names)), True)
    return frame.where(filled | overflows).select(
        *(_decoded(column(name), encoding).alias(name) for name in names),
        *map(column, partitions),
        overflows.alias(UNREADABLE),
    )


def _decoded(cell: Column, encoding: str) -> Column:
    if encoding == "cp1252":
        return F.translate(cell, _CP1252.decode(_BYTES), _CP1252.decode("cp1252"))
    return F.encode(cell, _BYTES).cast("string") if encoding == "utf-8" else cell


def _check_quotes(files: Files, dialect: Dialect) -> tuple[bool, int]:
    """Whether every row is one line, so that files can be split; and the number of empty rows.

    Spark lets an unclosed quote swallow the rows after it. Here each line is reduced, in parallel, to what it
    does to the state "inside a quoted field", and those steps are then followed in order.
    """
    line = F.col(LINE)
    marks = literal(dialect.delimiter) + (rf"]++|{literal(dialect.quote) * 2}" if dialect.quote else "]++")
    blank = line.rlike(rf"\A(?:[\s{marks})*+\z")
    lines = files.load("text", strings([LINE]), partitioned=False)
    if not dialect.quote:
        return True, lines.where(blank).count()

    quoted = line.contains(dialect.quote)
    steps = lines.where(quoted | blank).select(
        F.input_file_name().alias("file"),
        F.input_file_block_start().alias("block"),
        F.monotonically_increasing_id().alias("order"),
        blank.alias("blank"),
        _state_after(line, dialect).alias("from_outside"),
        _state_after(F.concat(F.lit(dialect.quote), line), dialect).alias("from_inside"),
    )
    whole = F.col("from_outside").eqNullSafe(0)
    # The first line that is not a whole row settles it, so a file of long rows costs little here.
    if steps.where(~whole).isEmpty():
        return True, lines.where(blank).count()

    states = _follow(steps)
    malformed = F.when(F.col("before") == 0, F.col("from_outside")).otherwise(F.col("from_inside")).isNull()
    faulty = malformed | (F.col("last") & (F.col("after") == 1))
    empty = F.col("blank") & (F.col("before") == 0)
    file, empty_rows = states.agg(F.min(F.when(faulty, F.col("file"))), F.count(F.when(empty, 1))).collect()[
        0
    ]
    if file:
        raise UserError(f"{shown(file)} has an unclosed quote. {QUOTE_CURE}")
    return False, empty_rows


def _state_after(line: Column, dialect: Dialect) -> Column:
    """0 if the line is a whole row, 1 if it ends inside a quoted field, null if it is malformed."""
    leading = rf"\A(?:{dialect.field}{literal(dialect.delimiter)})*+"
    whole, open_ended = rf"{leading}{dialect.field}\z", rf"{leading}{dialect.open_field}\z"
    return F.when(line.rlike(whole), 0).when(line.rlike(open_ended), 1)


def _follow(steps: DataFrame) -> DataFrame:
    """The state before and after each line. A line keeps the state, flips it, or sets it whatever it was."""
    in_file = Window.partitionBy("file").orderBy("block", "order")
    since_set = Window.partitionBy("file", "stretch").orderBy("block", "order")
    toggle = F.coalesce("from_outside", "from_inside", F.lit(0))
    sets = toggle == F.coalesce("from_inside", toggle)
    return (
        steps.withColumn("stretch", F.sum(sets.cast("int")).over(in_file))
        .withColumn("after", F.sum(toggle).over(since_set) % 2)
        .withColumn("before", F.lag("after", default=0).over(in_file))
        .withColumn("last", F.lead("order").over(in_file).isNull())
    )
