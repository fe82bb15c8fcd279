"""spark-submit to two workers that have separate disks, and on the oldest Java."""

from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest

pytestmark = [pytest.mark.lake, pytest.mark.slow]

ON_ITS_OWN_DISK = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs tmpfs disk && exec "$@"', "sh"]
DRAWS_A_SAMPLE = """
from pyspark.sql import SparkSession
from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.sample_scan import draw_sample
frame = SparkSession.builder.getOrCreate().range(300_000).selectExpr("string(id)", "false")
assert len(draw_sample(frame.toDF(TEXT, UNREADABLE), 3000, 10**6, 100).rows) == 3000
"""
ASKS_NO_EXECUTOR = """
from mftsc_spark.cli import main
from mftsc_spark.spark.runs import pending_run
pending_run.require_shared = lambda *_: None
main()
"""


def test_two_workers_with_separate_disks(machine, hdfs, tickets):
    """The first is on the driver's machine, so some rows would arrive."""
    (disk := machine.folder / "disk").mkdir()
    (source := machine.folder / "tickets").mkdir()
    for start in range(0, 900, 150):
        pq.write_table(pa.Table.from_pylist(tickets[start : start + 150]), source / f"{start}.parquet")
    url = machine.start_cluster([], ON_ITS_OWN_DISK)
    job, given = machine.project / "jobs/cluster_job.py", [source, "-k", "5", "--out"]

    said = machine.submit(url, job, *given, disk / "out").finish(2)
    assert "The executors do not share" in said and "sample:" not in said

    (machine.folder / "late.py").write_text(ASKS_NO_EXECUTOR)
    assert "900 rows were read, but" in machine.submit(
        url, "late.py", "cluster", *given, disk / "out"
    ).finish(1)
    assert not any(path.is_file() for path in disk.rglob("*"))

    machine.submit(url, *hdfs.flags, job, *given, out := hdfs.folder()).finish()
    assert sorted(row.id for row in hdfs.assignments(out).collect()) == [row["id"] for row in tickets]


@pytest.mark.skipif(pyspark.__version__ >= "4", reason="Spark 4 needs Java 17")
def test_java_8_and_a_time_in_1753(machine, lake, tickets):
    rows, long_ago = pa.Table.from_pylist(tickets), [datetime(1753, 1, 1)] * len(tickets)
    for zone in (None, "UTC"):
        rows = rows.append_column(f"closed_{zone}", pa.array(long_ago, pa.timestamp("us", zone)))
    pq.write_table(rows, machine.folder / "in.parquet")
    job = [
        machine.project / "jobs/cluster_job.py",
        "in.parquet",
        "--keep",
        "closed_None",
        "--keep",
        "closed_UTC",
    ]
    machine.submit("local[2]", *job, "--out", "out", JAVA_HOME=str(lake / "java8")).finish()
    written = pq.read_table(*machine.folder.glob("out/runs/*/assignments"))
    for name in ("closed_None", "closed_UTC"):
        assert [time.replace(tzinfo=None) for time in written[name].to_pylist()] == long_ago


def test_a_sample_sends_the_driver_only_its_own_rows(machine):
    (machine.folder / "job.py").write_text(DRAWS_A_SAMPLE)
    many = [
        "spark.sql.adaptive.enabled=false",
        "spark.sql.shuffle.partitions=100",
        "spark.driver.maxResultSize=2m",
    ]
    machine.submit("local[2]", *(part for each in many for part in ("--conf", each)), "job.py").finish()
