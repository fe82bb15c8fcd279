import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality

from mftsc_spark import UserError, mine_term_sets
from mftsc_spark.commands.mine import mine
from mftsc_spark.settings.command_settings import MineSettings

SETS = "terms array<string>, support long"


def test_text_gives_the_commonest_written_forms_and_leaves_caches_as_found(spark):
    texts = ["The batteries are draining", "Batteries draining overnight", "my battery drains", None, "the"]
    frame = spark.createDataFrame([(text,) for text in texts], "`a.b` string").cache()
    frame.count()
    cached = set(spark.sparkContext._jsc.getPersistentRDDs())
    found = mine_term_sets(frame, "a.b", min_support=0.6)
    assert_df_equality(found, spark.createDataFrame([(["batteries", "draining"], 3)], SETS))
    assert set(spark.sparkContext._jsc.getPersistentRDDs()) == cached
    frame.unpersist()


def test_an_array_column_gives_its_items(spark):
    frame = spark.createDataFrame([([1, 2, 2],), ([2, None, 1, 3],), (None,)], "basket array<int>")
    assert_df_equality(
        mine_term_sets(frame, "basket", min_support=2), spark.createDataFrame([(["1", "2"], 2)], SETS)
    )


@pytest.mark.parametrize(
    ("column", "settings", "message"),
    [
        ("txt", {"min_support": 2}, "txt"),
        ("text", {"min_support": 7.0}, "a share, at most 1.0"),
        ("text", {"min_support": 0}, "greater than 0"),
        ("text", {"min_support": 2, "minor": "direct"}, "Did you mean 'miner'"),
        ("text", {"min_support": 2, "language": "en"}, "no rows"),
    ],
)
def test_bad_input_names_its_cause(spark, column, settings, message):
    with pytest.raises(UserError, match=message):
        mine_term_sets(spark.sql("SELECT 'a' AS text WHERE false"), column, **settings)


def test_a_connect_frame_is_refused_before_it_is_touched():
    frame = type("DataFrame", (), {"__module__": "pyspark.sql.connect.dataframe"})()
    with pytest.raises(UserError, match="Spark Connect"):
        mine_term_sets(frame, "text", min_support=2)


def test_the_command_publishes_baskets_and_accounts_for_every_row(spark, tmp_path):
    (tmp_path / "baskets.txt").write_text("A b c e\nA b c\nc d\nc d e\n" + "c d " * 20 + "\n")
    settings = MineSettings(out=str(tmp_path / "out"), baskets=True, min_support=2, max_document_bytes=50)
    outcome = mine(spark, [str(tmp_path / "baskets.txt")], settings)
    run = Path(tmp_path, "out", "runs", outcome.record.run_id)
    assert pq.read_table(run / "term_sets").to_pydict() == {
        "terms": [["A", "b", "c"], ["c", "d"], ["c", "e"]],
        "support": [2, 2, 2],
    }
    record = json.loads((run / "run.json").read_text())
    assert record["counts_by_status"] == {"mined": 4, "empty": 0, "too_large": 1, "unreadable": 0}
