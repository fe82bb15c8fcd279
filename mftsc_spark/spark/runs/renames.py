"""The names that people gave to clusters: beside the runs, because a published run never changes.

Cluster ids start again with each --fresh run, so a name belongs to a lineage: runs that continue each other.
"""

from pydantic import TypeAdapter, ValidationError
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import Folder
from mftsc_spark.spark.runs.history import read_latest
from mftsc_spark.spark.runs.lock import locked

NAMES = "names.json"
_BY_LINEAGE = TypeAdapter(dict[str, dict[int, str]])


def read_names(spark: SparkSession, out: str, lineage: str) -> dict[int, str]:
    return _read(Folder(spark, out)).get(lineage, {})


def write_name(spark: SparkSession, out: str, lineage: str, cluster_id: int, name: str) -> None:
    folder = Folder(spark, out)
    if read_latest(folder) is None:
        raise UserError(f"{out} is not an output folder. Give the --out folder of a finished run.")
    with locked(folder) as lock:
        names = _read(folder)
        names.setdefault(lineage, {})[cluster_id] = name
        lock.replace(NAMES, _BY_LINEAGE.dump_json(names, indent=2) + b"\n")


def _read(folder: Folder) -> dict[str, dict[int, str]]:
    try:
        return _BY_LINEAGE.validate_json(folder.read_if_present(NAMES) or b"{}")
    except ValidationError:
        raise UserError(
            f"{folder.uri(NAMES)} was not written by `mftsc rename`. Move it away, or use another folder."
        ) from None
