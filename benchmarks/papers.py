"""The tables of docs/papers.md: F-measure / NMI of the papers' methods.

scripts/benchmark papers FOLDER [cgftp] [mftsc] [choices]

FOLDER holds NAME.parquet (columns id, text, label) and paper-subsets.csv (columns subset, corpus, id).
"""

import argparse
import csv
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from labelled import assigned, f_and_nmi
from numpy.typing import NDArray
from peers import mllib_session
from pydantic.alias_generators import to_camel

from mftsc_spark import TermSetClustering

CONF = Path(__file__).parent.parent / "conf"
MFTSC, CGFTP = (tomllib.loads((CONF / f"{name}-paper.toml").read_text()) for name in ("mftsc", "cgftp"))
REUTERS = [f"R{number}" for number in range(1, 9)]
CLASSIC = [f"C{number}" for number in range(1, 5)]
CGFTP_CORPORA, CGFTP_KS = ["re0", "wap", "hitech"], (15, 30, 60)
MFTSC_CHOICES: list[dict[str, Any]] = [
    {"min_seed_terms": 5},
    {"mismatch": 1, "min_seed_terms": 2},
    {"mismatch": 3, "min_seed_terms": 6},
    {"overlap_threshold": 0.6},
    {"overlap_threshold": 0.9},
    {"mismatch": 3, "min_seed_terms": 6, "overlap_threshold": 0.9},
    {"max_support": 0.3},
    {"max_support": 0.3, "min_seed_terms": 5},
]


@cache
def read(folder: Path, name: str) -> pa.Table:
    if name not in REUTERS + CLASSIC:
        return pq.read_table(folder / f"{name}.parquet")
    with (folder / "paper-subsets.csv").open() as lines:
        members = [row for row in csv.DictReader(lines) if row["subset"] == name]
    return read(folder, members[0]["corpus"]).filter(pc.field("id").isin([row["id"] for row in members]))


def measure(folder: Path, name: str, options: dict[str, Any]) -> NDArray[np.float64]:
    """F and NMI. k is the number of classes unless given; rows with no cluster count as one more."""
    table = read(folder, name)
    texts, classes = table["text"].to_numpy(), table["label"].to_numpy()
    miner = {"miner": "direct"} if "method" in options else {}  # the same sets, sooner
    params = {to_camel(key): value for key, value in {"k": len(set(classes)), **miner, **options}.items()}
    model = TermSetClustering(**params).fit(mllib_session().createDataFrame(table.select(["text"])))
    return np.array(f_and_nmi(classes, assigned(model.topic_model, texts)))


def heading(*cells: object) -> None:
    print("\n| " + " | ".join(map(str, cells)) + " |\n" + "|---" * len(cells) + "|")


def line(title: str, results: Iterable[NDArray[np.float64]], *, mean_only: bool = False) -> None:
    cells = list(results)
    shown = [] if mean_only else [f"{f:.2f} / {nmi:.2f}" for f, nmi in cells]
    print(
        "| " + " | ".join([title, *shown, "{:.3f} / {:.3f}".format(*np.mean(cells, axis=0))]) + " |",
        flush=True,
    )


def cgftp(folder: Path) -> None:
    heading("", *(f"k = {k}" for k in CGFTP_KS), "mean")
    for name in CGFTP_CORPORA:
        for title, options in (("cgftp", CGFTP), ("default method", {})):
            line(f"{name}, {title}", (measure(folder, name, options | {"k": k}) for k in CGFTP_KS))


def mftsc(folder: Path) -> None:
    for names, supports in ((REUTERS, (0.03, 0.04, 0.05)), (CLASSIC, (0.01,))):
        heading("", *names, "mean")
        for support in supports:
            line(
                f"mftsc, {support}",
                (measure(folder, name, MFTSC | {"min_support": support}) for name in names),
            )
        line("one cluster", (measure(folder, name, {"k": 1}) for name in names))
        line("default method", (measure(folder, name, {}) for name in names))


def choices(folder: Path) -> None:
    heading("split_rule, split_trials", *CGFTP_CORPORA, "mean")
    for rule, trials in (("loosest", 5), ("loosest", 1), ("gain", 5), ("error", 5), ("largest", 5)):
        options = CGFTP | {"split_rule": rule, "split_trials": trials}
        by_k = [[measure(folder, name, options | {"k": k}) for k in CGFTP_KS] for name in CGFTP_CORPORA]
        line(f"{rule}, {trials}", np.mean(by_k, axis=1))
    heading("change", "mean of R1 to R8")
    for change in MFTSC_CHOICES:
        title = ", ".join(f"{key} {value}" for key, value in change.items())
        line(title, (measure(folder, name, MFTSC | change) for name in REUTERS), mean_only=True)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (cgftp, mftsc, choices)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", default=list(tables))
    arguments = parser.parse_args()
    for wanted_table in arguments.tables:
        tables[wanted_table](arguments.folder)
