"""Reading runs. It takes no lock."""

import json
from dataclasses import dataclass

from pydantic import TypeAdapter
from pyspark.sql import DataFrame, SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.folder import RESTORE
from mftsc_spark.report.record import Lineage, RunRecord
from mftsc_spark.spark.globs import without_globbing
from mftsc_spark.spark.hadoop import Hadoop, HadoopPath
from mftsc_spark.spark.runs.manifest import Manifest, read_manifest, read_recorded
from mftsc_spark.spark.runs.snapshots import StoredHistory
from mftsc_spark.topics.topic import Topic


@dataclass
class StoredRun:
    run_id: str
    command: str
    path: HadoopPath
    is_trimmed: bool = False  # it has only assignments/, counts/ and run.json
    known_lineage: Lineage | None = None  # the history's copy

    @classmethod
    def of(cls, out: HadoopPath, run: Manifest) -> "StoredRun":
        return cls(run.run_id, run.command, out / run.path, run.trimmed, run.lineage)

    def record(self) -> RunRecord:
        return self._parsed("run.json", RunRecord)

    def topics(self) -> list[Topic]:
        return self._parsed("clusters.json", list[Topic])

    def frame(self, name: str) -> DataFrame:
        """A Parquet part of the run, such as its assignments."""
        return _read_parquet([self.path / name])

    def _parsed[T](self, name: str, kind: type[T]) -> T:
        data = (self.path / name).read_if_present() or b""
        try:  # pydantic's parser refuses a deep tree
            return TypeAdapter(kind).validate_python(json.loads(data))
        except ValueError:
            raise UserError(f"{self.path / name} is damaged or missing. {RESTORE}") from None


def open_run(spark: SparkSession, given: str) -> StoredRun:
    """The latest run of an output folder, or the run whose folder this is."""
    path = Hadoop(spark).path(given)
    if runs := StoredHistory.of(path).history.runs:
        return StoredRun.of(path, runs[-1])
    manifest = read_manifest(path)
    run = manifest or read_recorded(path)
    if not run or (manifest and not manifest.published):
        raise UserError(f"{given} holds no published run. Give the --out folder of a finished run.")
    return StoredRun(run.run_id, run.command, path)


def read_assignments(spark: SparkSession, given: str) -> DataFrame:
    """All that an output folder lists, or those of the run whose folder this is."""
    path = Hadoop(spark).path(given)
    homes = [path / run.path for run in StoredHistory.of(path).history.listed] or [path]
    return _read_parquet([home / "assignments" for home in homes])


def _read_parquet(folders: list[HadoopPath]) -> DataFrame:
    if missing := next((folder for folder in folders if not folder.exists()), None):
        raise UserError(f"{missing} is missing. {RESTORE}")
    reader = folders[0].hadoop.spark.read.option("mergeSchema", len(folders) > 1)
    return reader.parquet(*(without_globbing(str(folder)) for folder in folders))
