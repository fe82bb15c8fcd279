"""`mftsc rename`: a person's name for a cluster."""

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.runs.history import read_latest
from mftsc_spark.spark.runs.renames import read_names, write_name
from mftsc_spark.spark.runs.stored_run import open_run
from mftsc_spark.spark.session import SparkSession
from mftsc_spark.topics.name import MOST_LETTERS


def rename(spark: SparkSession, out: str, cluster_id: int, name: str) -> None:
    name = " ".join(name.split())
    if not 0 < len(name) <= MOST_LETTERS:
        raise UserError(f"A name has from 1 to {MOST_LETTERS} characters.")
    run = open_run(spark, out)
    lineage, names = run.lineage(), {topic.cluster_id: topic.name for topic in run.topics()}
    if cluster_id not in names:
        raise UserError(
            f"The latest run has no cluster {cluster_id}. Its ids are in {run.path / 'clusters.json'}."
        )
    for other, taken in (names | current_names(spark, out)).items():
        if other != cluster_id and other in names and taken.casefold() == name.casefold():
            raise UserError(f"Cluster {other} already has that name. Choose another.")
    write_name(Hadoop(spark).path(out), lineage.id, cluster_id, name)


def current_names(spark: SparkSession, given: str) -> dict[int, str]:
    """The names given in an output folder; a run or a saved model has only those it was made with."""
    path = Hadoop(spark).path(given)
    return read_names(path, open_run(spark, given).lineage().id) if read_latest(path) else {}
