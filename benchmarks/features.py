"""What each feature costs through each interface: FILE FOREIGN.parquet CLASS SCRATCH [PART...]

FILE gets synthetic columns. The small input is 3,000 of its rows, and the large one is ten copies of all.
PART is small or large; both by default. The first call builds a folder of 365 runs, which SCRATCH keeps.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tomlkit
from growing import copies
from labelled import print_header, print_row, read
from pyspark.sql import SparkSession
from timing import MFTSC, job, timed

from mftsc_spark import TermSetClustering, TermSetClusteringModel
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.update import update
from mftsc_spark.settings.command_settings import ClusterSettings, UpdateSettings
from mftsc_spark.spark.session import own_settings

K, SMALL, TIMES, DIMENSIONS, EDITS, RUNS, NIGHT, FOREIGN = 20, 3000, 10, 64, 500, 365, 100, 0.01
file, foreign, scratch = map(Path, (sys.argv[1], sys.argv[2], sys.argv[4]))
out, year, edits, random = scratch / "out", scratch / "year", scratch / "edits.toml", np.random.default_rng(0)

FEATURES = {  # flags, and the estimator's Params
    f"`-k {K}`": (["-k", K], {"k": K}),
    "No `-k`": ([], {}),
    "`--detail fine`": (["--detail", "fine"], {"detail": "fine"}),
    "`--top 3`": (["-k", K, "--top", 3], {"k": K, "top": 3}),
    "`--by` and `--measure`": (["-k", K, "--by", "product", "--measure", "rating"], {"k": K}),
    "`--vectors`": (["-k", K, "--vectors", "vector"], {"k": K, "vectors": "vector"}),
    f"{EDITS} edits": (["-k", K, "--topics", edits], {"k": K, "topics": str(edits)}),
}


def with_columns(table: pa.Table) -> pa.Table:
    """The vectors lie around K random centres, and owe nothing to the labels."""
    vectors = random.choice(random.normal(size=(K, DIMENSIONS)), len(table))
    vectors = (vectors + 3 * random.normal(size=vectors.shape)).astype(np.float32)
    columns = {"product": random.choice(list("abcdefgh"), len(table)), "rating": random.random(len(table))}
    return pa.table({"id": table["id"], "text": table["text"], "vector": list(vectors)} | columns)


def write_edits(texts: list[str]) -> None:
    """Half teach by an example, and half by two long words."""
    longest = (sorted(set(text.split()), key=lambda word: (-len(word), word))[:2] for text in sorted(texts))
    # Two lessons may not have the same stems.
    by_stems = {frozenset(word[:4] for word in pair): " ".join(pair) for pair in longest}
    pairs = [pair for stems, pair in by_stems.items() if len(stems) == 2 and pair.replace(" ", "").isalpha()]
    lessons = [{"examples": [text]} for text in sorted(set(texts))[:: len(texts) // EDITS][: EDITS // 2]]
    lessons += [{"terms": [each]} for each in pairs[:: len(pairs) // EDITS][: EDITS // 2]]
    edits.write_text(
        tomlkit.dumps({"topic": [{"name": f"Own {n}"} | each for n, each in enumerate(lessons)]})
    )


def session(source: Path) -> SparkSession:
    spark = SparkSession.builder.config(map=own_settings({}, [str(source)])).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def build_year() -> None:
    spark, night = session(small), scratch / "night.parquet"
    days = [str(date(2026, 1, 1) + timedelta(day)) for day in range(RUNS)]
    cluster(spark, [str(small)], ClusterSettings(out=str(year), k=K, run_id=days[0]))
    for number, day in enumerate(days[1:]):
        pq.write_table(rows[SMALL + number * NIGHT :][:NIGHT], night)
        update(spark, [str(night)], UpdateSettings(out=str(year), run_id=day))


def both_commands(name: str, *arguments: object, folder: Path | None = None) -> list[str]:
    """Each starts from a copy of `folder`."""
    cells = []
    for launcher in ([*MFTSC, name], job(name)):
        shutil.rmtree(out, ignore_errors=True)
        if folder:
            shutil.copytree(folder, out)
        cells.append(f"{timed(*launcher, *arguments, '--out', out).seconds:.0f}")
    latest = json.loads((out / "latest.json").read_text())["run"]
    record = json.loads((out / "runs" / latest / "run.json").read_text())
    print(len(record["alerts"]), "alerts", record["stage_seconds"], file=sys.stderr)
    return cells


def in_python(source: Path, fitted: Callable[..., TermSetClusteringModel], breaks_down: bool = False) -> str:
    """In a session that has started, as a notebook's has."""
    frame = session(source).read.parquet(str(source))
    start = time.perf_counter()
    model, written = fitted(frame), str(scratch / "python")
    model.transform(frame).drop("text", "vector").write.mode("overwrite").parquet(written)
    if breaks_down:
        model.breakdown(frame.sparkSession.read.parquet(written), measure="rating", by=["product"])
    return f"{time.perf_counter() - start:.0f}"


def measure(source: Path, night_rows: int) -> None:
    print_header(source.stem, "Command line, s", "Job, s", "Python, s")
    first, night = scratch / "first", scratch / "night.parquet"
    for name, (flags, params) in FEATURES.items():
        commands = both_commands("cluster", source, *flags)
        print_row(name, *commands, in_python(source, TermSetClustering(**params).fit, "--by" in flags))
        if flags == ["-k", K]:
            shutil.rmtree(first, ignore_errors=True)
            out.rename(first)
    texts, classes = read(foreign)
    usual, odd = rows[-night_rows:], texts[classes == sys.argv[3]][: int(FOREIGN * night_rows)]
    pq.write_table(
        pa.table({"id": usual["id"], "text": [*odd, *usual["text"][len(odd) :].to_pylist()]}), night
    )
    print_row("`update` with an alert", *both_commands("update", night, folder=first), "")
    loaded = in_python(night, lambda _: TermSetClusteringModel.load(str(year)))
    print_row(f"`update` after {RUNS} runs", *both_commands("update", night, folder=year), loaded)


scratch.mkdir(parents=True, exist_ok=True)
rows = pq.read_table(file)
rows, small = with_columns(rows.take(random.permutation(len(rows)))), scratch / "small.parquet"
pq.write_table(rows[:SMALL], small)
write_edits(rows["text"][:SMALL].to_pylist())
parts = sys.argv[5:] or ["small", "large"]
if not year.exists():
    build_year()
if "small" in parts:
    measure(small, SMALL)
if "large" in parts:
    measure(copies(rows, TIMES, scratch / "large"), len(rows))
