import pytest

from mftsc_spark.report.terminal import print_run
from mftsc_spark.report.wording import percent, plain


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred\x1b[0m", "red"),
        ("\x1b]0;title\x07name", "name"),
        ("\x9b2Jname\x1b", "name"),
        ("two\r\nlines\x08", "two lines"),
        ("\u202eback", "back"),
        ("打印机 می\u200cخواهم", "打印机 می\u200cخواهم"),
    ],
)
def test_plain(text, shown):
    assert plain(text) == shown


def test_a_share_is_never_rounded_to_none_or_all():
    assert [*map(percent, (0, 0.0001, 0.1234, 0.9999, 1))] == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]


def test_the_closing_table(make_results, typed, capsys):
    clusters, run = make_results(32)
    clusters[0] |= {"name": "\x1b[2J[/bold] :smile:", "terms": ["\x1b]0;title\x07[red]word"]}
    run["evaluation"]["label"] = "\x1b[2J[red]queue"
    print_run(*typed(clusters, run))
    out = capsys.readouterr().out
    assert "\x1b" not in out
    first_row = next(line for line in out.splitlines() if line.split()[:1] == ["0"])
    assert first_row.split()[1:4] == ["[/bold]", ":smile:", f"{clusters[0]['size']:,}"]
    assert "[red]word" in first_row
    assert "Against [red]queue: F-measure 0.710" in out
    assert "2 smaller topics" in out
    assert "30 empty, 7 no_known_terms" in out


@pytest.mark.parametrize("quotes", [True, False])
def test_the_closing_lines_lead_with_alerts(make_results, typed, capsys, quotes):
    clusters, run = make_results()
    run["settings"]["quotes"] = quotes
    run["alerts"][0] |= {
        "name": "\x1b[2J[red]gift",
        "examples": [{"id": 1, "text": "\x1b[2J[/b]my\nvoucher"}],
    }
    run["whole"] = {"runs": 3, "rows": 99_999, "counts_by_status": {"empty": 90}}
    print_run(*typed(clusters, run))
    out = capsys.readouterr().out
    alerts, closing = out.split("This update added ")
    assert "Alert, emerging: [red]gift: 240 rows, where hardly any were expected." in alerts
    assert ('"[/b]my voucher"' in alerts) == quotes and "\x1b" not in out
    assert closing.startswith(f"{run['rows']:,} rows; without a topic: 30 empty")
    assert "In all 3 runs, " in closing and "90 empty" in closing and "1 dormant" in closing
