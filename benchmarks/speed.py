"""Whole commands, cold, side by side: LARGE.parquet SMALL.parquet SCRATCH [PART...]

PART is small, x1, x10, papers, scale or settings; all by default. The copies of LARGE are kept in SCRATCH.
"""

import json
import sys
import time
from pathlib import Path

import growing
import pyarrow.parquet as pq
from labelled import print_header, print_row
from timing import MFTSC, Timing, ours, peer, submitted, through_python, timed

from mftsc_spark import TopicModel
from mftsc_spark.spark.session import own_settings

K = 33
SHORT_TEXT = 80  # letters
large, small, scratch = map(Path, sys.argv[1:4])
out = scratch / "out"


def copies(times: int) -> Path:
    return growing.copies(pq.read_table(large, columns=["id", "text"]), times, scratch / f"x{times}")


def show(name: str, timing: Timing, base: Timing | None = None) -> Timing:
    ratio = f"{timing.seconds / base.seconds:.2f}" if base else ""
    print_row(name, f"{timing.seconds:.1f}", ratio, f"{timing.gigabytes:.2f}", f"{timing.cores:.2f}")
    return timing


def median(timings: tuple[Timing, ...]) -> Timing:
    return sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]


def assign_seconds(folder: Path) -> float:
    return json.loads(next(folder.glob("runs/*/run.json")).read_text())["stage_seconds"]["assign"]


def part_small() -> None:
    rounds = [
        (ours("cluster", small, "-k", 5, out=out), peer("floor", small, scratch / "peer")) for _ in range(5)
    ]
    cluster, floor = map(median, zip(*rounds, strict=True))
    show("small: cluster, median of 5", cluster, show("small: floor, median of 5", floor))
    show("--help", timed(*MFTSC, "cluster", "--help"))
    model, texts = TopicModel.load(out), pq.read_table(large)["text"][:1001].to_pylist()
    first, *unseen = (text[:SHORT_TEXT] for text in texts)
    model.assign([first])
    start = time.perf_counter()
    for text in unseen:
        model.assign([text])
    print_row("one short text, no JVM", f"{1000 * (time.perf_counter() - start) / len(unseen):.2f} ms")


def other_interfaces(name: str, source: Path, base: Timing) -> None:
    show(f"{name}: spark-submit", submitted(source, "-k", K, out=scratch / "job"), base)
    show(f"{name}: Python", through_python(source, K, scratch / "python"), base)


def part_x1() -> None:
    base = show("x1: cluster", ours("cluster", large, "-k", K, out=out))
    other_interfaces("x1", large, base)
    for job in ("floor", "kmeans"):
        show(f"x1: {job}", peer(job, large, scratch / "peer", K), base)


def part_x10() -> None:
    source = copies(10)
    base = show("x10: cluster", ours("cluster", source, "-k", K, out=out))
    other_interfaces("x10", source, base)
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
    show("x50: cluster", ours("cluster", copies(50), "-k", K, out=out), base)
    assigned, passes = scratch / "assigned", []
    for cores in ("0-1", "0"):
        ours("assign", out, copies(10), out=assigned, launcher=("taskset", "-c", cores))
        passes.append(assign_seconds(assigned))
        print_row(f"x10: the pass on cores {cores}", f"{passes[-1]:.1f}", f"{passes[-1] / passes[0]:.2f}")


def part_settings() -> None:
    """Each of our local settings, put back to Spark's or the JVM's default where it should matter most."""
    java, files = "spark.driver.extraJavaOptions", "spark.sql.files"
    options = own_settings({}, [str(small)])[java]

    def without(*names: str) -> dict[str, str]:
        return {name: f"{java}={options.replace(f'-XX:{name}', '')}" for name in names}

    on_small = without("TieredStopAtLevel=1") | {"shuffle.partitions": "spark.sql.shuffle.partitions=200"}
    on_large = without("+UseParallelGC", "+UseTransparentHugePages")
    on_large["maxPartitionBytes"] = f"{files}.maxPartitionBytes=128m"
    for source, k, rounds, variants in ((small, 5, 3, on_small), (copies(3), K, 1, on_large)):
        flags = {"with all": []} | {f"without {name}": ["--conf", conf] for name, conf in variants.items()}
        times = [
            [ours("cluster", source, "-k", k, *each, out=out) for each in flags.values()]
            for _ in range(rounds)
        ]
        medians = [median(each) for each in zip(*times, strict=True)]
        for name, timing in zip(flags, medians, strict=True):
            show(f"{source.stem}: {name}", timing, medians[0])


PARTS = {
    "small": part_small,
    "x1": part_x1,
    "x10": part_x10,
    "papers": part_papers,
    "scale": part_scale,
    "settings": part_settings,
}

print_header("Command", "Seconds", "Ratio to the first of its group", "Peak GB", "Busy cores")
for part in sys.argv[4:] or PARTS:
    PARTS[part]()
