"""spark-submit to two workers that have separate disks, and on the oldest Java."""

from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest

pytestmark = [pytest.mark.lake, pytest.mark.slow]

ON_ITS_OWN_DISK = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs tmpfs disk && exec "$@"', "sh"]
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
def test_java_8_a_time_in_1753_and_a_driver_that_takes_little(machine, lake, synthetic):
    texts, _ = synthetic.corpus(dict.fromkeys("abc", 20_000), length=6)
    rows = pa.table({"text": texts, "closed": [datetime(1753, 1, 1)] * len(texts)})
    rows = rows.append_column("utc", rows["closed"].cast(pa.timestamp("us", "UTC")))
    pq.write_table(rows, machine.folder / "in.parquet")
    many = [
        "spark.sql.adaptive.enabled=false",
        "spark.sql.shuffle.partitions=40",
        "spark.driver.maxResultSize=2m",
    ]
    flags = [part for each in many for part in ("--conf", each)]
    job = [machine.project / "jobs/cluster_job.py", "in.parquet", "-k", "3", "--sample-rows", "1500"]
    machine.submit("local[2]", *flags, *job, "--out", "out", JAVA_HOME=str(lake / "java8")).finish()
    (assignments,) = machine.folder.glob("out/runs/*/assignments")
    written = pq.read_table(assignments)
    assert len(written) == len(texts)
    assert {time.date() for name in ("closed", "utc") for time in written[name].unique().to_pylist()} == {
        datetime(1753, 1, 1).date()
    }
