import gzip

import pytest

from mftsc_spark.errors import UserError
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.inputs.delimited import layout_of
from mftsc_spark.spark.inputs.encoding import decode
from mftsc_spark.spark.inputs.grid import columns_of
from mftsc_spark.spark.inputs.listing import File

CLEAN = 'id,text\n007,"Café shut, again"\n8,it’s slow\n'
ROWS = {"id": ["007", "8"], "text": ["Café shut, again", "it’s slow"]}


def parse(content, name="a.csv", **settings):
    file, settings = File("file:", name), InputSettings(**settings)
    data, _ = decode(file, content.encode() if isinstance(content, str) else content, settings.encoding)
    layout = layout_of(file, data, settings)
    columns, _ = columns_of(layout.dialect.rows(file, data), layout.header)
    del columns[UNREADABLE]
    return {name: [cell and cell.decode() for cell in cells.to_pylist()] for name, cells in columns.items()}


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 1),
        CLEAN.replace("\n8", "\n,\n\n  \n8") + ",,\n",
        "Tickets, May 2024\n\n" + CLEAN,
        "Export of May\n" + CLEAN,
        "Exported by,Help desk\nDate,2024-05-01\n\n" + CLEAN,
        "sep=;\nid;text\n007;Café shut, again\n8;it’s slow",
        'id, text\n007, "Café shut, again"\n8, it’s slow\n',
        " id \t text \n007\tCafé shut, again\n8\tit’s slow\n",
    ],
)
def test_an_untidy_file_reads_as_the_clean_one(content):
    assert parse(content) == ROWS


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("text\nslow, hot, loud\nbroken, again\n", {}, {"text": ["slow, hot, loud", "broken, again"]}),
        ('remark\na; b\n"c, d"\nplain\n', {}, {"remark": ["a; b", "c, d", "plain"]}),
        (
            'id\ttext\n1\t"Hi" she said\n2\t"open\n',
            {},
            {"id": ["1", "2"], "text": ['"Hi" she said', '"open']},
        ),
        ('id,text\n1,"a \\"b\\" c"\n2,C:\\dir\n', {}, {"id": ["1", "2"], "text": ['a "b" c', "C:\\dir"]}),
        ("id,text\n1,'a, b'\n", {"quote_char": "'"}, {"id": ["1"], "text": ["a, b"]}),
        ("Export,May\nid,a,b\n1,x,\n2,y,\n", {}, {"id": ["1", "2"], "a": ["x", "y"], "b": [None, None]}),
        ("id:text\n1:a, b\n", {"delimiter": ":"}, {"id": ["1"], "text": ["a, b"]}),
        ("3,first one\n", {"header_row": 0}, {"column_1": ["3"], "column_2": ["first one"]}),
        (",note,Note\n0,a,b\n", {}, {"column_1": ["0"], "note": ["a"], "Note_2": ["b"]}),
        ("kind,words\nbug,a\ncomment,b\n", {}, {"kind": ["bug", "comment"], "words": ["a", "b"]}),
        (
            "When,What did you like least?\n2024-01-31,a\n",
            {},
            {"When": ["2024-01-31"], "What did you like least?": ["a"]},
        ),
        ("text\nПринтер\n".encode("cp1251"), {"encoding": "cp1251"}, {"text": ["Принтер"]}),
    ],
)
def test_layouts(content, settings, expected):
    assert parse(content, **settings) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,fine\n2,"open\n3,more\n', "a.csv has an unclosed quote in the row at line 3"),
        ('id\ttext\n1\t"two\nlines"\n2\t"open\n3\tmore\n', "unclosed quote"),
        ("3,the first row\n4,the second row\n", "--header-row 0"),
        ("ham,See you\nspam,Win now\nham,Running late\n", "--header-row 0"),
        ("The printer is out of paper again\nMy screen flickers\n", "--header-row 0"),
        (("text\n" + "Принтер не печатает\n" * 5).encode("cp1251"), "--encoding"),
        ("text\ncafé\n".encode() + b"bad \xff byte\n", "--encoding utf-8"),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
        (b"PK\3\4\0\0", "not text"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cure(content, message):
    with pytest.raises(UserError, match=message):
        parse(content)


def test_every_windows_1252_character_is_recognised_alone():
    for character in bytes(range(0x80, 0x100)).decode("cp1252", "ignore"):
        assert parse(f"text\nx{character}".encode("cp1252")) == {"text": [f"x{character}"]}


def test_files_with_columns_in_other_orders_and_spellings(read, write, tmp_path, any_size):
    write("a.csv", "id,text\n1,one\n,\n\n")
    write("b.CSV", 'Text ;ID;more\n"two\n\nlines";2;x\n;;\n')
    write("c.csv", "")
    result = read(tmp_path)
    assert result.pairs == [("1", "one"), ("2", "two\n\nlines")]
    assert (result.record["empty_rows"], result.record["empty_files"]["count"]) == (3, 1)


def test_a_file_that_lacks_the_text_column_is_named(read, write, tmp_path):
    write("a.csv", "id,text\n1,one\n")
    write("b.csv", "id,body\n2,two\n")
    with pytest.raises(UserError, match=r"b\.csv has no column 'text'"):
        read(tmp_path)
    assert read(tmp_path, text=("text", "body")).pairs == [("1", "one"), ("2", "two")]


def test_bad_rows_stay_rows(read, write, any_size):
    content = "id,text\n1,café\n2,split, by a comma\n3\n4,thé,,\n5,né\n".encode() + b"6,bad \xff\n"
    frame = read(write("a.csv", content)).documents.frame
    rows = frame.select("id", frame[TEXT].cast("binary"), UNREADABLE).collect()
    assert sorted(map(tuple, rows)) == [
        ("1", "café".encode(), False),
        ("2", b"split", True),
        ("3", None, False),
        ("4", "thé".encode(), False),
        ("5", "né".encode(), False),
        ("6", b"bad \xff", False),
    ]


@pytest.mark.parametrize("rest", ["3,more\n", '3,"a, b"\n4,"open too\n'])
def test_an_unclosed_quote_in_a_large_file_is_found(read, write, large, rest):
    with pytest.raises(UserError, match=r"a b\.csv has an unclosed quote"):
        read(write("a b.csv", 'id,text\n1,a 5" disk\n2,"open\n' + rest))


def test_quotes_are_followed_across_the_splits_of_a_large_file(spark, read, write, large):
    rows = [(str(number), f'a 5" disk {number}' if number % 3 else "\n,\nx\n") for number in range(60)]
    body = "".join(f"{id_},{text}\n" if '"' in text else f'{id_},"{text}"\n' for id_, text in rows)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 200)
    try:
        result = read(write("a.csv", "id,text\n" + body))
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    assert (result.pairs, result.record["empty_rows"]) == (sorted(rows, key=repr), 0)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.encode("utf-16"), "must be UTF-8"),
        ("a.csv", "Export of May\n" + CLEAN, "header on the first line"),
        ("_a.csv", CLEAN, "Rename it"),
        ("a.CSV.GZ", gzip.compress(CLEAN.encode()), "Rename it"),
    ],
)
def test_what_large_files_need_is_said(read, write, large, name, content, message):
    with pytest.raises(UserError, match=message):
        read(write(name, content))
