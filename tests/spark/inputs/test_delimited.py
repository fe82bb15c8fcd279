import gzip

import pytest

from mftsc_spark.errors import UserError

CLEAN = 'id,text\n007,"Café shut, again"\n8,it’s slow\n'
ROWS = {"id": ["007", "8"], "text": ["Café shut, again", "it’s slow"]}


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
        f"```csv\n{CLEAN}```\n",
        "Exported by,Help desk\nDate,2024-05-01\n\n" + CLEAN,
        "sep=;\nid;text\n007;Café shut, again\n8;it’s slow",
        'id, text\n007, "Café shut, again"\n8, it’s slow\n',
        " id \t text \n007\tCafé shut, again\n8\tit’s slow\n",
    ],
)
def test_an_untidy_file_reads_as_the_clean_one(parse, content):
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
        (
            'id,text\n1,"M\\""obius, a\nstrip, b"\n2,"c, d"\n',
            {},
            {"id": ["1", "2"], "text": ['M\\"obius, a\nstrip, b', "c, d"]},
        ),
        ("id,text\n1,'a, b'\n", {"quote_char": "'"}, {"id": ["1"], "text": ["a, b"]}),
        ("Export,May\nid,a,b\n1,x,\n2,y,\n", {}, {"id": ["1", "2"], "a": ["x", "y"], "b": [None, None]}),
        ("id:text\n1:a, b\n", {"delimiter": ":"}, {"id": ["1"], "text": ["a, b"]}),
        ("3,first one\n", {"header_row": 0}, {"column_1": ["3"], "column_2": ["first one"]}),
        (",note,Note\n0,a,b\n", {}, {"column_1": ["0"], "note": ["a"], "Note_2": ["b"]}),
        ("kind,note\nbug,a\ncomment,b\n", {}, {"kind": ["bug", "comment"], "note": ["a", "b"]}),
        (
            "When,What did you like least?\n2024-01-31,a\n",
            {},
            {"When": ["2024-01-31"], "What did you like least?": ["a"]},
        ),
        ("text\nПринтер\n".encode("cp1251"), {"encoding": "cp1251"}, {"text": ["Принтер"]}),
    ],
)
def test_layouts(parse, content, settings, expected):
    assert parse(content, **settings) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,fine\n2,"open\n3,more\n', "a.csv has an unclosed quote in the row at line 3"),
        ('id\ttext\n1\t"two\nlines"\n2\t"open\n3\tmore\n', "unclosed quote"),
        ("3,the first row\n4,the second row\n", "--header-row 0"),
        ("ham,See you\nspam,Win now\nham,Running late\n", "--header-row 0"),
        ("The printer is out of paper again\nMy screen flickers\n", "--header-row 0"),
        ("printer broken\nno toner left\nvpn is down\nlost my badge\n", "--header-row 0"),
        ("Preis, netto;Ware\n1,5;eins\n2,5;zwei\n", "Does ',' or ';' separate"),
        (CLEAN.encode("utf-16")[:-3], "cut short"),
        (b"PK\3\4\0\0", "not text"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cure(parse, content, message):
    with pytest.raises(UserError, match=message):
        parse(content)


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
    result = read(write("a.csv", content), encoding="utf-8")
    assert [id_ for id_, is_unreadable in result.unreadable if is_unreadable] == ["2", "6"]
    assert result.pairs[2:5] == [("3", None), ("4", "thé"), ("5", "né")]


@pytest.mark.parametrize("rest", ["3,more\n", '3,"a, b"\n4,"open too\n'])
def test_an_unclosed_quote_in_a_large_file_is_found(read, write, large, rest):
    with pytest.raises(UserError, match=r"a b\.csv has an unclosed quote"):
        read(write("a b.csv", 'id,text\n1,a 5" disk\n2,"open\n' + rest))


LONG = [(f"{number:05}", f"the printer on floor {number} is out of paper") for number in range(8000)]


def lines(rows, delimiter=","):
    return "".join(f"{delimiter.join(row)}\n" for row in [("id", "text"), *rows])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Export of May\n\n" + lines(LONG)),
        ("a.csv", lines(LONG).encode("utf-16")),
        ("a.csv", lines(LONG).replace("\n", "\r").encode("utf-8-sig")),
        ("_a.csv", lines(LONG)),
        ("a.CSV.GZ", gzip.compress(lines(LONG).encode())),
    ],
    ids=["title", "utf-16", "mac", "hidden", "gzip"],
)
def test_a_large_file_may_be_written_as_a_small_one(read, write, in_pieces, name, content):
    assert read(write(name, content)).pairs == LONG


def test_a_file_of_one_line_rows_is_parsed_in_pieces(read, write, in_pieces):
    assert read(write("a.csv", lines(LONG).encode("utf-8-sig"))).documents.frame.rdd.getNumPartitions() == 2


def test_a_quoted_cell_across_the_cut_is_still_one_cell(read, write, in_pieces):
    cell = lines(LONG[:2000] * 2)
    content = lines([*LONG, ("a", f'"{cell}"'), ("b", '"so, then"'), *LONG])
    assert read(write("a.csv", content)).pairs == sorted([*LONG, *LONG, ("a", cell), ("b", "so, then")])


@pytest.mark.parametrize(
    ("name", "last", "text"),
    [
        ("a.tsv", '"Ready" is what it says', '"Ready" is what it says'),
        ("a.tsv", '"It says \\"Ready\\""', 'It says "Ready"'),
        ("a.csv", "the café is shut", "the café is shut"),
    ],
)
def test_what_shows_only_in_the_last_row(read, write, in_pieces, name, last, text):
    content = lines([*LONG, ("last", last)], "\t").encode("cp1252")
    assert read(write(name, content)).pairs == [*LONG, ("last", text)]
