"""Whole commands, cold, side by side: LARGE.parquet SMALL.parquet SCRATCH [PART...]

PART is small, x1, x10, papers or scale; all by default. The copies of LARGE are kept in SCRATCH.
"""

import json
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from labelled import print_header, print_row
from timing import MFTSC, Timing, ours, peer, timed

from mftsc_spark import TopicModel

K = 33
large, small, scratch = map(Path, sys.argv[1:4])
out = scratch / "out"


def copies(times: int) -> Path:
    """Every text is distinct: each copy ends in another number."""
    folder = scratch / f"x{times}"
    if not folder.exists():
        folder.mkdir(parents=True)
        table = pq.read_table(large)
        for copy in range(times):
            varied = {
                name: pc.binary_join_element_wise(table[name], str(copy), " ") for name in ("id", "text")
            }
            pq.write_table(
                pa.table(varied), folder / f"{copy}.parquet", row_group_size=10_000, compression="zstd"
            )
    return folder


def show(name: str, timing: Timing, base: Timing | None = None) -> Timing:
    ratio = f"{timing.seconds / base.seconds:.2f}" if base else ""
    print_row(name, f"{timing.seconds:.1f}", ratio, f"{timing.gigabytes:.2f}", f"{timing.cores:.2f}")
    return timing


def assign_seconds(folder: Path) -> float:
    return json.loads(next(folder.glob("runs/*/run.json")).read_text())["stage_seconds"]["assign"]


def part_small() -> None:
    base = show("small: cluster", ours("cluster", small, "-k", 5, out=out))
    show("small: floor", peer("floor", small, scratch / "peer"), base)
    show("--help", timed(*MFTSC, "cluster", "--help"))
    model, text = TopicModel.load(out), ["The striker scored twice in the cup final"]
    model.assign(text)
    start = time.perf_counter()
    for _ in range(1000):
        model.assign(text)
    print_row("one short text, no JVM", f"{time.perf_counter() - start:.2f} ms")


def part_x1() -> None:
    base = show("x1: cluster", ours("cluster", large, "-k", K, out=out))
    for job in ("floor", "kmeans"):
        show(f"x1: {job}", peer(job, large, scratch / "peer", K), base)


def part_x10() -> None:
    source = copies(10)
    base = show("x10: cluster", ours("cluster", source, "-k", K, out=out))
    for job in ("floor", "sampled", "kmeans"):
        show(f"x10: {job}", peer(job, source, scratch / "peer", K), base)
    base = show("x10: assign", ours("assign", out, source, out=scratch / "assigned"))
    show("x10: transform", peer("transform", source, scratch / "peer", scratch / "peer-model"), base)


def part_papers() -> None:
    base = show("x1: bisecting", peer("bisecting", large, scratch / "peer", K))
    for method in ("mftsc", "cgftp"):
        once = show(f"x1: {method}", ours("cluster", large, "-k", K, "--method", method, out=out), base)
        show(f"x10: {method}", ours("cluster", copies(10), "-k", K, "--method", method, out=out), once)


def part_scale() -> None:
    base = show("x10: cluster", ours("cluster", copies(10), "-k", K, out=out))
    both = assign_seconds(out)
    pinned = scratch / f"pinned-{time.time_ns()}"
    timed("taskset", "-c", "0", *MFTSC, "assign", out, copies(10), "--out", pinned, "--master", "local[1]")
    print_row(
        "x10: assignment pass, one core",
        f"{assign_seconds(pinned):.1f}",
        f"{assign_seconds(pinned) / both:.2f}",
    )
    show("x50: cluster", ours("cluster", copies(50), "-k", K, out=out), base)


PARTS = {"small": part_small, "x1": part_x1, "x10": part_x10, "papers": part_papers, "scale": part_scale}

print_header("Command", "Seconds", "Ratio to the first of its group", "Peak GB", "Busy cores")
for part in sys.argv[4:] or PARTS:
    PARTS[part]()
