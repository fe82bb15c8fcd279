"""The command line's Spark session."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.settings.command_settings import SparkSettings
from mftsc_spark.spark.local import local_options

_TABLE_NAME = re.compile(r"(?i)(?!.*\.(csv|tsv|jsonl?|txt|parquet|orc|xlsx|gz|dat)$)[\w`-]+(\.[\w`-]+){0,2}")
MEGABYTE = 1 << 20
NO_JAVA = "Spark needs Java 17 or later: apt install openjdk-17-jre-headless, or brew install openjdk@17"


@contextmanager
def session(settings: SparkSettings, inputs: Sequence[str]) -> Iterator[SparkSession]:
    """Under spark-submit, its settings stand. Otherwise Spark runs on this machine, sized to it."""
    builder = SparkSession.builder.appName("mftsc")
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    conf = {} if is_submitted else own_settings(settings.master or "local[*]", inputs)
    conf |= {"spark.master": settings.master} if settings.master else {}
    conf |= dict(pair.split("=", 1) for pair in settings.conf)
    if needs_catalog(settings, inputs) and "spark.sql.catalogImplementation" not in conf:
        builder = builder.enableHiveSupport()
    builder = builder.config(map=dict(conf))
    spark = builder.getOrCreate() if is_submitted else _launch(builder)
    spark.sparkContext.setLogLevel("ERROR" if is_submitted else "OFF")
    try:
        yield spark
    finally:
        if is_submitted or not str(spark.sparkContext.master).startswith("local["):
            spark.stop()  # a local JVM goes with this process, and sooner


def needs_catalog(settings: SparkSettings, inputs: Sequence[str]) -> bool:
    """Without Hive's metastore, which is slow to start, tables would last only as long as the run."""
    may_be_table = any(_TABLE_NAME.fullmatch(name) and not Path(name).exists() for name in inputs)
    return may_be_table or bool(getattr(settings, "table", None))


def own_settings(master: str, inputs: Sequence[str]) -> dict[str, str]:
    quiet = f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}"
    conf = {"spark.ui.showConsoleProgress": "false", "spark.driver.extraJavaOptions": quiet}
    if not master.startswith("local"):
        return conf
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    cores = os.cpu_count() or 1
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // MEGABYTE
    return conf | {
        "spark.ui.enabled": "false",
        "spark.driver.memory": f"{max(768, min(memory // 2, 1024 + 512 * cores))}m",
        "spark.driver.extraJavaOptions": f"{quiet} {local_options(inputs)}",
        "spark.sql.shuffle.partitions": str(cores),
        "spark.sql.parquet.columnarReaderBatchSize": "256",  # rows; a document may be megabytes
        "spark.sql.execution.arrow.maxBytesPerBatch": "2m",  # copied several times, so best kept in cache
        "spark.sql.adaptive.enabled": "false",  # our shuffles are small, and replanning them is not free
        "spark.sql.files.maxPartitionBytes": "32m",  # text is slow work for its size, so cut it finely
        "spark.sql.files.openCostInBytes": "64k",  # or small files would make a task for every eight
    }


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
