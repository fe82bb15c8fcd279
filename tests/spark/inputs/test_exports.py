"""Exports as tools and people make them: each gives its own rows, or a refusal that names the flag."""

import bz2
import csv
import datetime
import gzip
import io
import json
import random
import zlib
from functools import partial

import pyarrow as pa
import pytest
from pyarrow import parquet

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs import parsed, transport
from mftsc_spark.spark.inputs.parsers import json_records, reading

WORDS = "printer toner paper tray invoice refund charge login locked parcel courier late again office desk"
SHORT = ["printer broken", "no toner", "vpn down", "lost badge", "cannot log in", "slow wifi", "refund late"]


def sentences(count, seed=0):
    chance = random.Random(seed)
    return [f"The {' and '.join(chance.sample(WORDS.split(), 5))}." for _ in range(count)]


TEXTS = sentences(100)


def as_csv(*rows):
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()


def table(**columns):
    return as_csv(columns, *zip(*columns.values(), strict=True))


def as_parquet(**columns):
    stream = io.BytesIO()
    parquet.write_table(pa.table(columns), stream)
    return stream.getvalue()


def as_json_lines(**columns):
    return "\n".join(map(json.dumps, pa.table(columns).to_pylist()))


WRITERS = {"csv": table, "parquet": as_parquet, "jsonl": as_json_lines}


@pytest.mark.parametrize("name", ["Answer", "Problem", "What went wrong last time?"])
@pytest.mark.parametrize("at", [0, 1, 9])
@pytest.mark.parametrize("answer", ["No comment", "Good feedback"])
def test_an_answer_is_not_taken_for_the_header(parse, name, at, answer):
    answers = [*TEXTS[:at], answer, *TEXTS[at:]]
    try:
        assert parse(table(**{name: answers})) == {name: answers}
    except UserError as refusal:
        assert (at, answer) == (0, "Good feedback")
        assert "--header-row 1 or --header-row 2" in str(refusal)


@pytest.mark.parametrize("first", range(len(SHORT)))
def test_short_texts_with_no_header_do_not_lose_their_first(parse, first):
    with pytest.raises(UserError, match="--header-row 0"):
        parse("\n".join([SHORT[first], *(f"{text} {word}" for text in SHORT for word in ("now", "too"))]))


CODES, QUESTIONS = ("StartDate", "Progress", "Q1"), ("Start Date", "Progress", "What went wrong?")
IMPORT_IDS = [json.dumps({"ImportId": code}, separators=(",", ":")) for code in CODES]
ANSWERS = [("2026-01-05 10:00", "100", text) for text in TEXTS]


@pytest.mark.parametrize(
    "headers",
    [(CODES, QUESTIONS, IMPORT_IDS), (CODES, QUESTIONS), (QUESTIONS, ("", "", "Open-Ended Response"))],
)
def test_a_survey_gives_only_answers(parse, headers):
    assert parse(as_csv(*headers, *ANSWERS))[headers[0][2]] == TEXTS


def test_a_survey_s_header_may_have_gaps(parse):
    headers = ("Respondent ID", "Which?", "", "Why?"), ("", "Red", "Blue", "Open-Ended Response")
    assert (
        parse(as_csv(*headers, *((n, "Red", "Blue", text) for n, text in enumerate(TEXTS))))["Why?"] == TEXTS
    )


def test_ticks_that_repeat_their_columns_names_are_answers(parse):
    assert parse(table(Red=["Red"] * 100, Blue=["Blue"] * 100, comment=TEXTS))["comment"] == TEXTS


def test_a_second_header_that_no_tool_marks_is_asked_about(parse):
    content = as_csv(("V1", "V2", "V3"), QUESTIONS, *ANSWERS)
    with pytest.raises(UserError, match="--header-row 1 or --header-row 2"):
        parse(content)
    assert parse(content, header_row=2)["What went wrong?"] == TEXTS


def test_the_headers_of_joined_files_are_no_rows(read, write):
    result = read(write("a.csv", table(id=[1], text=["one"]) + table(id=[2], text=["two"])))
    assert (result.pairs, result.record["extra_header_rows"]) == ([("1", "one"), ("2", "two")], 1)


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize("other", ["plain", '"well, quoted; so\tit is"'])
def test_two_stray_quotes_do_not_swallow_the_rows_between(parse, delimiter, other):
    texts = [other, *TEXTS[:9], '"Ready is what it says', *TEXTS[:49], 'The parcel was 24"', *TEXTS[:9]]
    content = "".join(f"{n}{delimiter}{text}\n" for n, text in [("id", "text"), *enumerate(texts)])
    with pytest.raises(UserError, match=r"Lines 12 to 62 .* 51 rows .* --quote-char none"):
        parse(content)
    assert parse(content, quote_char="none")["text"][1:] == texts[1:]


def test_a_column_of_texts_with_two_stray_quotes(parse):
    with pytest.raises(UserError, match="--quote-char none"):
        parse("\n".join(["text", '"Ready it says', *TEXTS, 'It was 24"', "fine"]))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Le café est fermé, it’s “shut”"),
        ("cp1250", "Drukarka nie działa, proszę o pomoc"),
        ("cp1254", "Yazıcı çalışmıyor, şifremi değiştiremiyorum"),
        ("mac-roman", "Die Größe ändert sich für Drucker"),
        ("cp1251", "Принтер не печатает с утра"),
        ("cp932", "プリンターが動きません。ログインできません"),
    ],
)
def test_a_code_page_is_found_from_a_tenth_of_the_rows(parse, encoding, text):
    texts = [each if number % 10 else text for number, each in enumerate(TEXTS)]
    assert parse(table(text=texts).encode(encoding)) == {"text": texts}


OPTIONS = ["I ask a colleague who sits near me", "I search the help pages", "I ring the desk and wait"]
TICKED = [", ".join(random.Random(seed).sample(OPTIONS, 2)) for seed in range(100)]
OPTIONAL = [text if number % 5 < 2 else None for number, text in enumerate(TEXTS)]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Where do you go?": TICKED, "What went wrong?": OPTIONAL}, ["What went wrong?"]),
        ({"feedback": ["0", "1"] * 50, "problem": TEXTS}, ["problem"]),
        ({"comments": ["called back twice"] + [None] * 99, "problem": TEXTS}, ["problem"]),
        ({"content": ["video", "image"] * 50, "caption": TEXTS}, ["caption"]),
        ({"Summary": sentences(100, 1), "Description": OPTIONAL}, ["Summary", "Description"]),
        ({"Summary": sentences(100, 1), "Description": TEXTS}, ["Description"]),
        ({"Summary": [text * 9 for text in TEXTS], "Outcome": sentences(100, 1)}, ["Summary"]),
        ({"Job title": sentences(100, 1), "Description": OPTIONAL}, ["Description"]),
    ],
    ids=[
        "tick boxes",
        "flag",
        "nearly empty",
        "category",
        "optional body",
        "full body",
        "long title",
        "no title",
    ],
)
def test_the_text_is_judged_by_what_columns_hold(read, write, kind, columns, expected):
    assert read(write(f"a.{kind}", WRITERS[kind](**columns))).record["columns"]["text"] == expected


def test_a_text_s_name_on_tick_boxes_is_asked_about(read, write):
    with pytest.raises(UserError, match=r"--text .* 'feedback', 'why'"):
        read(write("a.csv", table(feedback=TICKED, why=TEXTS)))


@pytest.mark.parametrize(
    ("name", "ids", "carried"),
    [
        ("store_id", [7] * 100, ["store_id", "number", "text"]),
        ("Author(s) ID", [*range(99), 0], ["Author(s) ID", "number", "text"]),
        ("ticket_id", [*range(99), None], ["ticket_id", "number", "text"]),
        ("id", [7] * 100, ["id", "number", "text"]),
        ("ticket_id", range(100), ["id"]),
    ],
)
def test_a_guessed_id_is_unique_or_every_column_is_kept(read, write, name, ids, carried):
    result = read(write("a.csv", table(**{name: ids}, number=range(100), text=TEXTS)))
    assert result.documents.carried == carried


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(
    ("lacking", "other"),
    [("text", {"id": [3, 4], "body": TEXTS[:2]}), ("id", {"key": [3, 4], "text": TEXTS[:2]})],
)
def test_a_file_that_lacks_the_text_or_the_id_stops_the_run(read, write, tmp_path, kind, lacking, other):
    write(f"a.{kind}", WRITERS[kind](id=range(5), text=TEXTS[:5]))
    write(f"b.{kind}", WRITERS[kind](**other))
    with pytest.raises(UserError, match=rf"b\.{kind} has no column '{lacking}'"):
        read(tmp_path, text=("text",), id="id")
    with pytest.raises(UserError, match=rf"\.{kind} has no column"):
        read(tmp_path)


def test_a_record_with_a_list_is_no_wrapper(read, write, tmp_path):
    labels = [{"id": 900, "name": "bug", "description": "It is broken"}]
    records = [{"body": TEXTS[0]}, {"body": None, "labels": labels}, {"labels": [{"id": 901}]}]
    for number, record in enumerate(records):
        write(f"{number}.json", json.dumps({"id": number, **record}))
    assert read(tmp_path).pairs == [(0, TEXTS[0]), (1, None), (2, None)]


def test_a_record_with_no_familiar_key_is_no_wrapper(read, write, tmp_path):
    for number, labels in enumerate([[], [{"name": "bug"}]]):
        write(f"{number}.json", json.dumps({"problem": TEXTS[number], "labels": labels}))
    assert read(tmp_path).texts == sorted(TEXTS[:2])
    write("2.json", json.dumps({"problem": None, "labels": [{"name": "bug"}]}))
    with pytest.raises(UserError, match=r"2\.json one row.* --records none"):
        read(tmp_path)


ROWS = [{"text": text} for text in TEXTS[:2]]


@pytest.mark.parametrize(
    ("value", "key"),
    [
        ({"message": "ok", "data": ROWS}, "data"),
        ({"id": 1, "description": "The export of May", "items": ROWS}, "items"),
        ({"id": [1, 2], "text": TEXTS[:2]}, "text"),
        ({"open": ROWS, "closed": ROWS}, "open"),
    ],
)
def test_an_object_that_may_be_a_row_or_a_wrapper_is_asked_about(parse, value, key):
    parser = partial(json_records.parse_json, is_only_file=True)
    with pytest.raises(UserError, match=f"--records none, or --records {key}"):
        parse(json.dumps(value), "a.json", parser)
    assert parse(json.dumps(value), "a.json", parser, records=key) == {"text": TEXTS[:2]}
    assert parse(json.dumps(value), "a.json", parser, records="none") == {k: [v] for k, v in value.items()}


@pytest.mark.parametrize("block", [7, 64, 1000])
@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_read_across_blocks(parse, monkeypatch, block, indent):
    monkeypatch.setattr(reading, "BLOCK_BYTES", block)
    content = json.dumps([{"text": f"é {text}"} for text in TEXTS], indent=indent, ensure_ascii=False)
    parser = partial(json_records.parse_json, is_only_file=True)
    assert parse(content, "a.json", parser, encoding="utf-8") == {"text": [f"é {text}" for text in TEXTS]}


def test_one_fraction_among_long_json_ids_merges_none(read, write):
    ids = [1234567890123456789, 1234567890123456790, 7.0]
    content = "\n".join(json.dumps({"id": id_, "text": "a"}) for id_ in ids)
    assert read(write("a.jsonl", content)).values("id") == list(map(str, ids))


def test_json_values_keep_their_types(read, write, any_size):
    records = [{"text": "a", "n": 1, "by": {"ok": True, "tags": ["x"]}}, {"text": "b", "n": 2.5, "late": 3}]
    result = read(write("a.jsonl", "\n".join(map(json.dumps, records))), where="n > 0")
    assert result.values("n", "by", "late") == [(1.0, (True, ["x"]), None), (2.5, None, 3)]


def test_a_key_that_first_appears_late(read, write):
    content = as_json_lines(id=range(2000), text=["a"] * 2000) + '\n{"id": -1, "text": "b", "team": "desk"}'
    assert read(write("a.jsonl", content), keep=("team",), where="id < 0").values("team") == ["desk"]


def test_partitions_that_differ_only_as_text_stay_apart(read, write, tmp_path):
    for version in ("1.1", "1.10"):
        write(f"version={version}/a.parquet", as_parquet(text=["a"]))
    assert read(tmp_path).values("version") == ["1.1", "1.10"]


@pytest.mark.parametrize("where", ["month > '9'", "month > 9", "day > '2024-9-30'"])
def test_where_prunes_typed_partitions_as_spark_would(read, write, tmp_path, where):
    write("month=9/day=2024-09-01/a.parquet", "broken")
    write("month=10/day=2024-10-01/a.parquet", as_parquet(text=["a"]))
    assert read(tmp_path, where=where).values("month", "day") == [(10, datetime.date(2024, 10, 1))]


def test_a_dollar_in_where_is_text(read, write):
    path = write("a.csv", table(text=["it shows ${price}", "other"]))
    assert read(path, where="text LIKE '%${price}%'").texts == ["it shows ${price}"]


def test_what_is_passed_over_is_listed_and_markers_are_not(read, write, tmp_path):
    for number in range(70):
        write(f"part-{number}.c000", as_parquet(id=[number], text=["a"]) if number else b"")
    for name in (".2023/a.parquet", "b.parquet._COPYING_", "day_$folder$", "_SUCCESS"):
        write(name, "")
    result = read(tmp_path)
    assert len(result.pairs) == 69
    assert result.record["empty_files"]["first"] == [str(tmp_path / "part-0.c000")]
    assert result.record["skipped_files"]["first"] == [
        str(tmp_path / ".2023/a.parquet"),
        str(tmp_path / "b.parquet._COPYING_"),
    ]


def test_a_file_reached_by_a_link_too_is_read_once(read, write, tmp_path):
    write("day=2/a.csv", table(id=[1], text=["a"]))
    (tmp_path / "latest").symlink_to(tmp_path / "day=2")
    assert read(tmp_path, keep=("day",)).values("id", "day") == [("1", "2")]


@pytest.mark.parametrize("out", ["", "topics/"])
def test_the_output_folder_is_never_input(read, write, tmp_path, out):
    write("a.parquet", as_parquet(id=[1], text=["a"]))
    write(f"{out}runs/1/assignments/part-0.parquet", as_parquet(id=[2], text=["b"]))
    write(f"{out}latest.json", "{}")
    assert read(tmp_path, out=str(tmp_path / out)).pairs == [(1, "a")]


def test_every_codec_of_hadoop(spark, read, write, tmp_path):
    for codec in ("snappy", "lz4"):
        spark.sql(f"SELECT '{codec}' id, 'a' text").write.json(str(tmp_path / codec), compression=codec)
    for ending, compress in {"deflate": zlib.compress, "bz2": bz2.compress, "gz": gzip.compress}.items():
        write(f"a.json.{ending}", compress(as_json_lines(id=[ending], text=["a"]).encode("utf-16")))
    assert read(tmp_path).values("id") == ["bz2", "deflate", "gz", "lz4", "snappy"]


def test_an_unused_column_stops_no_run(read, write, tmp_path):
    write("a.parquet", as_parquet(id=[1], text=["a"], note=[None], at=[datetime.time(9)]))
    write("b.parquet", as_parquet(id=[2], text=["b"], note=[{"by": "me"}]))
    write("c.parquet", as_parquet(id=pa.array([3], pa.int32()), text=[None], note=["late"]))
    assert read(tmp_path).pairs == [(1, "a"), (2, "b"), (3, None)]


def test_a_map_or_a_deep_nest_in_json_stops_no_run(read, write):
    lines = [json.dumps({"id": n, "text": "a", "votes": {f"u{n}": 1}}) for n in range(3000)]
    lines += [
        f'{{"id": {-depth}, "text": "a", "deep": {"[" * depth}{"]" * depth}}}' for depth in (400, 1_000_000)
    ]
    result = read(write("a.jsonl", "\n".join(lines)), keep=("votes", "deep"), where="id < 1 OR id IS NULL")
    assert result.unreadable == [(-400, False), (0, False), (None, True)]
    assert result.values("id", "votes")[1] == (0, {"u0": "1"})


def test_only_the_columns_in_use_are_parsed(read, write):
    columns = {"id": [1], "text": ["a"], **{f"q{number}": [number] for number in range(5000)}}
    result = read(write("a.csv", table(**columns)), where="q17 = 17")
    assert result.documents.table.frame.columns[:-1] == ["id", "text", "q17"]


def test_the_text_may_be_the_last_of_thousands_of_columns(read, write):
    columns = {**{f"q{number}": [number] for number in range(2500)}, "id": [1], "text": ["a"]}
    assert read(write("a.csv", table(**columns)), text=("text",)).pairs == [("1", "a")]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
@pytest.mark.parametrize("before", [0, 5000])
def test_a_line_past_the_limit_is_refused(read, write, monkeypatch, name, before):
    monkeypatch.setattr(transport, "DRIVER_BYTES", 100_000)
    for module in (reading, parsed, transport):
        monkeypatch.setattr(module, "LONGEST_LINE", 300_000)
    content = b"a row\n" * before + b"x" * 900_000 + b"\nthe last\n"
    with pytest.raises(UserError, match="has a line or record over"):
        read(write(name, gzip.compress(content) if name.endswith(".gz") else content))
