"""An issue that has alerted. It does not alert again, and it becomes a topic if it lasts."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.alerts.hashing import Cells, Words
from mftsc_spark.alerts.sketch import Sketch
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels, members
from mftsc_spark.records import Record

STILL_THERE = 1 / 3  # of the excess that it alerted with
QUIET_RUNS, OPEN_RUNS = 3, 30  # after these it may alert again; by then history has absorbed one that goes on
MOST_ISSUES, MOST_CELLS = 200, 50


class Issue(Record):
    cells: list[int]  # its words and pairs, in order
    least_rate: float  # of those for each row, while it lasts
    runs: int = 1  # since it alerted, with that one
    runs_seen: int = 1
    quiet_runs: int = 0

    @classmethod
    def of(cls, cells: Cells, tonight: Sketch, expected: np.ndarray) -> Self:
        excess = tonight[cells] - expected
        kept = np.sort(np.argsort(-excess, kind="stable")[:MOST_CELLS])
        rate = (expected + STILL_THERE * excess)[kept].sum() / tonight.rows
        return cls(cells=cells[kept].tolist(), least_rate=rate)

    def after(self, tonight: Sketch) -> Self:
        rows = tonight[np.array(self.cells, np.int32)]
        is_seen = bool(rows.max() > 1 and rows.sum() >= self.least_rate * tonight.rows)
        quiet_runs = 0 if is_seen else self.quiet_runs + 1
        return self.but(runs=self.runs + 1, runs_seen=self.runs_seen + is_seen, quiet_runs=quiet_runs)


def still_open(issues: list[Issue], tonight: Sketch) -> list[Issue]:
    later = (issue.after(tonight) for issue in issues)
    return [each for each in later if each.quiet_runs <= QUIET_RUNS and each.runs <= OPEN_RUNS][-MOST_ISSUES:]


def cells_held(issues: list[Issue], words: Words) -> csr_array:
    """(texts, issues): how many of each one's cells a text holds."""
    cells = np.array([cell for issue in issues for cell in issue.cells], np.int32)
    distinct, places = np.unique(cells, return_inverse=True)
    owners = np.repeat(np.arange(len(issues)), [len(issue.cells) for issue in issues])
    return words.holding(distinct)[:, places] @ members(owners, len(issues)).T


def seeds_of(issues: list[Issue], training: TrainingSet, *, all_are_new: bool) -> Labels:
    """Each document's issue among those that have lasted, or -1. New rows can show that one has."""
    issues = [each for each in issues if all_are_new or (each.runs_seen > 1 and not each.quiet_runs)]
    if not issues:
        return np.full(len(training), -1)
    held = cells_held(issues, Words.of(training.vocabulary.tokenizer.tokenize(training.documents.texts)))
    if all_are_new:
        least = np.array([each.least_rate for each in issues]) * training.rows.sum()
        held = held * (training.rows @ held >= least)
    held = held.toarray()
    return np.where(held.any(axis=1), held.argmax(axis=1), -1)
