import csv

import pytest

from mftsc_spark.report.export import csv_header, csv_line
from mftsc_spark.report.ranking import ranked
from mftsc_spark.topics.topic import Topic


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ('打印机, "e-mail"', '打印机, "e-mail"'),
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t\r=1", "' =1"),
        ("\x00=1", "'=1"),
        ("＝1", "'＝1"),
        ("a;=1", "a;'=1"),
    ],
)
def test_no_cell_is_a_formula(make_results, text, cell):
    (cluster,), _ = make_results(1)
    cluster |= {"name": text, "terms": [text]}
    cluster["subtopics"][0]["name"] = text
    (row,) = csv.DictReader([csv_header([]), csv_line(*ranked([Topic(**cluster)], None), [])])
    assert row["name"] == row["terms"] == row["subtopics"].split(" | ")[0] == cell
    assert row["size"] == str(cluster["size"])
