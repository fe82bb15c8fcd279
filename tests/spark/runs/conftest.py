import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mftsc_spark.model_format import parquet_bytes
from mftsc_spark.settings.command_settings import OutputSettings
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.runs.pending_run import begin_run


class Output:
    """An output folder, written through the product and read as a user's script would."""

    def __init__(self, spark, path):
        self.spark, self.path = spark, path

    def begin(self, run_id=None, command="cluster", **settings):
        settings = OutputSettings(**{"out": str(self.path), "run_id": run_id, **settings})
        return begin_run(self.spark, settings, command)

    def publish(self, run_id=None, content="x", **settings):
        with self.begin(run_id, **settings) as run:
            (run.path / "run.json").write(content.encode())
            (run.path / "model/data/part").write(content.encode())
            run.publish()
        return run

    def add(self, run_id, columns, command="update", files=(), **settings):
        """A run of one row."""
        table = pa.Table.from_pylist([{"run_id": run_id, **columns}])
        with self.begin(run_id, command, **settings) as run:
            (run.path / "assignments/part-0.parquet").write(parquet_bytes(table))
            for name in files:
                (run.path / name).write(b"x")
            run.publish()
        return run

    @property
    def rows(self):
        """Column `a` of the listed assignments."""
        listed = json.loads((self.path / "latest.json").read_text())["assignments"]
        return [value for path in listed for value in pq.read_table(self.path / path)["a"].to_pylist()]

    def at(self, path):
        return Output(self.spark, path)

    @property
    def folder(self):
        return Hadoop(self.spark).path(str(self.path))

    @property
    def latest(self):
        return json.loads((self.path / "latest.json").read_text())["run"]

    @property
    def runs(self):
        return sorted(path.name for path in (self.path / "runs").iterdir())

    def content(self, run):
        """What `publish` wrote, which must be the same in each file."""
        folder = self.path / "runs" / run
        (content,) = {(folder / name).read_text() for name in ("run.json", "model/data/part")}
        return content

    def fall_silent(self):
        for path in self.path.glob("_lock-*/*"):
            os.utime(path, (0, 0))

    def files(self):
        return {str(path): path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


@pytest.fixture
def out(spark, tmp_path):
    return Output(spark, tmp_path / "out")
