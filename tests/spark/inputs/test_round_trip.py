"""Random tables of awkward text, written by other libraries, come back exactly."""

import csv
import gzip
import io
import json
import random

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import orc, parquet

from mftsc_spark.errors import UserError

WESTERN = [
    *"\"',;\t|\\ #={}[]\n",
    '""',
    '\\"',
    '","',
    "\n\n",
    "word",
    "two words",
    "null",
    "NA",
    "007",
    "é",
    "€",
    "“",
]
AWKWARD = [*WESTERN, "中文", "😀", "\u2028", "\x85", "\ufffd", "//", "id,text"]


def table(seed, pieces=AWKWARD):
    chance = random.Random(seed)

    def text():
        return "".join(chance.choices(pieces, k=chance.randrange(1, 9)))

    ids = [f"{number % 50:03}" for number in range(150)] + ["1e3", " 7", "1.0", "x" + text()]
    return [(id_, text()) for id_ in ids] + [("no text", None), (None, "no id")]


def as_csv(rows, delimiter=",", encoding="utf-8", **options):
    return standard([("id", "text"), *rows], delimiter, **options).encode(encoding)


def as_records(rows):
    return [{"id": id_, "text": text} for id_, text in rows]


def as_json_lines(rows):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in as_records(rows)).encode()


def as_columnar(module):
    def written(rows):
        stream = io.BytesIO()
        module.write_table(pa.Table.from_pylist(as_records(rows)), stream)
        return stream.getvalue()

    return written


def as_workbook(rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for number, row in enumerate([("id", "text"), *rows], 1):
        for at, value in enumerate(row, 1):
            book.active.cell(number, at, value).data_type = "s"
    book.save(stream)
    return stream.getvalue()


TEXT_WRITERS = {
    "a.csv": as_csv,
    "a.tsv.gz": lambda rows: gzip.compress(as_csv(rows, "\t", lineterminator="\n")),
    "a.jsonl": as_json_lines,
    "a.json": lambda rows: json.dumps(as_records(rows), indent=1).encode(),
}
BINARY_WRITERS = {"a.parquet": as_columnar(parquet), "a.orc": as_columnar(orc), "a.xlsx": as_workbook}


@pytest.mark.parametrize("name", TEXT_WRITERS)
def test_text_formats(read, write, any_size, name):
    rows = table(name + any_size)
    assert read(write(name, TEXT_WRITERS[name](rows))).pairs == sorted(rows, key=repr)


@pytest.mark.parametrize("name", BINARY_WRITERS)
def test_binary_formats(read, write, any_size, name):
    rows = table(name)
    assert read(write(name, BINARY_WRITERS[name](rows))).pairs == sorted(rows, key=repr)


def test_windows_csv_of_one_line_rows(read, write, any_size):
    rows = table(1, [piece for piece in WESTERN if "\n" not in piece])
    result = read(write("a.csv", as_csv(rows, ";", "cp1252")), encoding="cp1252")
    assert result.pairs == sorted(rows, key=repr)
    assert (result.record["encoding"], result.record["delimiter"]) == ("cp1252", ";")


def test_csv_that_spark_wrote(spark, read, tmp_path, any_size):
    rows = table(2)
    keep_spaces = {"ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
    frame = spark.createDataFrame(pa.Table.from_pylist(as_records(rows)).to_pandas())
    frame.coalesce(1).write.csv(str(tmp_path / "out"), header=True, **keep_spaces)
    assert read(tmp_path / "out").pairs == sorted(rows, key=repr)


def test_lines(read, write, any_size):
    texts = [text or "" for _, text in table(3, [piece for piece in AWKWARD if "\n" not in piece])]
    assert read(write("a.txt", "\r\n".join(texts))).texts == sorted(texts, key=repr)


def test_document_files(read, write, tmp_path, any_size):
    rows = [(f"{number % 2}/d {number}%41é.txt", text) for number, (_, text) in enumerate(table(4)[:140])]
    for name, text in rows:
        write(name, text)
    assert read(tmp_path).pairs == sorted(rows, key=repr)


def spark_style(rows, delimiter):
    def cell(text):
        is_plain = not set(text) & {delimiter, '"', "\n", "\r"}
        return text if is_plain else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)


def standard(rows, delimiter, **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, **options).writerows(rows)
    return stream.getvalue()


DIALECTS = {
    "minimal": standard,
    "all quoted": lambda rows, delimiter: standard(rows, delimiter, quoting=csv.QUOTE_ALL),
    "spark": spark_style,
    "plain": lambda rows, _: "".join("\t".join(row) + "\r\n" for row in rows),
}
WORDS = ["printer", "is", "out", "of", "paper", "again", "No", "comment", "café", "24", "text"]
MARKS = [",", ";", "|", '"', "'", "\\", ", ", '"', "\t", "\n", "\r\n", "\n\n"]
COLUMNS = {
    "id": lambda g, n, marks: str(n),
    "Opened": lambda g, n, marks: f"{g.randint(1, 12)}/5/2026 10:{n % 60:02}",
    "Team": lambda g, n, marks: g.choice(["desk", "field work", ""]),
    "Cost": lambda g, n, marks: f"{g.randint(1, 99)},5",
    "text": lambda g, n, marks: " ".join(
        g.choice(marks) * (g.random() < 0.02) + word + g.choice(marks) * (g.random() < 0.1)
        for word in g.choices(WORDS, k=g.randint(1, 9))
    ),
}


def random_table(seed, dialect):
    """Its columns, its bytes, and the settings that say how it is written."""
    g = random.Random(seed)
    names = g.sample([name for name in COLUMNS if name != "text"], g.randint(dialect == "plain", 4))
    names.insert(g.randint(0, len(names)), "text")
    marks = g.sample(MARKS[:8] if dialect == "plain" else MARKS, g.randint(1, 8))
    rows = [[COLUMNS[name](g, n, marks) for name in names] for n in range(g.choice([1, 3, 20, 150]))]
    delimiter = "\t" if dialect == "plain" else g.choice(",;\t|")
    title = g.choice([[], [], [["Export of May"]], [["Tickets, May 2024"], []]]) if names[1:] else []
    encoding = g.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    content = DIALECTS[dialect]([*title, names, *rows], delimiter).encode(encoding)
    flags = {"delimiter": delimiter, "header_row": len(title) + 1, "encoding": encoding}
    flags |= {
        "quote_char": "none" if dialect == "plain" else '"',
        "escape_char": "\\" if dialect == "spark" else None,
    }
    return {name: [row[at] or None for row in rows] for at, name in enumerate(names)}, content, flags


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_random_table_comes_back_exactly_or_is_refused(parse, dialect):
    refused = 0
    for seed in range(500):
        columns, content, flags = random_table(seed, dialect)
        assert parse(content, **flags) == columns, seed
        try:
            found = parse(content, encoding="cp1252" if flags["encoding"] == "cp1252" else None)
        except UserError:
            refused += 1
        else:
            # The same bytes may be well formed in two dialects, which then differ by these marks alone.
            mark = {"spark": "\\", "plain": '"'}.get(dialect, "")
            assert found == columns or (
                fits_standard(content, flags) and bare(found, mark) == bare(columns, mark)
            )
    assert refused < 10


def fits_standard(content, flags):
    lines = io.StringIO(content.decode(flags["encoding"]), newline="")
    return bool(list(csv.reader(lines, delimiter=flags["delimiter"], strict=True)))


def bare(columns, mark):
    return {name: [cell and cell.replace(mark, "") for cell in cells] for name, cells in columns.items()}
