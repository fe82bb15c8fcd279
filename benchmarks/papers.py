"""The tables of docs/papers.md: F-measure / NMI of the papers' methods, with no JVM.

scripts/benchmark papers FOLDER [cgftp] [mftsc] [choices]

FOLDER holds NAME.parquet (columns id, text, label) and paper-subsets.csv (columns subset, corpus, id).
"""

import argparse
import csv
import math
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.features.sample import Sample
from mftsc_spark.fit import fit
from mftsc_spark.methods.method import PaperResult
from mftsc_spark.settings import paper_settings as defaults
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.spark.mining import SEARCH_HEADROOM
from mftsc_spark.spark.papers import apply_method, wanted_sets
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.direct.maximal import maximal_sets
from mftsc_spark.termsets.support import as_rows, search_threshold
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.text.tokenizer import Tokenizer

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


def run_paper(texts: pa.Array, tokenizer: Tokenizer, settings: FitSettings) -> PaperResult:
    """`spark.papers.run_paper` on one local block."""
    counted, rows = tokenizer.tokenize(texts).count(), len(texts)
    order = np.argsort(counted.terms)
    supports = (counted.counts > 0).sum(axis=0)[order]
    most = math.floor(as_rows(settings.max_support or defaults.MAX_SUPPORT, rows))

    def columns(threshold: int) -> NDArray[np.intp]:
        return order[(supports >= threshold) & (supports <= most)]

    def blocks(threshold: int) -> LocalBlocks[csr_array]:
        return LocalBlocks([counted.counts[:, columns(threshold)].sorted_indices()])

    def attempt(threshold: int) -> TermSets:
        return maximal_sets(
            blocks(threshold), threshold, max_sets=SEARCH_HEADROOM * wanted if wanted else math.inf
        )

    wanted = None if settings.min_support else wanted_sets(settings)
    start = math.ceil(as_rows(settings.min_support or defaults.START_SUPPORT[settings.method], rows))
    highest = int(supports[supports <= most].max())
    threshold, term_sets = search_threshold(attempt, start=start, lowest=2, highest=highest, wanted=wanted)
    return apply_method(
        blocks(threshold), [counted.terms[c] for c in columns(threshold)], term_sets, settings
    )


def measure(folder: Path, name: str, options: dict[str, Any]) -> NDArray[np.float64]:
    """F and NMI. k is the number of classes unless given; rows with no cluster count as one more."""
    table = read(folder, name)
    texts, classes = table["text"].to_pylist(), table["label"].to_pylist()
    settings = FitSettings(**{"k": len(set(classes)), **options})

    def paper(tokenizer: Tokenizer) -> PaperResult:
        return run_paper(table["text"].combine_chunks(), tokenizer, settings)

    model = fit(Sample.of_all(texts), settings, paper=paper if "method" in options else None).model
    clusters = [-1 if row.cluster_id is None else row.cluster_id for row in model.assign(texts)]
    found = scores(contingency(classes, clusters))
    return np.array([found["f_measure"], found["nmi"]])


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
