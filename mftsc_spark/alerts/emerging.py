"""From the rows that hold a surprising word or pair to issues, one for each subject."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.alerts.hashing import CELLS, OUTLANDISH_WORDS, WORDS, Cells, Words
from mftsc_spark.alerts.issue import Issue, cells_held
from mftsc_spark.alerts.night import Night
from mftsc_spark.alerts.surprise import Contrast, Reals
from mftsc_spark.features.matrices import (
    Labels,
    entry_rows,
    keep_entries,
    members,
    row_sums,
    scale_columns,
    strongest,
    with_values,
)
from mftsc_spark.features.sample import Sample
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.grouping import group_sets
from mftsc_spark.termsets.merging import merge_by_overlap
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.topics.predictor import Prediction
from mftsc_spark.topics.tree import Level, TopicTree

# As `Contrast.surprise`. An issue needs one cell that is sure; it takes along those that are doubtful.
SURE, DOUBTFUL, ANY = 1.3, 0.0, -10.0
# A new subject has more rows than hold any one cell, and they fit the topics poorly. A doubt is settled by
# these, for each standard deviation: of the excess of its rows' other cells, and of their scores.
COMPANY, POOR_FIT, MOST_DEVIATIONS = 0.3, 0.4, 3
MOST_DOUBTS, PADDING = 200, 8  # cells; and rows, so that the rarest do not outweigh the rest
DILUTE = 0.25  # of a cell's rows are expected anyway: an issue that has better cells does without it
SWOLLEN = 3  # times its share. Such a topic, as on a partial night, is expected to bring its own words.
BORN = 4  # times its past rows
MOST_COPIES = 50_000  # of the texts, which stand for their rows in the grouping
CORE = 1 / 3  # of the cells that an issue's usual row holds; a row with fewer only shares a word with it
MOST_SEEDS = 2000
SET_SHARE, SET_TERMS = 0.5, 6  # a cell's term set has the rarest words that most of its rows hold
MISMATCH = 1
OVERLAP = 0.2  # of the smaller cover
CHEAP_ROWS = 20_000  # a larger night is read again only for a doubt about outlandish rows


@dataclass(frozen=True)
class Emerging:
    issue: Issue
    texts: Labels  # of the sample
    rows: int
    expected: float


def seed_cells(contrast: Contrast) -> Cells:
    """Those whose rows must be read again."""
    cells = contrast.above(DOUBTFUL, MOST_SEEDS)
    surprise = contrast.surprise(cells, contrast.tonight[cells], contrast.exposure(cells))
    least = SURE - COMPANY * MOST_DEVIATIONS * (cells // CELLS == OUTLANDISH_WORDS)
    if contrast.tonight.rows > CHEAP_ROWS and (surprise < least).all():
        return cells[:0]
    if (cells // CELLS == OUTLANDISH_WORDS).any():  # no one word has most of such a subject's rows
        cells = np.union1d(cells, contrast.above(ANY, MOST_SEEDS, [OUTLANDISH_WORDS]))
    return cells


@dataclass(frozen=True)
class Search:
    contrast: Contrast
    cells: Cells
    sample: Sample  # of the new rows, with all that hold one of the cells
    words: Words
    found: Prediction
    tree: TopicTree
    night: Night
    usual: Reals  # each subtopic's rows in history, to any scale

    def emerging(self, known: list[Issue]) -> list[Emerging]:
        """The largest first, and none that is mostly of `known` issues."""
        surprise = self._surprise()
        hot = np.flatnonzero(surprise >= np.where(self.cells // CELLS == OUTLANDISH_WORDS, ANY, DOUBTFUL))
        if not (surprise >= SURE).any():
            return []
        is_known = cells_held(known, self.words).sum(axis=1) > 0 if known else np.zeros(len(self.words), bool)
        rows, found = self.sample.rows, []
        for group in (hot[each] for each in self._grouped(self._holders[hot])):
            expected = self.contrast.history[self.cells[group]] * self.contrast.exposure(self.cells[group])
            held = self._holders[group] @ rows
            is_telling = expected / held <= max(DILUTE, 2 * (expected / held).min())
            texts = self._core(self._holders[group[is_telling]].sum(axis=0))
            if surprise[group].max() >= SURE and 2 * rows[texts] @ is_known[texts] < rows[texts].sum():
                issue = Issue.of(self.cells[group[is_telling]], self.contrast.tonight, expected[is_telling])
                total, share = rows[texts].sum(), expected[is_telling].sum() / held[is_telling].sum()
                found.append(Emerging(issue, texts, round(total), round(share * total, 1)))
        return sorted(
            (each for each in found if each.rows >= self.contrast.fewest_rows), key=lambda each: -each.rows
        )

    @cached_property
    def _holders(self) -> csr_array:
        """(cells, texts), less the ignored texts."""
        holders = self.words.holding(self.cells).T.tocsr()
        return keep_entries(holders, ~self.found.is_ignored[holders.indices])

    def _core(self, held: NDArray[np.integer]) -> Labels:
        """From how many of an issue's cells each text holds."""
        return np.flatnonzero(held >= max(CORE * np.median(held[self._copies][held[self._copies] > 0]), 1))

    @cached_property
    def _copies(self) -> Labels:
        rows = self.sample.rows
        return np.arange(len(rows)).repeat(np.ceil(rows * min(1, MOST_COPIES / rows.sum())).astype(int))

    def _surprise(self) -> Reals:
        """Of each cell, now that its rows are known."""
        rows, scores = self._holders @ self.sample.rows, self.found.score
        surprise = self.contrast.surprise(self.cells, rows, self._exposures(rows))
        doubts = np.argsort(np.abs(surprise - SURE), kind="stable")[:MOST_DOUBTS]
        own = self._holders[doubts] @ (self.sample.rows * scores) / rows[doubts].clip(1)
        # Outlandish rows fit poorly whether they are new or not.
        poor_fit = (
            (scores.mean() - own) / max(scores.std(), 0.1) * (self.cells[doubts] // CELLS != OUTLANDISH_WORDS)
        )
        for weight, deviations in ((COMPANY, self._company(doubts)), (POOR_FIT, poor_fit)):
            surprise[doubts] += weight * deviations.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        return surprise

    def _exposures(self, rows: Reals) -> Reals:
        """Of each cell, which these `rows` hold: the night's, or that of its topics if they have swollen."""
        contrast, topics = self.contrast, members(self.tree.parents(Level.SUBTOPIC))
        size, tonight = contrast.exposures[WORDS], topics @ self.night.rows_by_subtopic(len(self.usual))
        past = topics @ self.usual * contrast.history.rows / max(self.usual.sum(), 1)
        growth = np.where(tonight > BORN * max(size, 1) * past, 0, tonight / (past + PADDING))
        growth = np.append(growth, 0)[np.where(self.found.is_foreign, -1, self.found.cluster)]
        growth = self._holders @ (growth * self.sample.rows) / rows.clip(1)
        return np.where(growth > SWOLLEN * size, growth, contrast.exposure(self.cells))

    def _company(self, chosen: Labels) -> Reals:
        """For some cells: how far their rows' other cells exceed history, in the rows that lack them."""
        contrast, holders, rows = self.contrast, self._holders[chosen], self.sample.rows
        cells = np.unique(self.words.take(holders.sum(axis=0) > 0).items().cells)
        cells = cells[np.isfinite(contrast.exposure(cells))]
        held = self.words.holding(cells)
        own = (scale_columns(holders, rows) @ held).tocsr()
        own = keep_entries(own, cells[own.indices] != self.cells[chosen][entry_rows(own)])
        exposure, tonight = contrast.exposure(cells)[own.indices], contrast.tonight[cells][own.indices]
        share, others = exposure / (1 + exposure), (tonight - own.data).clip(0)
        total = others + contrast.history[cells][own.indices]
        weights = with_values(own, own.data / (total + PADDING))
        excess = row_sums(own, weights.data * (others - share * total))
        # One row holds many of these cells, so they vary together. The sample's other rows show how much.
        sums = weights @ held.T
        is_fetched = self._holders.sum(axis=0) > 0  # all such rows are here, but only some of the others
        scale = max(contrast.tonight.rows - rows @ is_fetched, 0) / max(rows @ ~is_fetched, 1)
        together = (sums - sums.multiply(holders)).power(2) @ (rows * np.where(is_fetched, 1, scale))
        apart = row_sums(own, weights.data**2 * share * (1 - share) * total)
        return excess / np.sqrt(np.maximum(together / (1 + contrast.exposures[WORDS]), apart)).clip(1e-9)

    def _grouped(self, holders: csr_array) -> list[NDArray[np.intp]]:
        """As MFTSC does: the cells' term sets by k-mismatch, and then the groups' covers by overlap."""
        sets = self._term_sets(holders)
        mined = TermSets.of(((each, 1) for each in set(sets)), self.words.held.shape[1])
        groups = group_sets(mined, mismatch=MISMATCH, min_seed_terms=1, min_shared=0.5)
        group_of = {mined.sets[each]: number for number, group in enumerate(groups) for each in group}
        labels = np.array([group_of[each] for each in sets])
        covers = (members(labels) @ holders).T.tocsr()[self._copies].sign().astype(np.int32)
        merged = merge_by_overlap(LocalBlocks([covers]), balance=1, threshold=OVERLAP, fewest=1)
        return [np.flatnonzero(np.isin(labels, each)) for each in merged]

    def _term_sets(self, holders: csr_array) -> list[tuple[int, ...]]:
        """For each cell: the words that most of its rows hold, and that most belong to those rows."""
        holders = scale_columns(holders, self.sample.rows)
        held = (holders @ self.words.held.sign()).sorted_indices()
        held = keep_entries(held, held.data >= SET_SHARE * holders.sum(axis=1)[entry_rows(held)])
        shares = held.data / self.contrast.tonight[self.words.codes[held.indices]].clip(1)
        held = strongest(with_values(held, shares), SET_TERMS)
        return [tuple(each.tolist()) for each in np.split(held.indices, held.indptr[1:-1])]
