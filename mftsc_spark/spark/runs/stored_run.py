"""Reading runs. It takes no lock."""

import json
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter
from pyspark.sql import DataFrame, SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Lineage, RunRecord
from mftsc_spark.spark.hadoop import Hadoop, HadoopPath, without_globbing
from mftsc_spark.spark.runs.history import Manifest, read_latest, read_manifest
from mftsc_spark.topics.topic import Topic

T = TypeVar("T")


@dataclass
class StoredRun:
    run_id: str
    command: str
    path: HadoopPath

    @classmethod
    def of(cls, out: HadoopPath, manifest: Manifest) -> "StoredRun":
        return cls(manifest.run_id, manifest.command, out / manifest.path)

    def record(self) -> RunRecord:
        return self._parsed("run.json", RunRecord)

    def lineage(self) -> Lineage:
        if lineage := self.record().lineage:
            return lineage
        raise UserError(
            f"{self.path} is a run of `mftsc {self.command}`. Give the --out folder of `mftsc cluster`."
        )

    def topics(self) -> list[Topic]:
        return self._parsed("clusters.json", list[Topic])

    def frame(self, name: str) -> DataFrame:
        """A Parquet part of the run, such as its assignments."""
        return self.path.hadoop.spark.read.parquet(without_globbing(str(self.path / name)))

    def _parsed(self, name: str, kind: type[T]) -> T:
        data = (self.path / name).read()
        try:
            return TypeAdapter(kind).validate_python(
                json.loads(data)
            )  # pydantic's parser refuses a deep tree
        except ValueError:
            raise UserError(
                f"{self.path / name} is damaged. Restore it from a copy, or pass --fresh."
            ) from None


def open_run(spark: SparkSession, given: str) -> StoredRun:
    """The latest run of an output folder, or the run whose folder this is."""
    path = Hadoop(spark).path(given)
    if latest := read_latest(path):
        path = path / "runs" / latest
    manifest = read_manifest(path)
    if manifest is None or not (latest or manifest.published):
        raise UserError(f"{given} holds no published run. Give the --out folder of a finished run.")
    return StoredRun(manifest.run_id, manifest.command, path)
