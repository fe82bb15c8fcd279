from datetime import date

import pytest

from mftsc_spark.errors import UserError
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import TEXT, TIME
from mftsc_spark.spark.inputs.column_names import column
from mftsc_spark.spark.inputs.dates import parse_days, with_dates
from mftsc_spark.spark.inputs.document_frame import document_frame
from mftsc_spark.spark.inputs.fields import fields_of, find
from mftsc_spark.spark.inputs.source import FrameSource

PROSE = "'the printer is out of paper again'"


@pytest.fixture
def documents(spark):
    return lambda select, **settings: document_frame(
        FrameSource(spark.sql(f"SELECT {select}")), InputSettings(**settings)
    )


@pytest.mark.parametrize(
    ("select", "text", "id_"),
    [
        ("1 ` ID `, 'a' ` Text`, 'b' body", " Text", " ID "),
        (
            "1 ticketId, 2 customer_id, 'a' subject, 'b' `Ticket Description`",
            "Ticket Description",
            "ticketId",
        ),
        ("1 ticket_id, 2 order_id, 'a' remark", "remark", None),
        ("'x' uuid, named_struct('body', 'a', 'n', 1) post, 'b' team", "post.body", "uuid"),
        (f"'desk' team, 'http://example.com/a/b/c/d' link, {PROSE} problem", "problem", None),
        ("'desk' team, '打印机又没有纸了请尽快处理' problem", "problem", None),
    ],
)
def test_text_and_id_are_found_when_there_is_one_plain_answer(documents, select, text, id_):
    assert documents(select).record.columns.as_json() == {
        "text": [text],
        "id": id_,
        "label": None,
        "time": None,
    }


@pytest.mark.parametrize(
    ("select", "settings", "message"),
    [
        (f"{PROSE} question, {PROSE} answer, 'desk' team", {}, "one or more of 'question', 'answer'."),
        ("'desk' team, '1.5' hours", {}, "one or more of 'team', 'hours'."),
        ("'a' text, '01/02/2024' at", {"time": "at"}, "--date-order"),
        ("1 id, 2 hours", {}, "No column holds free text"),
        ("id, 'desk' team FROM range(9)", {}, "No column holds free text"),
        ("'a' text", {"keep": ("team",)}, "--keep team: there is no such column. The columns are 'text'"),
        ("map('a', 'b') text", {"text": ("text",)}, "not text"),
        ("'a' text", {"text": ("text",), "label": "text"}, "must not reach the fit"),
    ],
)
def test_otherwise_the_message_says_what_there_is(documents, select, settings, message):
    with pytest.raises(UserError, match=message):
        documents(select, **settings)


def test_text_columns_of_any_shape_are_joined(documents):
    select = "'a' `x.y`, named_struct('z z', 'b') x, array('c', 'd') t, "
    select += "CAST(NULL AS STRING) n, array(named_struct('e', 'f')) r"
    chosen = documents(select, text=("X.Y", "x.z z", "t", "n", "r.e"))
    assert chosen.frame.first()[TEXT] == "a\nb\nc d\nf"


def test_with_an_id_only_what_is_asked_for_is_carried(documents):
    select = "'007' ticket, 5 id, 'a' text, 3 Status, named_struct('by', 'me') meta, 'x' other"
    chosen = documents(select, id="ticket", keep=("id", "meta.by"), label="status")
    row = chosen.frame.select(list(map(column, chosen.carried))).first()
    assert chosen.carried == ["id", "input_id", "meta.by", "input_Status"]
    assert (tuple(row), chosen.record.label_column) == (("007", 5, "me", 3), "input_Status")


def test_without_an_id_every_column_is_carried_and_none_replaced(documents, caplog):
    chosen = documents("'a' text, 1 status, 2 input_status, 3 score, 4 n, 5 N")
    assert chosen.carried == ["text", "input_status_2", "input_status", "input_score", "n", "N_2"]
    assert tuple(chosen.frame.select(chosen.carried).first()) == ("a", 1, 2, 3, 4, 5)
    assert "'score' is kept as 'input_score'" in caplog.text


def dates(documents, values):
    rows = ", ".join(f"({value!r})" for value in values)
    read = documents(f"'a' text, t FROM VALUES {rows} AS v(t)", time="t")
    field = find(fields_of(read.frame.schema), "T", "--time")
    return [row[TIME] for row in with_dates(read.frame, field, read.days).collect()]


def test_the_usual_spellings_of_a_date(documents):
    spellings = """
        2024-01-31 | 2024-01-31T23:30:00-08:00 | 2024/1/31 9:05 | 20240131 | 2024年1月31日 |
        31/01/2024 | 31.1.24 10:00 | 31-01-2024 | 31 Jan 2024 | 31-JAN-24 | 31st January, 2024 |
        Wed, 31 Jan 2024 10:00:00 +0000 | 31/Jan/2024:10:00:00 | January 31, 2024 3:00 PM |
        Wed Jan 31 10:00:00 +0000 2024 | 1706700000 | 1706700000123 | 1706700000.5 | 45322.4 |
        202401311030 | 20240131T103000Z"""
    values = [spelling.strip() for spelling in spellings.split("|")]
    found = dates(documents, [*values, "2024-01", "Jan 2024", "2024", "2024-02-30", "n/a", ""])
    assert found == [date(2024, 1, 31)] * len(values) + [date(2024, 1, 1)] * 3 + [None] * 3


def test_day_and_month_are_settled_by_the_data_or_the_flag():
    assert parse_days({"01/02/2024": 1, "1/13/2024": 1}, "t", None)[0]["01/02/2024"] == date(2024, 1, 2)
    assert parse_days({"01/02/2024": 1, "13/1/2024": 1}, "t", None)[0]["01/02/2024"] == date(2024, 2, 1)
    assert parse_days({"01/02/2024": 1}, "t", "mdy") == ({"01/02/2024": date(2024, 1, 2)}, "mdy")
    assert parse_days({"2024-01-02": 1}, "t", None)[1] is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2024", "03/03/2024"], "is '01/02/2024' day first or month first"),
        (["13/02/2024", "02/13/2024"], "has both"),
        (["soon", "24-01-31"], "values such as '24-01-31'"),
    ],
)
def test_dates_are_never_guessed(values, message):
    with pytest.raises(UserError, match=message):
        parse_days(dict.fromkeys(values, 1), "t", None)


@pytest.mark.parametrize(
    ("rows_by_value", "orders"),
    [
        ({"24/01/31": 1}, "dmy or ymd"),
        ({f"24/01/{day:02}": 1 for day in range(1, 32)}, "dmy or ymd"),
        ({f"01/{day:02}/2024": 40 for day in range(1, 13)} | {"31/12/1999": 1}, "dmy or mdy"),
        ({f"01/{day:02}/2024": 40 for day in range(1, 13)} | {"31/12/1999": 99}, "dmy or mdy"),
    ],
)
def test_a_stray_date_or_a_short_year_settles_no_order(rows_by_value, orders):
    with pytest.raises(UserError, match=f"--date-order {orders}"):
        parse_days(rows_by_value, "t", None)


def test_a_short_year():
    assert parse_days({"24/01/31": 1, "24-01-31": 1}, "t", "ymd")[0]["24-01-31"] == date(2024, 1, 31)
    assert parse_days({"31/01/24": 1, "30/01/24": 1}, "t", None)[0]["31/01/24"] == date(2024, 1, 31)


def test_ten_digits_are_a_date_and_hour_unless_the_others_are_seconds(documents):
    assert dates(documents, ["2024013110"]) == [date(2024, 1, 31)]
    assert dates(documents, ["2024013110", "2024013190"]) == [date(2034, 2, 20)] * 2


def test_any_number_of_days_comes_to_few_counts_or_is_refused_on_reading(documents):
    def days(step):
        query = f"'a' text, date_add(DATE '2000-01-01', int(id) * {step}) t FROM range(1500)"
        return documents(query, time="t").days.of_value

    assert len(set(days(1).values())) < 250
    with pytest.raises(UserError, match="--time t has dates in hundreds of years"):
        days(365)


def test_an_update_keeps_every_column_as_its_folder_does_though_tonight_s_id_is_unique(spark):
    source = FrameSource(spark.sql(f"SELECT 1 ticket_id, {PROSE} text, 'a' team"))
    assert document_frame(source, InputSettings()).carried == ["id"]
    assert document_frame(source, InputSettings(), keep_all=True).carried == ["ticket_id", "text", "team"]
