"""`mftsc rename`: a person's name for a cluster."""

from typing import TYPE_CHECKING

from mftsc_spark.commands.publishing import read_json
from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import Folder
from mftsc_spark.spark.runs import open_run, read_names, write_name

if TYPE_CHECKING:
    from mftsc_spark.spark.session import SparkSession

MOST_LETTERS = 200


def rename(spark: "SparkSession", out: str, cluster_id: int, name: str) -> None:
    name = " ".join(name.split())
    if not 0 < len(name) <= MOST_LETTERS:
        raise UserError(f"A name has from 1 to {MOST_LETTERS} characters.")
    run = open_run(spark, out)
    if run.command != "cluster":
        raise UserError(
            f"{out} holds runs of `mftsc {run.command}`. Give the --out folder of `mftsc cluster`."
        )
    names = {cluster["cluster_id"]: cluster["name"] for cluster in read_json(run, "clusters.json")}
    if cluster_id not in names:
        raise UserError(
            f"The latest run has no cluster {cluster_id}. Its ids are in {run.uri('clusters.json')}."
        )
    for other, taken in (names | current_names(spark, out)).items():
        if other != cluster_id and other in names and taken.casefold() == name.casefold():
            raise UserError(f"Cluster {other} already has that name. Choose another.")
    write_name(spark, out, read_json(run, "run.json")["lineage"]["id"], cluster_id, name)


def current_names(spark: "SparkSession", path: str) -> dict[int, str]:
    """The names given in an output folder; a run or a saved model has only those it was made with."""
    if not Folder(spark, path).exists("latest.json"):
        return {}
    return read_names(spark, path, read_json(open_run(spark, path), "run.json")["lineage"]["id"])
