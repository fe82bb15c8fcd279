"""Random tables of awkward text, written by other libraries, come back exactly."""

import csv
import gzip
import io
import json
import random

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import orc, parquet

from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.delimited import layout_of
from mftsc_spark.spark.inputs.encoding import decode
from mftsc_spark.spark.inputs.grid import columns_of
from mftsc_spark.spark.inputs.listing import File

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
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, **options).writerows([("id", "text"), *rows])
    return stream.getvalue().encode(encoding)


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
def test_binary_formats(read, write, name):
    rows = table(name)
    assert read(write(name, BINARY_WRITERS[name](rows))).pairs == sorted(rows, key=repr)


def test_windows_csv_of_one_line_rows(read, write, any_size):
    rows = table(1, [piece for piece in WESTERN if "\n" not in piece])
    result = read(write("a.csv", as_csv(rows, ";", "cp1252")))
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


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    texts=st.lists(
        st.lists(st.sampled_from([*AWKWARD, "\r\n", "\r", "\0"]), min_size=1).map("".join), min_size=1
    ),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_dialect_and_encoding_are_found_for_any_csv(texts, delimiter, encoding, quoting):
    file = File("file:", "a.csv")
    data, _ = decode(file, as_csv(enumerate(texts), delimiter, encoding, quoting=quoting), None)
    layout = layout_of(file, data, InputSettings())
    columns, _ = columns_of(layout.dialect.rows(file, data), layout.header)
    assert columns["text"].to_pylist() == [text.encode() for text in texts]
