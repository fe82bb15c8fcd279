"""A command's Spark session, with its progress shown and its failures explained."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from mftsc_spark.errors import UserError
from mftsc_spark.settings.command_settings import SparkSettings

if TYPE_CHECKING:
    from mftsc_spark.spark.session import SparkSession


@contextmanager
def running(
    settings: SparkSettings, flags: Mapping[str, Any], inputs: Sequence[str] = ()
) -> Iterator["SparkSession"]:
    if not find_spec("py4j"):
        raise UserError("The commands need the whole of pyspark, and not pyspark-client. Install pyspark.")
    from mftsc_spark.cli.console import progress_shown
    from mftsc_spark.spark.inputs.failures import explain_failure
    from mftsc_spark.spark.session import session

    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    with (
        progress_shown(),
        session(settings, SparkSettings(master=flags["master"], conf=flags["conf"]), inputs) as spark,
    ):
        try:
            yield spark
        except Exception as error:
            if explained := explain_failure(error):
                raise explained from error
            raise
