"""Reading runs. It takes no lock."""

from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import Folder, without_globbing
from mftsc_spark.spark.runs.history import MANIFEST, Manifest, read_latest, read_manifest


@dataclass
class StoredRun:
    run_id: str
    command: str
    _folder: Folder
    _prefix: str

    @classmethod
    def of(cls, folder: Folder, manifest: Manifest) -> "StoredRun":
        return cls(manifest.run_id, manifest.command, folder, f"{manifest.path}/")

    def uri(self, name: str = "") -> str:
        return self._folder.uri(self._prefix + name)

    def read(self, name: str) -> bytes:
        return self._folder.read(self._prefix + name)

    def read_folder(self, name: str) -> dict[str, bytes]:
        return _read_folder(self._folder, self._prefix + name)

    def frame(self, name: str) -> DataFrame:
        """A Parquet part of the run, such as its assignments."""
        return self._folder.spark.read.parquet(without_globbing(self.uri(name)))


def open_run(spark: SparkSession, path: str) -> StoredRun:
    """The latest run of an output folder, or the run whose folder this is."""
    run = _find_run(Folder(spark, path))
    if run is None:
        raise UserError(f"{path} holds no published run. Give the --out folder of a finished run.")
    return run


def read_model_files(spark: SparkSession, path: str) -> dict[str, bytes]:
    """The model of an output folder or of a run, or a saved model."""
    folder = Folder(spark, path)
    run = _find_run(folder)
    if run and run.command != "cluster":
        raise UserError(f"{path} holds a run of `mftsc {run.command}`, with no model. Give a `cluster` run.")
    if run:
        return run.read_folder("model")
    if not folder.exists("metadata"):
        raise UserError(f"{path} holds no model. Give an output folder, one of its runs or a saved model.")
    return {
        f"{part}/{name}": data
        for part in ("metadata", "data")
        for name, data in _read_folder(folder, part).items()
    }


def _find_run(folder: Folder) -> StoredRun | None:
    if latest := read_latest(folder):
        manifest = read_manifest(folder, f"runs/{latest}/{MANIFEST}")
        return StoredRun.of(folder, manifest) if manifest else None
    manifest = read_manifest(folder, MANIFEST)
    return (
        StoredRun(manifest.run_id, manifest.command, folder, "") if manifest and manifest.published else None
    )


def _read_folder(folder: Folder, name: str) -> dict[str, bytes]:
    """Without what Spark hides: checksums and _SUCCESS."""
    visible = (file for file in folder.walk(name) if not any(part[0] in "._" for part in file.split("/")))
    return {file: folder.read(f"{name}/{file}") for file in visible}
