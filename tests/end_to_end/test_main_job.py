"""The main job, for CI to run on each supported version of Spark."""

import pyspark
import pytest

pytestmark = pytest.mark.processes


def test_the_job_finds_the_topics_under_spark_submit(first_night, latest):
    run = latest(first_night)
    assert run.record["versions"]["spark"] == pyspark.__version__
    assert len(set(run.cluster_of.values()) - {None}) == 5
    assert run.record["evaluation"]["nmi"] > 0.5


def test_ansi_mode_and_the_file_system_change_nothing(spark, machine, first_night, latest, tmp_path):
    from mftsc_spark.commands.cluster import cluster
    from mftsc_spark.settings.command_settings import ClusterSettings

    expected = latest(first_night)
    session = spark.newSession()
    session.conf.set("spark.sql.ansi.enabled", "false")
    session.conf.set("fs.viewfs.mounttable.nightly.link./data", tmp_path.as_uri())
    settings = expected.record["settings"] | {"out": "viewfs://nightly/data/out"}
    cluster(session, [str(machine.tickets)], ClusterSettings(**settings))
    run = latest(tmp_path / "out")
    assert run.cluster_of == expected.cluster_of
    assert (run.folder / "clusters.json").read_text() == (expected.folder / "clusters.json").read_text()
