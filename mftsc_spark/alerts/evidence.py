"""What the rows that hold a surprising word or pair say for it, once they have been read again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.alerts.hashing import CELLS, OUTLANDISH_WORDS, WORDS, Cells, Words
from mftsc_spark.alerts.night import Night
from mftsc_spark.alerts.surprise import CellComparison, Reals
from mftsc_spark.features.sample import Sample
from mftsc_spark.matrices import Floats, keep_entries, members
from mftsc_spark.topics.predictor import Prediction
from mftsc_spark.topics.tree import Level, TopicTree

# As `CellComparison.surprise`. An issue needs one cell that is sure; it takes along those that are likely.
SURE, LIKELY, DOUBTFUL, ANY = 3.6, 1.0, -1.0, -10.0
CHEAP_ROWS, WORTH_A_PASS = 20_000, 1.3  # a larger night is read again only for so much surprise,
STRANGE_WORDS = 2  # or for so many of these
MOST_SEEDS = 2000
# A new subject's rows are torn between the known topics, and their other cells are in excess too.
# A cell gains so much surprise for each standard deviation by which its rows show that.
TORN, IN_EXCESS, MOST_DEVIATIONS = 1.5, 0.9, 3
CLEAR_MARGIN, FEWEST_USUAL = 2.5, 8
MARGIN_SPREAD, EXCESS_SPREAD = 0.6, 0.02  # the least deviations, or uniform texts would make much of little
SWOLLEN = 3  # times its share. Such a topic, as on a partial night, is expected to bring its own words.
BORN, PADDING = 4, 8  # times its past rows; and rows, so that a tiny topic does not swell by chance


def seed_cells(comparison: CellComparison) -> Cells:
    """Those whose rows must be read again."""
    cells = comparison.above(DOUBTFUL, MOST_SEEDS)
    if comparison.strange_words() >= STRANGE_WORDS:  # no one word has most of such a subject's rows
        return np.union1d(cells, comparison.above(ANY, MOST_SEEDS, [OUTLANDISH_WORDS]))
    is_worth_it = comparison.tonight.rows <= CHEAP_ROWS or len(comparison.above(WORTH_A_PASS, 1))
    return cells if is_worth_it else cells[:0]


@dataclass(frozen=True)
class Evidence:
    comparison: CellComparison
    cells: Cells
    sample: Sample  # of the new rows, with all that hold one of the cells
    words: Words
    found: Prediction
    margins: Floats  # of each text's topic over its runner-up, by a model that has not learned from it
    tree: TopicTree
    night: Night
    usual: Reals  # each subtopic's rows in history, to any scale

    @cached_property
    def holders(self) -> csr_array:
        """(cells, texts), less the ignored texts."""
        holders = self.words.holding(self.cells).T.tocsr()
        return keep_entries(holders, ~self.found.is_ignored[holders.indices])

    @cached_property
    def excess(self) -> Reals:
        return self.comparison.excess(self.words)

    def surprise(self) -> Reals:
        """Of each cell, now that its rows are known."""
        rows = self.holders @ self.sample.rows
        surprise = self.comparison.surprise(self.cells, rows, self._exposures(rows))
        is_ordinary = self.holders[surprise >= SURE].sum(axis=0) == 0
        torn = -self._deviations(self.margins.clip(max=CLEAR_MARGIN), is_ordinary, MARGIN_SPREAD)
        in_excess = self._deviations(self.excess, is_ordinary, EXCESS_SPREAD)
        # Outlandish rows are torn, and have odd words, whether they are new or not.
        odder = self._deviations(self.excess, is_ordinary & self.found.is_outlandish, EXCESS_SPREAD)
        return surprise + np.where(
            self.cells // CELLS == OUTLANDISH_WORDS,
            (TORN + IN_EXCESS) * odder,
            TORN * torn.clip(0) + IN_EXCESS * in_excess,
        )

    def _deviations(self, values: NDArray[np.floating], is_usual: NDArray[np.bool_], least: float) -> Reals:
        """For each cell: its rows' mean value, in standard deviations of the usual texts'."""
        if is_usual.sum() < FEWEST_USUAL:
            return np.zeros(len(self.cells))
        own = self.holders @ (values * self.sample.rows) / (self.holders @ self.sample.rows).clip(1)
        deviations = (own - values[is_usual].mean()) / max(values[is_usual].std(), least)
        return deviations.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)

    def _exposures(self, rows: Reals) -> Reals:
        """Of each cell, which these `rows` hold: the night's, or that of its topics if they have swollen."""
        comparison, topics = self.comparison, members(self.tree.parents(Level.SUBTOPIC))
        size, tonight = comparison.exposures[WORDS], topics @ self.night.rows_by_subtopic(len(self.usual))
        past = topics @ self.usual * comparison.history.rows / max(self.usual.sum(), 1)
        growth = np.where(tonight > BORN * max(size, 1) * past, 0, tonight / (past + PADDING))
        growth = np.append(growth, 0)[np.where(self.found.is_foreign, -1, self.found.cluster)]
        growth = self.holders @ (growth * self.sample.rows) / rows.clip(1)
        return np.where(growth > SWOLLEN * size, growth, comparison.exposure(self.cells))
