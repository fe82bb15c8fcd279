from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mftsc_spark import TermSetClusteringModel, TopicModel
from mftsc_spark.commands.assign import assign
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.edit import edit
from mftsc_spark.commands.update import update
from mftsc_spark.report.terminal import print_run
from mftsc_spark.settings.command_settings import AssignSettings, ClusterSettings, UpdateSettings
from mftsc_spark.spark import other_columns
from mftsc_spark.spark.inputs.source import configured
from mftsc_spark.spark.runs.local_path import LocalPath

ASKED = {"measure": ("rating", "Hours"), "by": ("product", "city")}


@pytest.fixture(scope="module")
def rows(synthetic):
    """Subject a is rated badly, and b is mostly about one product."""
    texts, subjects = synthetic.corpus(dict.fromkeys("abcd", 150))
    rng, subjects = np.random.default_rng(0), np.array(subjects)
    products = rng.choice(["web", "app", "desk", None], 600)
    return pd.DataFrame(
        {
            "id": range(600),
            "text": [*texts[:-1], ""],
            "subject": subjects,
            "rating": np.where(
                rng.random(600) < 0.1, np.nan, rng.integers(3, 6, 600) - 2 * (subjects == "a")
            ),
            "hours": rng.lognormal(size=600),
            "product": np.where((subjects == "b") & (rng.random(600) < 0.6), "app", products),
            "city": rng.integers(9, size=600),
        }
    )


def written(rows, folder, files=1):
    folder.mkdir()
    for file in range(files):
        rows[file::files].to_parquet(folder / f"{file}.parquet", index=False)
    return [str(folder)]


def assert_as_pandas(rows, measures, segments):
    """`rows` has each one's topic."""
    rows = rows.dropna(subset="cluster_id")
    for column in ("rating", "hours"):
        groups = rows.groupby("cluster_id")[column]
        found = measures[measures.column == column].set_index("cluster_id").sort_index()
        assert found.rows.tolist() == groups.count().tolist()
        assert found["mean"].tolist() == pytest.approx(groups.mean().tolist())
        assert found.margin.tolist() == pytest.approx((1.97 * groups.sem()).tolist(), rel=0.01)
        without = [rows[column][rows.cluster_id != key].mean() for key in found.index]
        assert found.effect.tolist() == pytest.approx([rows[column].mean() - each for each in without])
    for column in ("product", "city"):
        table = pd.crosstab(rows.cluster_id, rows[column].fillna("-").astype(str))
        found = segments[segments.column == column].fillna("-").pivot(index="cluster_id", columns="value")
        assert found.rows.to_numpy().tolist() == table.to_numpy().tolist()
        assert found.expected.to_numpy() == pytest.approx(
            np.outer(table.sum(axis=1), table.sum()) / len(rows)
        )


def tables(run, *names):
    return [pd.read_parquet(run / name) for name in names]


def test_figures_equal_pandas_by_every_way_in(spark, rows, tmp_path, capsys):
    given = ClusterSettings(out=str(tmp_path / "out"), run_id="1", k=4, **ASKED)
    outcome = cluster(spark, written(rows, tmp_path / "one"), given)
    with configured(spark, {"spark.sql.files.maxPartitionBytes": "1m"}):  # a partition for each file
        again = AssignSettings(out=str(tmp_path / "again"), run_id="1", **ASKED)
        assign(spark, given.out, written(rows, tmp_path / "seven", 7), again)
    for out, parts in (("out", 1), ("again", 7)):
        run = tmp_path / out / "runs/1"
        assert len(list(run.glob("assignments/part-*"))) == parts
        assigned, measures, segments, clusters, hotspots = tables(
            run, "assignments", "measures", "segments", "clusters", "hotspots"
        )
        assert_as_pandas(assigned, measures, segments)
        means = assigned.groupby("cluster_id").rating.mean()
        assert clusters.mean_rating.tolist() == pytest.approx(means[clusters.cluster_id].tolist())

    topic_of = assigned.merge(rows[["id", "subject"]]).groupby("subject").cluster_id.median()
    assert outcome.record.measures[0].drivers[0].cluster_id == topic_of["a"]
    assert not outcome.record.measures[1].drivers
    assert (hotspots.cluster_id[0], hotspots.value[0], set(hotspots.column)) == (
        topic_of["b"],
        "app",
        {"product"},
    )
    print_run(outcome.topics, outcome.record)
    assert "Mean rating is 3." in capsys.readouterr().out

    stage, asked = (
        TermSetClusteringModel.load(given.out).setOutputPrefix("t_"),
        (["rating", "hours"], ASKED["by"]),
    )
    for found in (
        stage.topic_model.breakdown(assigned, *asked),
        stage.breakdown(stage.transform(spark.read.parquet(str(tmp_path / "one"))), *asked),
    ):
        assert_as_pandas(assigned, found.measures.to_pandas(), found.segments.to_pandas())


def test_updates_add_up_under_today_s_topics(spark, rows, tmp_path):
    out = tmp_path / "out"
    cluster(
        spark, written(rows[:400], tmp_path / "1"), ClusterSettings(out=str(out), run_id="1", k=4, **ASKED)
    )
    edit(LocalPath(out), lambda model: model.merge(0, 1).ignore(2))
    update(spark, written(rows[400:], tmp_path / "2"), UpdateSettings(out=str(out), run_id="2"))
    assigned = pd.concat(map(pd.read_parquet, out.glob("runs/*/assignments")), ignore_index=True)
    assigned["cluster_id"] = assigned.cluster_id.map(TopicModel.load(out).id_map())
    assert set(assigned.cluster_id.dropna()) == {0, 3}
    assert_as_pandas(assigned, *tables(out / "runs/2", "measures", "segments"))


def test_a_column_of_very_many_values_keeps_the_largest_and_says_so(spark, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(other_columns, "MOST_COUNTED", 110)
    rows = rows[:400].assign(customer=["big"] * 90 + [None] * 10 + [f"c{number}" for number in range(300)])
    given = ClusterSettings(out=str(tmp_path / "out"), run_id="1", k=4, by=("customer",))
    cluster(spark, written(rows, tmp_path / "in"), given)
    (segments,) = tables(tmp_path / "out/runs/1", "segments")
    kept = segments.fillna("-").groupby("value").rows.sum()
    assert (len(kept), kept["big"], kept["-"]) == (100, 90, 10)
    page = (tmp_path / "out/runs/1/report.html").read_text()
    assert "only the 100 largest are kept. The others have 202 documents" in page


def test_the_readme_s_example_and_the_sql_of_the_docs(spark, tmp_path):
    project = Path(__file__).parents[2]
    given = ClusterSettings(
        out=str(tmp_path), run_id="1", time="opened", measure=("rating",), by=("product",)
    )
    record = cluster(spark, [str(project / "examples/helpdesk.csv")], given).record
    assert ["voucher" in alert.name for alert in record.alerts] == [True]
    assert (str(record.timeline.first_day), str(record.timeline.last_day)) == ("2026-01-05", "2026-07-05")

    session = spark.newSession()
    for name in ("measures", "hotspots", "timeline", "clusters"):
        session.sql(f"CREATE TEMP VIEW {name} USING parquet OPTIONS (path '{tmp_path}/runs/1/{name}')")
    queries = (project / "docs/measures.md").read_text().split("```sql")[1].split(";")[:3]
    which, where, since = (session.sql(query).collect() for query in queries)
    assert len(which) == 3 and "refund" in which[0].name
    assert {row.value for row in where} == {"Basic", "Team", "Enterprise"}
    assert [str(row.period) for row in since if "voucher" in row.name and row.rows] == ["2026-06-29"]
