"""The names that people gave to clusters: beside the runs, because a published run never changes."""

from pydantic import BaseModel, ValidationError
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.spark.storage.folder import Folder
from mftsc_spark.spark.storage.history import read_latest
from mftsc_spark.spark.storage.lock import locked

NAMES = "names.json"


class _Names(BaseModel, extra="forbid"):
    cluster_names: dict[int, str]


def read_names(spark: SparkSession, out: str) -> dict[int, str]:
    return _read(Folder(spark, out))


def write_name(spark: SparkSession, out: str, cluster_id: int, name: str) -> None:
    folder = Folder(spark, out)
    if read_latest(folder) is None:
        raise UserError(f"{out} is not an output folder. Give the --out folder of a finished run.")
    with locked(folder) as lock:
        names = _Names(cluster_names=dict(sorted({**_read(folder), cluster_id: name}.items())))
        lock.replace(NAMES, names.model_dump_json(indent=2).encode() + b"\n")


def _read(folder: Folder) -> dict[int, str]:
    data = folder.read_if_present(NAMES)
    try:
        return {} if data is None else _Names.model_validate_json(data).cluster_names
    except ValidationError:
        raise UserError(
            f"{folder.uri(NAMES)} was not written by `mftsc rename`. Move it away, or use another folder."
        ) from None
