import pytest

from mftsc_spark.errors import UserError


@pytest.fixture(autouse=True)
def database(spark):
    spark.sql("CREATE DATABASE lake")
    yield
    spark.sql("DROP DATABASE lake CASCADE")


def publish(out, run_id, *columns, **settings):
    with out.begin(run_id, table="lake.topics", **settings) as run:
        out.spark.range(0, 1, 1, 1).selectExpr(*columns).write.parquet(str(run.path / "assignments"))
        run.publish()
    return [row.asDict() for row in out.spark.table("lake.topics").collect()]


def test_the_table_follows_the_latest_run_and_its_schema(out, tmp_path):
    out = out.at(tmp_path / "it's $HOME 100%")
    assert publish(out, "2", "1 AS a") == [{"a": 1}]
    assert publish(out, "3", "2 AS a") == [{"a": 2}]
    assert publish(out, "1", "3 AS a") == [{"a": 2}]
    assert publish(out, "3", "'x' AS a", "4 AS b") == [{"a": "x", "b": 4}]
    assert list(out.path.glob("runs/2/assignments/*.parquet"))

    with pytest.raises(UserError, match="was not made for"):
        publish(out.at(tmp_path / "other"), "1", "1 AS a")


def test_the_table_covers_every_listed_run(out):
    def add(run_id, columns, command="update"):
        out.add(run_id, columns, command, table="lake.topics")

    def rows():
        return sorted(map(tuple, out.spark.table("lake.topics").collect()))

    add("01", {"a": 1}, "cluster")
    add("03", {"a": 3})
    add("02", {"a": 2, "b `c": [{"d": 5}]})
    add("03", {"a": 4})
    assert rows() == [(1, None, "01"), (2, [(5,)], "02"), (4, None, "03")]
    add("04", {"a": 5, "b `c": [{"d": 6}]}, "cluster")
    assert rows() == [(5, [(6,)], "04")]
    assert len(list(out.path.glob("runs/*/assignments/*.parquet"))) == 4


def test_a_folder_that_reads_as_a_pattern_is_refused_before_any_work(out, tmp_path):
    with pytest.raises(UserError, match="as a pattern"), out.at(tmp_path / "o[1]").begin(table="lake.topics"):
        pytest.fail("the run began")


def test_a_table_that_is_not_ours_is_refused_before_any_work(spark, out):
    spark.sql("CREATE TABLE lake.theirs (a INT) USING parquet")
    spark.sql("CREATE VIEW lake.a_view AS SELECT 1 AS a")
    spark.range(1).createOrReplaceTempView("passing")
    for table in ("lake.theirs", "lake.a_view", "passing", "missing.topics", "no.such.catalog"):
        with pytest.raises(UserError, match=f"--table {table}"), out.begin(table=table):
            pytest.fail("the run began")
    spark.catalog.dropTempView("passing")
