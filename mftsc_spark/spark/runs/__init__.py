"""The output folder: runs are published whole or not at all, by one writer at a time. See docs/runs.md."""

from mftsc_spark.spark.runs.pending_run import PendingRun, begin_run
from mftsc_spark.spark.runs.renames import read_names, write_name
from mftsc_spark.spark.runs.stored_run import StoredRun, open_run, read_model_files

__all__ = ["PendingRun", "StoredRun", "begin_run", "open_run", "read_model_files", "read_names", "write_name"]
