"""A path with no scheme is each machine's own disk, where Hadoop would commit only the rows that it sees."""

import time
from pathlib import Path

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.local import is_local
from mftsc_spark.spark.runs.lock import Lock

_LINGER_SECONDS = 0.2  # so that one executor does not take every task


def require_shared(out: HadoopPath, lock: Lock) -> None:
    """Every executor must see the driver's lock. One that joins later is caught by the count of the rows."""
    context = out.hadoop.spark.sparkContext
    if is_local(context.master) or not (mark := (out / lock.name).on_local_disk):
        return
    asked = 0
    while asked < (cores := context.defaultParallelism):  # executors register while the first ones answer
        if not all(context.parallelize([mark] * 2 * cores, 2 * cores).map(_sees).collect()):
            raise UserError(
                f"The executors do not share {out.on_local_disk} with the driver, so their rows would be "
                "lost. Give --out a URI such as hdfs:// or s3a://, or a mount that every machine has."
            )
        asked = cores


def _sees(mark: Path) -> bool:
    time.sleep(_LINGER_SECONDS)
    return mark.exists()
