"""The names that people gave to clusters: beside the runs, because a published run never changes.

Cluster ids start again with each --fresh run, so a name belongs to a lineage: runs that continue each other.
"""

from pydantic import TypeAdapter, ValidationError

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs.history import read_latest
from mftsc_spark.spark.runs.lock import locked

NAMES = "names.json"
_BY_LINEAGE = TypeAdapter(dict[str, dict[int, str]])


def read_names(out: HadoopPath, lineage: str) -> dict[int, str]:
    return _read(out).get(lineage, {})


def write_name(out: HadoopPath, lineage: str, cluster_id: int, name: str) -> None:
    if read_latest(out) is None:
        raise UserError(f"{out} is not an output folder. Give the --out folder of a finished run.")
    with locked(out.for_writing()) as lock:
        names = _read(out)
        names.setdefault(lineage, {})[cluster_id] = name
        lock.replace(NAMES, _BY_LINEAGE.dump_json(names, indent=2) + b"\n")


def _read(out: HadoopPath) -> dict[str, dict[int, str]]:
    try:
        return _BY_LINEAGE.validate_json((out / NAMES).read_if_present() or b"{}")
    except ValidationError:
        raise UserError(
            f"{out / NAMES} was not written by `mftsc rename`. Move it away, or use another folder."
        ) from None
