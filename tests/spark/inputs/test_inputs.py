import datetime
import gzip
import io
import random

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import orc, parquet

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.failures import explain_failure


def as_parquet(row_group_size=None, **columns):
    stream = io.BytesIO()
    parquet.write_table(pa.table(columns), stream, row_group_size)
    return stream.getvalue()


def as_workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "000"
    book.save(stream)
    return stream.getvalue()


def plan(result):
    return result.documents.frame._jdf.queryExecution().executedPlan().toString()


def test_parquet_with_its_columns_named_costs_only_the_schema_job(spark, read, write):
    path = write("a.parquet", as_parquet(ticket_id=[1], team=["desk"], body=["one"]))
    spark.sparkContext.setJobGroup(str(path), "")
    result = read(path, text=("body",), id="ticket_id")
    spark.sparkContext.setJobGroup("after", "")
    assert result.pairs == [(1, "one")]
    assert len(spark.sparkContext.statusTracker().getJobIdsForGroup(str(path))) == 1


@pytest.mark.parametrize(("row_group_size", "spread_to"), [(None, 2), (500, None)])
def test_one_large_row_group_asks_to_be_spread(read, write, row_group_size, spread_to):
    texts = [random.Random(seed).randbytes(1500).hex() for seed in range(2000)]
    assert (
        read(write("a.parquet", as_parquet(row_group_size, text=texts))).documents.table.spread_to
        == spread_to
    )


def test_many_tiny_files_make_few_tasks(read, write, tmp_path):
    for number in range(200):
        write(f"{number}.parquet", as_parquet(id=[number], text=["a"]))
    frame = read(tmp_path).documents.frame
    assert (frame.count(), frame.rdd.getNumPartitions()) == (200, 4)


def test_times_that_pandas_wrote(read, write):
    moment = datetime.datetime(2024, 1, 31, 23, 59, 59, 123456)
    result = read(
        write("a.parquet", as_parquet(text=["a"], at=pa.array([moment], pa.timestamp("ns")))), time="at"
    )
    assert result.values("at") == [moment]


def test_partitions_subfolders_and_loose_files_all_count(read, write, tmp_path):
    for number, name in enumerate(["store=007/a", "store=12/deeper/b", "archive/c", "d"]):
        write(f"{name}.parquet", as_parquet(id=[number], text=["a"]))
    write("_SUCCESS", "")
    write("_old.parquet", as_parquet(id=[9], text=["a"]))
    result = read(tmp_path, keep=("store",))
    assert result.values("id", "store") == [(0, "007"), (1, "12"), (2, None), (3, None)]
    assert result.record["skipped_files"] == {"count": 1, "first": [str(tmp_path / "_old.parquet")]}


def test_globs_and_several_inputs_read_each_file_once(read, write, tmp_path):
    paths = [
        write(name, as_parquet(id=[name], text=["a"]))
        for name in ("a [1].parquet", "b.parquet", "c/d.parquet")
    ]
    assert read(paths[0]).values("id") == ["a [1].parquet"]
    assert len(read(tmp_path / "*.parquet", paths[1], tmp_path / "c").pairs) == 3


def test_overlapping_folders_read_each_file_once(read, write, tmp_path):
    for day in (1, 2):
        write(f"day={day}/000000_0", as_parquet(id=[day], text=["a"]))
    assert read(tmp_path, tmp_path / "day=2", keep=("day",)).values("id", "day") == [(1, 1), (2, 2)]


def test_where_prunes_the_partitions_of_a_table(spark, read):
    rows = spark.sql("SELECT * FROM VALUES (1, 'a', 1), (2, 'b', 2) AS t(id, text, day)")
    rows.write.partitionBy("day").saveAsTable("reading_tickets")
    try:
        result = read("reading_tickets", where="day = 2")
        assert result.pairs == [(2, "b")]
        assert "PartitionFilters: [isnotnull(day" in plan(result)
    finally:
        spark.sql("DROP TABLE reading_tickets")


def test_where_leaves_other_partitions_of_text_unread(read, write, tmp_path, any_size):
    write("day=01/a.csv", 'id,text\n1,"broken\n')
    write("day=02/a.csv", "id,text\n2,fine\n")
    assert read(tmp_path, where="day = 2", keep=("day",)).values("id", "day") == [("2", "02")]


def test_where_on_a_column(read, write):
    path = write("a.csv", "id,text,hours\n1,a,3\n2,b,n/a\n")
    assert read(path, where="text = 'b'").pairs == [("2", "b")]
    with pytest.raises(UserError, match=r"--where .*minutes"):
        read(path, where="minutes > 1")
    with pytest.raises(UserError, match="--where"):
        read(path, where="hours >")


def test_a_file_system_that_only_hadoop_knows(spark, read, write, tmp_path):
    write("csv/a.csv", "id,text\n1,one\n")
    write("parquet/a.parquet", as_parquet(id=[2], text=["two"]))
    spark.conf.set("fs.viewfs.mounttable.reading.link./lake", tmp_path.as_uri())
    try:
        assert read("viewfs://reading/lake/csv/*.csv").pairs == [("1", "one")]
        assert read("viewfs://reading/lake/parquet").pairs == [(2, "two")]
    finally:
        spark.conf.unset("fs.viewfs.mounttable.reading.link./lake")


def test_any_source_of_the_session(read, write):
    path = write("a.bin", "some words")
    assert read(path, format="binaryFile", text=("content",)).texts == ["some words"]
    with pytest.raises(UserError, match="no 'nonesuch' source"):
        read(path, format="nonesuch")


def test_document_files_that_spark_would_skip(read, write, tmp_path, any_size):
    for name, text in {
        "a.txt": "the first one",
        "_b.txt": "two",
        ".c.txt": "3",
        "d/e": "",
        ".git/HEAD": "x",
    }.items():
        write(name, text)
    write("scan.pdf", b"%PDF")
    result = read(tmp_path)
    assert result.pairs == [(".c.txt", "3"), ("_b.txt", "two"), ("a.txt", "the first one"), ("d/e", "")]
    assert result.record["skipped_files"]["first"] == [str(tmp_path / "scan.pdf")]


def test_broken_json_lines_are_unreadable_rows(read, write, any_size):
    lines = [b'{"id": 1, "text": "caf\xc3\xa9"},', b'{"id": 2, "text": "cut', b"", b"[3]", b"null"]
    lines += [b'{"id": 4, "text": "a"}{"id": 5, "text": "b"}', b'{"id": 6, "text": "\xff"}', b'{"id": 7}']
    result = read(write("a.jsonl", b"\n".join(lines)), encoding="utf-8")
    assert result.unreadable == [(1, False), (6, True), (7, False), *[(None, True)] * 4]


@pytest.mark.parametrize(
    "content",
    [
        '{"count": 2, "tickets": [{"id": 1, "text": "é"}, {"id": 2, "text": "b"}]}',
        '{\n "id": 1,\n "text": "é"\n}\n{\n "id": 2,\n "text": "b"\n}\n',
        '{"id": 1, "text": "é"}\r\n{"text": "b", "id": 2}\r\n'.encode("utf-16"),
        '```json\n// May\n[{"id": 1, "text": "é"},\n{"id": 2, "text": "b"}]\n```\n',
        '{"ID": 1, "Text": "é"}\n{"id": 2, "text": "a", "text": "b"}\n',
    ],
)
def test_shapes_of_json(read, write, content):
    assert read(write("a.json", content)).pairs == [(1, "é"), (2, "b")]


def test_a_text_file_is_a_table_when_columns_are_named(read, write):
    path = write("a.txt", "nr\ttext\r\n1\tcafé\r\n".encode("utf-16"))
    assert read(path, id="nr").pairs == [("1", "café")]


def test_a_workbook_as_people_keep_it(read, write):
    day = datetime.date(2024, 1, 31)
    table = [
        ["Tickets of May"],
        [],
        ["ID", "Text", "Day"],
        [7, "a_x000D_\nb", day],
        [],
        [8.0, 5, None, "aside"],
    ]
    result = read(write("a.XLSX", as_workbook(Notes=[["Read me"], ["first"]], May=table)), keep=("day",))
    assert result.values("id", "_mftsc_text", "Day") == [("007", "a\r\nb", "2024-01-31"), ("8", "5", None)]
    assert (result.record["sheet"], result.record["empty_rows"]) == ("May", 1)
    both = write("b.xlsx", as_workbook(May=table, June=table[:4]))
    assert len(read(both, sheet="june").pairs) == 1
    with pytest.raises(UserError, match=r"--sheet .*May, June"):
        read(both)


@pytest.mark.parametrize(
    ("name", "content", "settings", "expected"),
    [
        ("a.dat.gz", gzip.compress(b"007 The\tb \n\n"), {}, [["007", "The", "b"], []]),
        ("a.txt", "whole milk| Tea||x\n", {"delimiter": "|"}, [["whole milk", "Tea", "x"]]),
        ("a.csv", 'milk,"nuts, ""salted""",,\n5" pan\n', {}, [['5" pan'], ["milk", 'nuts, "salted"']]),
        ("a.csv", "id,cart\n1,a b;c\n", {"text": ("cart",), "delimiter": ";"}, [["a b", "c"]]),
        ("a.jsonl", '["a b", "c"]\n["d"]\n', {}, [["a b", "c"], ["d"]]),
        ("a.parquet", as_parquet(shop=["x", "y"], cart=[[7, None, 8], None]), {}, [["7", "8"], []]),
    ],
    ids=["whitespace", "delimiter", "csv", "column", "json", "array"],
)
def test_baskets(read, write, name, content, settings, expected):
    assert read(write(name, content), baskets=True, **settings).baskets == expected


@pytest.mark.parametrize(
    ("contents", "given", "message"),
    [
        ({}, "missing.csv", "no such file, folder or table: .*missing.csv"),
        ({}, "*.csv", "no such file"),
        ({}, "", "no rows"),
        ({"a.csv": ""}, "a.csv", "no rows"),
        ({"a.csv": "id,text\n"}, "a.csv", "no rows"),
        ({"a.json": "[]"}, "a.json", "no rows"),
        ({"a.json": '[{"text": "cut'}, "a.json", "a.json is not valid JSON"),
        ({"a.csv.gz": gzip.compress(b"text\na\n")[:-9]}, "", "a.csv.gz: .* corrupt"),
        ({"a.xlsx": "text\na\n"}, "", "a.xlsx is not a readable"),
        ({"a.parquet": as_parquet(text=["a"])[:-3]}, "", "a.parquet is corrupt"),
        ({"a.parquet": as_parquet(text=["a"]), "b c.parquet": "PAR1"}, "", "b c.parquet is corrupt"),
        ({"a.parquet": as_parquet(text=["a"]), "b.parquet": as_parquet(text=[{"a": 1}])}, "", "as one table"),
        ({"a.orc": "ORC and nothing else"}, "", "a.orc is corrupt"),
        ({"a.csv": "text\na\n", "b.jsonl": "{}"}, "", "mixes formats"),
        ({"a.txt": "a", "b.txt": "b"}, "*.txt", "--format files or --format lines"),
        ({"a.pdf": "%PDF"}, "a.pdf", r"Cannot read \.pdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_clear_message(read, write, tmp_path, contents, given, message):
    for name, content in contents.items():
        write(name, content)
    with pytest.raises(UserError, match=message):
        read(tmp_path / given)


def damaged(content):
    return content[:40] + bytes(len(content) // 2) + content[40 + len(content) // 2 :]


def as_orc(**columns):
    stream = io.BytesIO()
    orc.write_table(pa.table(columns), stream, compression="zlib")
    return stream.getvalue()


LONG_TEXTS = [random.Random(seed).randbytes(50).hex() for seed in range(12_000)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a b.parquet", damaged(as_parquet(text=LONG_TEXTS))),
        ("a.orc", damaged(as_orc(text=LONG_TEXTS))),
    ],
    ids=["parquet", "orc"],
)
def test_damage_that_only_a_scan_meets_is_explained(read, write, name, content):
    path = write(name, content)
    frame = read(path).documents.frame
    with pytest.raises(Exception, match=r"Exception|FAILED_READ_FILE") as caught:
        frame.collect()
    assert str(explain_failure(caught.value)).startswith(f"{path} is corrupt")


def test_a_compressed_file_that_is_cut_short_late_is_refused(read, write, large):
    with pytest.raises(UserError, match=r"(a\.txt\.gz|A compressed input file) is corrupt"):
        read(write("a.txt.gz", gzip.compress("\n".join(LONG_TEXTS).encode())[:-999]))


def test_a_large_json_array_that_is_cut_short_is_named(read, write, tmp_path, large):
    write("a.json", '[{"text": "whole"}]')
    write("b.json", '[{"text": "whole"}, {"text": "cut')
    with pytest.raises(UserError, match=r"b\.json is not valid JSON"):
        read(tmp_path)


def test_a_file_removed_during_the_run_is_explained(read, write):
    path = write("a.parquet", as_parquet(text=["a"]))
    frame = read(path).documents.frame
    path.unlink()
    with pytest.raises(Exception, match="exist") as caught:
        frame.collect()
    assert str(explain_failure(caught.value)).startswith(f"{path} was removed")


def test_other_failures_are_not_blamed_on_the_input(spark):
    with pytest.raises(Exception, match="ours") as caught:
        spark.sql("SELECT raise_error('ours')").collect()
    assert explain_failure(caught.value) is None
