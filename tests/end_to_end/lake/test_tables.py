"""Real Delta and Iceberg tables with deleted rows, and a real metastore."""

import shutil
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest

from mftsc_spark import UserError
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.model_format import parquet_bytes
from mftsc_spark.settings.command_settings import ClusterSettings, OutputSettings
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.opening import read_documents
from mftsc_spark.spark.runs.pending_run import begin_run

pytestmark = pytest.mark.lake
with_iceberg = pytest.mark.skipif(pyspark.__version__ >= "4", reason="Iceberg's jar is for Spark 3.5")


@pytest.fixture(scope="module")
def tables(lake, servers):
    maker = Path(__file__).with_name("make_tables.py")
    servers.start(lake / "tools/bin/python", maker, servers.tickets, servers.folder).finish()
    for name in ("delta", "iceberg"):
        assert (
            sum(pq.read_metadata(file).num_rows for file in servers.folder.glob(f"{name}/*/*.parquet")) > 900
        )
    return servers.folder


def count(spark, path, **settings):
    return read_documents(spark, [str(path)], InputSettings(**settings)).frame.count()


@pytest.mark.parametrize("given", ["delta", "delta/kind=*", "iceberg/data", "iceberg/*/*.parquet"])
def test_without_its_reader_or_in_part_a_table_is_refused_with_the_settings(spark, tables, given):
    with pytest.raises(UserError, match=f"--conf spark.jars.packages=\\S+{given.partition('/')[0]}-spark"):
        count(spark, tables / given)


@with_iceberg
def test_iceberg_s_runtime_gives_the_live_rows(spark, tables, tickets, tmp_path):
    cluster(spark, [str(tables / "iceberg")], ClusterSettings(out=str(tmp_path), run_id="1", k=5))
    written = pq.read_table(tmp_path / "runs/1/assignments")["id"].to_pylist()
    assert sorted(written) == [row["id"] for row in tickets[:450]]
    assert count(spark, tables / "iceberg", where="id <= 'T-0010'", format="iceberg") == 10
    assert count(spark, *tables.glob("iceberg/metadata/00001-*.json")) == 900


@with_iceberg
def test_iceberg_versions_that_only_the_catalog_tells_apart_are_refused(spark, tables, tmp_path):
    metadata = shutil.copytree(tables / "iceberg/metadata", tmp_path / "metadata")
    newest = max(metadata.glob("*.metadata.json"))
    shutil.copy(newest, metadata / f"{newest.name[:6]}{'0' * 36}.metadata.json")
    with pytest.raises(UserError, match="Only its catalog knows"):
        count(spark, tmp_path)


@pytest.mark.slow
def test_a_table_is_stored_in_the_form_that_every_engine_reads(spark, tmp_path, caplog):
    row = {"at": datetime(2024, 5, 1, 12), "all": [{"at": datetime(2024, 5, 1)}], "odd": {"a b": 1}, "a,b": 1}
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    for run_id, command in (("1", "cluster"), ("2", "cluster"), ("3", "update")):
        with begin_run(
            spark, OutputSettings(out=str(tmp_path), run_id=run_id, table="topics"), command
        ) as run:
            table = pa.Table.from_pylist([row | {"run_id": run_id}])
            (run.path / "assignments/part-0.parquet").write(parquet_bytes(table))
            run.publish()
        part = "PARTITION (run_id = '3')" * (command == "update")
        stored = [tuple(each[:2]) for each in spark.sql(f"DESCRIBE FORMATTED topics {part}").collect()]
        assert {value.rpartition(".")[2] for key, value in stored if key == "Serde Library"} == {
            "ParquetHiveSerDe"
        }
        assert ("Location", f"file:{tmp_path}/runs/{run_id}/assignments") in stored
    found = spark.sql("SELECT string(at), string(all[0].at), run_id FROM topics ORDER BY run_id").collect()
    assert found == [("2024-05-01 12:00:00", "2024-05-01 00:00:00", run_id) for run_id in "23"]
    assert "column 'odd'" in caplog.text and "column 'a,b'" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["support.tickets"], ["unread.csv", "--table", "topics"]])
def test_a_dead_metastore_is_an_outage(machine, arguments):
    dead = ("--conf", f"spark.hadoop.hive.metastore.uris=thrift://127.0.0.1:{machine.free_port()}")
    said = machine.python("-m", "mftsc_spark", "cluster", *arguments, "--out", "out", *dead).finish(1)
    assert "has an outage" in said and "Traceback" not in said
