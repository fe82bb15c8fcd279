"""The output folder: runs are published whole or not at all, by one writer at a time. See docs/runs.md."""

from mftsc_spark.spark.storage.names import read_names, write_name
from mftsc_spark.spark.storage.reading import StoredRun, open_run, read_model_files
from mftsc_spark.spark.storage.writing import PendingRun, begin_run

__all__ = ["PendingRun", "StoredRun", "begin_run", "open_run", "read_model_files", "read_names", "write_name"]
