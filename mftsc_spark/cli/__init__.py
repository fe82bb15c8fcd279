"""The command line. It imports nothing heavy until the arguments have been checked."""

from mftsc_spark.cli.app import main

__all__ = ["main"]
