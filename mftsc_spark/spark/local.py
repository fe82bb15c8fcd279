"""The options of a JVM that runs a whole job on this machine."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

# Up to these sizes the optimising compiler takes more time from the job than it gives back.
SHORT_RUN_BYTES = 150_000_000
SHORT_RUN_PARQUET_BYTES, SHORT_RUN_PARQUET_ROWS = 1_500_000_000, 2_000_000  # native code decompresses it

_ALWAYS = (
    "-Xss32m -XX:+UseParallelGC -XX:MetaspaceSize=256m"
    " -XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages"  # Linux alone has these pages
)


def local_options(inputs: Sequence[str]) -> str:
    try:
        is_short = _is_short_run([Path(each) for each in inputs])
    except (OSError, ValueError):  # a URI, glob or table, or something for the reader to refuse
        is_short = False
    return f"{_ALWAYS} -XX:TieredStopAtLevel=1" if is_short else _ALWAYS


def _is_short_run(paths: list[Path]) -> bool:
    size, parquet = 0, []
    for file in chain(paths, *(path.rglob("*") for path in paths)):
        if file.is_dir():
            continue
        size += file.stat().st_size
        if file.suffix == ".parquet":
            parquet.append(file)
        if size > (SHORT_RUN_PARQUET_BYTES if parquet else SHORT_RUN_BYTES):
            return False
    if size <= SHORT_RUN_BYTES:
        return True
    from pyarrow.parquet import read_metadata  # late, as the JVM's launch waits for it

    return sum(read_metadata(file).num_rows for file in parquet) <= SHORT_RUN_PARQUET_ROWS
