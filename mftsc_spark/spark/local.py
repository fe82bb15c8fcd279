"""Spark's settings for a whole job on this machine. docs/performance.md says why."""

import os
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from joblib import cpu_count
from pyarrow.parquet import read_metadata

# Up to these sizes the optimising compiler takes more time from the job than it gives back.
SHORT_RUN_BYTES = 150_000_000
SHORT_RUN_PARQUET_BYTES, SHORT_RUN_PARQUET_ROWS = 1_500_000_000, 2_000_000  # native code decompresses it
MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))

# The stack is for FPGrowth. Rows only pass through, so a small young generation will do.
# Linux alone has huge pages.
_JAVA_OPTIONS = (
    "-Xss32m -XX:+UseParallelGC -XX:NewRatio=7 -XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages"
)


def is_local(master: str | None) -> bool:
    """Whether tasks run in the driver's JVM."""
    return re.fullmatch(r"local(\[.*])?", master or "") is not None


def with_retries(master: str, tries: str) -> str:
    """Unless the master says otherwise, local mode gives up on a task whose worker was killed."""
    plain = re.fullmatch(r"local(?:\[([^,]*)])?", master)
    return f"local[{plain[1] or 1},{tries}]" if plain else master


def local_settings(inputs: Sequence[str]) -> dict[str, str]:
    """For a JVM that we launch."""
    return local_session_settings() | {
        "spark.ui.enabled": "false",
        "spark.driver.memory": f"{max(768, min(_megabytes() // 2, 1024 + 512 * cpu_count()))}m",
        "spark.driver.extraJavaOptions": _JAVA_OPTIONS + " -XX:TieredStopAtLevel=1" * is_short_run(inputs),
    }


def local_session_settings() -> dict[str, str]:
    """Those that a running JVM can still take."""
    return {
        "spark.rdd.compress": "false",  # parsed text is written once and read three times
        "spark.sql.shuffle.partitions": str(cpu_count()),  # within a container's quota, as for local[*]
        "spark.sql.parquet.columnarReaderBatchSize": "256",  # rows; a document may be megabytes
        "spark.sql.files.maxPartitionBytes": "32m",  # text is slow work for its size, so cut it finely
        "spark.sql.files.openCostInBytes": "64k",  # or a table's small files make a task for every eight
    }


def is_short_run(inputs: Sequence[str]) -> bool:
    paths, size, parquet = list(map(Path, inputs)), 0, []
    try:
        for file in chain(paths, *(path.rglob("*") for path in paths)):
            size += 0 if file.is_dir() else file.stat().st_size
            parquet += [file] * (file.suffix == ".parquet" and file.is_file())
            if size > (SHORT_RUN_PARQUET_BYTES if parquet else SHORT_RUN_BYTES):
                return False
        return (
            size <= SHORT_RUN_BYTES
            or sum(read_metadata(f).num_rows for f in parquet) <= SHORT_RUN_PARQUET_ROWS
        )
    except (OSError, ValueError):  # a URI, glob or table, or something for the reader to refuse
        return False


def _megabytes() -> int:
    """Of the machine, or of this container if that has less."""
    limits = (path.read_text().strip() for path in MEMORY_LIMITS if path.is_file())
    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([machine, *(int(limit) for limit in limits if limit != "max")]) >> 20
