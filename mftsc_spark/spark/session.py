"""The command line's Spark session."""

import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.settings.command_settings import SparkSettings
from mftsc_spark.spark.local import is_local, local_session_settings, local_settings, with_retries

log = logging.getLogger(__name__)

_TABLE_NAME = re.compile(r"(?i)(?!.*\.(csv|tsv|jsonl?|txt|parquet|orc|xlsx|gz|dat)$)[\w`-]+(\.[\w`-]+){0,2}")
_READ_AT_LAUNCH = re.compile(r"spark\.driver\.(memory|extra\w+)")
_DEFAULTS = {
    "spark.master": "local[*]",
    "spark.task.maxFailures": "4",
    "spark.driver.maxResultSize": "0",  # the driver adds up each task's counts of words, and keeps none
} | {  # as in Spark 4; 3.5 refuses a time before 1900
    f"spark.sql.parquet.{kind}RebaseModeIn{way}": "CORRECTED"
    for kind in ("int96", "datetime")
    for way in ("Read", "Write")
}
NO_JAVA = "Spark needs Java 17 or later: apt install openjdk-17-jre-headless, or brew install openjdk@17"


@contextmanager
def session(settings: SparkSettings, flags: SparkSettings, inputs: Sequence[str]) -> Iterator[SparkSession]:
    """The job's own `flags` win, then what spark-submit was given, then the rest of `settings`."""
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    conf = settings.spark_conf() | flags.spark_conf()
    conf = _left_by_spark_submit(conf, flags) if is_submitted else own_settings(conf, inputs)
    if needs_catalog(settings, inputs):
        conf.setdefault("spark.sql.catalogImplementation", "hive")
    conf["spark.master"] = with_retries(conf["spark.master"], conf["spark.task.maxFailures"])
    builder = SparkSession.builder.appName("mftsc").config(map=dict(conf))
    spark = builder.getOrCreate() if is_submitted else _launch(builder)
    spark.sparkContext.setLogLevel("ERROR" if is_submitted else "OFF")
    try:
        yield spark
    finally:
        if is_submitted or not is_local(spark.sparkContext.master):
            spark.stop()  # a local JVM goes with this process, and sooner


def needs_catalog(settings: SparkSettings, inputs: Sequence[str]) -> bool:
    """Without Hive's metastore, which is slow to start, tables would last only as long as the run."""
    may_be_table = any(_TABLE_NAME.fullmatch(name) and not Path(name).exists() for name in inputs)
    return may_be_table or bool(getattr(settings, "table", None))


def own_settings(given: dict[str, str], inputs: Sequence[str]) -> dict[str, str]:
    """Those given, over ours for a JVM that we launch. With no master, that is on all local cores."""
    conf = _DEFAULTS | {"spark.ui.showConsoleProgress": "false"}
    if (conf | given)["spark.master"].startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        conf |= local_settings(inputs)
    quiet = f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}"
    options = f"{quiet} {conf.get('spark.driver.extraJavaOptions', '')}"
    return conf | {"spark.driver.extraJavaOptions": options} | given


def _left_by_spark_submit(conf: dict[str, str], flags: SparkSettings) -> dict[str, str]:
    """It hands its settings to the JVM as system properties, and that JVM is already running."""
    with closing(launch_gateway()) as gateway:
        master = flags.spark_conf().get("spark.master") or gateway.jvm.System.getProperty("spark.master")
        defaults = _DEFAULTS | (local_session_settings() if is_local(master) else {})
        left = {key: gateway.jvm.System.getProperty(key, value) for key, value in defaults.items()}
        for key, value in conf.items():
            submitted = gateway.jvm.System.getProperty(key)
            if _READ_AT_LAUNCH.fullmatch(key) and submitted != value:
                log.warning("%s comes too late here, and is not used. Give it to spark-submit.", key)
            elif submitted in (None, value) or key in flags.spark_conf():
                left[key] = value
            else:
                log.warning("%s stays as spark-submit set it, and not as in the settings file", key)
    return left


def _launch(builder: SparkSession.Builder) -> SparkSession:
    """The JVM inherits a scratch file as its standard error, which is shown only if it fails to start."""
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(Path(home, "bin", "java") if home else "java"):
        raise UserError(f"{NO_JAVA}{', and correct JAVA_HOME' if home else ''}.")
    ours = os.dup(2)
    with tempfile.TemporaryFile() as noise:
        os.dup2(noise.fileno(), 2)
        try:
            return builder.getOrCreate()
        except Exception as error:
            noise.seek(0)
            said = noise.read().decode(errors="replace")
            if "UnsupportedClassVersionError" in said:
                raise UserError(f"{NO_JAVA}; the one found is older.") from error
            lines = [
                line for line in f"{error}\n{said}".splitlines() if "Exception" in line or "Error" in line
            ]
            cause = (lines or said.splitlines()[-1:] or [str(error)])[0].strip(": ")
            raise UserError(f"Spark did not start: {cause}. Check --master and --conf.") from error
        finally:
            os.dup2(ours, 2)
            os.close(ours)
