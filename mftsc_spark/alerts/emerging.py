"""From the rows that hold a surprising word or pair to issues, one for each subject."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.alerts.evidence import LIKELY, SURE, Evidence
from mftsc_spark.alerts.issue import Issue, cells_held
from mftsc_spark.alerts.surprise import Reals
from mftsc_spark.matrices import (
    Labels,
    entry_rows,
    keep_entries,
    members,
    scale_columns,
    strongest,
    with_values,
)
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.grouping import group_sets
from mftsc_spark.termsets.merging import merge_by_overlap
from mftsc_spark.termsets.term_sets import TermSets

DILUTE = 0.25  # of a cell's rows are expected anyway: an issue that has better cells does without it
MOST_COPIES = 50_000  # of the texts, which stand for their rows in the grouping
CORE = 1 / 3  # of the cells and the excess of an issue's usual row; one with less only shares a word with it
SET_SHARE, SET_TERMS = 0.5, 6  # a cell's term set has the rarest words that most of its rows hold
MISMATCH = 1
OVERLAP = 0.2  # of the smaller cover


@dataclass(frozen=True)
class Emerging:
    issue: Issue
    texts: Labels  # of the sample
    rows: int
    expected: float


def emerging_in(evidence: Evidence, known: list[Issue]) -> list[Emerging]:
    """The largest first, and none that is mostly of `known` issues."""
    surprise, comparison, rows = evidence.surprise(), evidence.comparison, evidence.sample.rows
    if not (surprise >= SURE).any():
        return []
    is_known = cells_held(known, evidence.words).sum(axis=1) > 0 if known else np.zeros(len(rows), bool)
    copies = np.arange(len(rows)).repeat(np.ceil(rows * min(1, MOST_COPIES / rows.sum())).astype(int))
    found = []
    for group in _grouped(evidence, np.flatnonzero(surprise >= LIKELY), copies):
        cells, held = evidence.cells[group], evidence.holders[group] @ rows
        expected = comparison.history[cells] * comparison.exposure(cells)
        is_telling = expected / held <= max(DILUTE, 2 * (expected / held).min())
        texts = _core(evidence.holders[group[is_telling]].sum(axis=0), evidence.excess, copies)
        if surprise[group].max() >= SURE and 2 * rows[texts] @ is_known[texts] < rows[texts].sum():
            issue = Issue.of(cells[is_telling], comparison.tonight, expected[is_telling])
            total, share = rows[texts].sum(), expected[is_telling].sum() / held[is_telling].sum()
            found.append(Emerging(issue, texts, round(total), round(share * total, 1)))
    return sorted(
        (each for each in found if each.rows >= comparison.fewest_rows), key=lambda each: -each.rows
    )


def _core(held: NDArray[np.integer], excess: Reals, copies: Labels) -> Labels:
    """An issue's texts, from how many of its cells each text holds."""
    holders = copies[held[copies] > 0]
    usual = np.median(excess[holders])
    is_new = excess >= min(CORE * usual, usual)
    return np.flatnonzero((held >= max(CORE * np.median(held[holders]), 1)) & is_new)


def _grouped(evidence: Evidence, chosen: Labels, copies: Labels) -> list[Labels]:
    """As MFTSC does: the chosen cells' term sets by k-mismatch, and then the groups' covers by overlap."""
    holders = evidence.holders[chosen]
    sets = _term_sets(evidence, holders)
    mined = TermSets.of(((each, 1) for each in set(sets)), len(evidence.words.codes))
    groups = group_sets(mined, mismatch=MISMATCH, min_seed_terms=1, min_shared=0.5)
    group_of = {mined.sets[each]: number for number, group in enumerate(groups) for each in group}
    labels = np.array([group_of[each] for each in sets])
    covers = (members(labels) @ holders).T.tocsr()[copies].sign().astype(np.int32)
    merged = merge_by_overlap(LocalBlocks([covers]), balance=1, threshold=OVERLAP, fewest=1)
    return [chosen[np.isin(labels, each)] for each in merged]


def _term_sets(evidence: Evidence, holders: csr_array) -> list[tuple[int, ...]]:
    """For each cell: the words that most of its rows hold, and that most belong to those rows."""
    holders, words = scale_columns(holders, evidence.sample.rows), evidence.words
    held = (holders @ words.held.sign()).sorted_indices()
    held = keep_entries(held, held.data >= SET_SHARE * holders.sum(axis=1)[entry_rows(held)])
    shares = held.data / evidence.comparison.tonight[words.codes[held.indices]].clip(1)
    held = strongest(with_values(held, shares), SET_TERMS)
    return [tuple(each.tolist()) for each in np.split(held.indices, held.indptr[1:-1])]
