"""Inputs of other shapes, through the command line and the Python API: LONG SHORT CHINESE SCRATCH [SHAPE...]

LONG, SHORT and CHINESE are Parquet files with a `text` column. The inputs are made from them, in SCRATCH.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from labelled import print_header, print_row
from timing import ours, through_python

long, short, chinese = (pq.read_table(path)["text"].to_numpy() for path in sys.argv[1:4])
scratch, random = Path(sys.argv[4]), np.random.default_rng(0)


def table(texts: list[str]) -> pa.Table:
    return pa.table({"id": np.arange(len(texts)), "text": pa.array(texts, pa.large_string())})


def pairs(texts: np.ndarray, count: int) -> list[str]:
    """Distinct texts: each is one of those given, and the end of another."""
    return [f"{one} {other[-6:]}{n}" for n, (one, other) in enumerate(random.choice(texts, (count, 2)))]


def parquet(texts: Callable[[], list[str]], rows_in_group: int) -> Callable[[Path], None]:
    return lambda path: pq.write_table(table(texts()), path, row_group_size=rows_in_group)


def with_new_words() -> list[str]:
    letters = random.integers(97, 123, (len(long), 20, 9), np.uint8)
    letters[:, :, 0] = 32
    return [text + extra.tobytes().decode() for text, extra in zip(long, letters, strict=True)]


def small_files(folder: Path) -> None:
    folder.mkdir()
    for number, text in enumerate(long[:10_000]):
        (folder / f"{number}.txt").write_text(text)


SHAPES = {
    "short.parquet": (33, parquet(lambda: pairs(short, 5_000_000), 200_000)),
    "megabyte.parquet": (10, parquet(lambda: ["\n".join(random.choice(long, 730)) for _ in range(300)], 20)),
    "k500.parquet": (500, parquet(lambda: list(long), 10_000)),
    "chinese.parquet": (10, parquet(lambda: pairs(chinese, 500_000), 100_000)),
    "files": (33, small_files),
    "one-row-group.parquet": (33, parquet(lambda: pairs(long, 280_000), 1_000_000)),
    "large.csv": (33, lambda path: pyarrow.csv.write_csv(table(pairs(long, 280_000)), path)),
    "new-words.parquet": (33, parquet(with_new_words, 10_000)),
}

scratch.mkdir(exist_ok=True)
print_header("Input", "k", "Command line: seconds", "Peak GB", "Busy cores", "Python: seconds")
for name in sys.argv[5:] or SHAPES:
    k, write = SHAPES[name]
    if not (scratch / name).exists():
        write(scratch / name)
    command = ours("cluster", scratch / name, "-k", k, out=scratch / "out")
    python = through_python(scratch / name, k, scratch / "python")
    print_row(
        name,
        k,
        f"{command.seconds:.0f}",
        f"{command.gigabytes:.1f}",
        f"{command.cores:.1f}",
        f"{python.seconds:.0f}",
    )
