"""Mining time: the direct miner, pyfim's C miner, and MLlib's FPGrowth with the maximal filter.

    scripts/benchmark mining FIMI_FOLDER CORPORA_FOLDER [--only NAME ...] [--no-fpgrowth]

Prints a Markdown table, and stops if two miners disagree. docs/mining.md gives the method.
"""

import argparse
import gzip
import os
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import fim
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from mftsc_spark.termsets.baskets import count_items
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.direct.maximal import maximal_sets
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.text.tokenizer import Tokenizer

BASKETS = {"chess": (1918, 959), "mushroom": (812, 8), "retail": (44, 5), "T10I4D100K": (250, 5)}
TEXTS = {"r8": (240, 30), "hitech": (230, 40), "arxiv": (14069, 4221)}
LEAST_CAP_SECONDS = 10
CAP_TIMES_DIRECT = 11


def load(name, arguments):
    if name in BASKETS:
        with gzip.open(arguments.fimi / f"{name}.dat.gz") as lines:
            counts = count_items(pa.array([line.split() for line in lines])).counts
    else:
        texts = pq.read_table(arguments.corpora / f"{name}.parquet", columns=["text"])["text"]
        counts = Tokenizer().tokenize(texts).count().counts
    counts.sum_duplicates()
    return counts


def cpu_seconds(function, *arguments, **keywords):
    start = time.process_time()
    result = function(*arguments, **keywords)
    return result, time.process_time() - start


def serve_fpgrowth(pipe):
    """Answers (file, threshold, terms) with None once the rows are cached, then with (sets, seconds)."""
    from pyspark.sql import SparkSession

    from mftsc_spark.spark.fpgrowth import fpgrowth_sets

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    cores = os.cpu_count()
    conf = {
        "spark.driver.memory": "8g",
        "spark.driver.extraJavaOptions": "-Xss32m",
        "spark.sql.shuffle.partitions": cores,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.local.dir": pipe.recv(),
    }
    spark = SparkSession.builder.master(f"local[{cores}]").config(map=conf).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    fpgrowth_sets(spark.sql("SELECT array(0, 1) AS items"), 1, rows=1, term_count=2)  # warms the JVM
    while True:
        path, threshold, term_count = pipe.recv()
        baskets = spark.read.parquet(path).repartition(cores).cache()
        rows = baskets.count()
        pipe.send(None)
        start = time.perf_counter()
        found = fpgrowth_sets(baskets, threshold, rows=rows, term_count=term_count)
        pipe.send((found, time.perf_counter() - start))
        baskets.unpersist()


class FPGrowth:
    """In a process of its own, since a task that is listing subsets cannot be cancelled."""

    def __init__(self, scratch):
        self.scratch, self.process = scratch, None

    def run(self, rows, threshold, term_count, cap):
        """The sets and the seconds, or None at the cap."""
        if not self.process:
            self.pipe, theirs = get_context("spawn").Pipe()
            self.process = get_context("spawn").Process(target=serve_fpgrowth, args=[theirs])
            self.process.start()
            theirs.close()
            self.pipe.send(self.scratch)
        path = f"{self.scratch}/{threshold}-{len(rows)}.parquet"
        pq.write_table(pa.table({"items": pa.array(rows, pa.list_(pa.int32()))}), path)
        self.pipe.send((path, threshold, term_count))
        self.pipe.recv()
        return self.pipe.recv() if self.pipe.poll(cap) else self.stop()

    def stop(self):
        if self.process:
            parent = psutil.Process(self.process.pid)
            for process in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.join()
            self.process = None


def measure(counts, threshold, fpgrowth):
    rows = [counts.indices[start:stop].tolist() for start, stop in pairwise(counts.indptr)]
    ours, seconds = cpu_seconds(maximal_sets, LocalBlocks([counts]), threshold)
    theirs, c_seconds = cpu_seconds(fim.fpgrowth, rows, target="m", supp=-threshold)
    if TermSets.of(theirs, counts.shape[1]) != ours:
        sys.exit("pyfim found other sets")
    cells = [
        f"{threshold:,}",
        f"{len(ours):,}",
        f"{seconds:.2f}",
        f"{c_seconds:.2f}",
        f"{seconds / c_seconds:.2f}",
    ]
    if not fpgrowth:
        return [*cells, "", ""]
    cap = max(LEAST_CAP_SECONDS, CAP_TIMES_DIRECT * seconds)
    result = fpgrowth.run(rows, threshold, counts.shape[1], cap)
    if not result:
        return [*cells, f"stopped at {cap:.0f}", f"over {cap / seconds:.0f}"]
    if result[0] != ours:
        sys.exit("FPGrowth found other sets")
    return [*cells, f"{result[1]:.1f}", f"{result[1] / seconds:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("fimi", type=Path, help=f"holds NAME.dat.gz for {', '.join(BASKETS)}")
    parser.add_argument("corpora", type=Path, help=f"holds NAME.parquet for {', '.join(TEXTS)}")
    parser.add_argument("--only", nargs="+", choices=[*BASKETS, *TEXTS], default=[*BASKETS, *TEXTS])
    parser.add_argument("--no-fpgrowth", action="store_true")
    arguments = parser.parse_args()

    print(
        "| Data | Support | Sets | Direct, s | pyfim, s | Direct / pyfim | FPGrowth, s | FPGrowth / direct |"
    )
    print("|---|" + "--:|" * 7)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        fpgrowth = FPGrowth(scratch)
        few = count_items(pa.array([row.split() for row in (b"a b c", b"a b", b"a c", b"b c")])).counts
        maximal_sets(LocalBlocks([few]), 1)  # so that compiling is not timed
        try:
            for name in arguments.only:
                counts = load(name, arguments)
                for threshold in (BASKETS | TEXTS)[name]:
                    cells = measure(counts, threshold, None if arguments.no_fpgrowth else fpgrowth)
                    print(f"| {name} | {' | '.join(cells)} |", flush=True)
        finally:
            fpgrowth.stop()


if __name__ == "__main__":
    main()
