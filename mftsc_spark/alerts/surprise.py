"""Which words and pairs the new rows hold far more often than history does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betainc

from mftsc_spark.alerts.hashing import CELLS, OUTLANDISH_WORDS, PAIRS, TABLES, WORDS, Cells, Words
from mftsc_spark.alerts.sketch import Sketch

FAR_MORE = 2  # times the rows expected
ORDINARY_CELLS, ORDINARY_ROWS = 1000, 10  # the commonest, which tell how large a night is beside history
ROUNDS = 4
A_FEW = 3  # rows
MOST_EXPECTED = 40  # rows; chance does not double more
APART = 5  # the few outlandish words are tested by themselves, at a false alarm rate so many times lower

type Reals = NDArray[np.float64]


@dataclass(frozen=True)
class CellComparison:
    tonight: Sketch
    history: Sketch
    fewest_rows: int

    @cached_property
    def exposures(self) -> Reals:
        """Tonight's size over history's, in each table; infinite where history is too small.

        Rows would not do: a flood on either side, or longer texts, would change every word's rate.
        """
        return np.array([self._exposure(*self._totals(table)) for table in TABLES])

    def exposure(self, cells: Cells) -> Reals:
        return self.exposures[cells // CELLS]

    def surprise(self, cells: Cells, rows: Reals, exposure: Reals) -> Reals:
        """The decimal log of the nights in which chance gives some cell so great an excess."""
        before, tables = self.history[cells], cells // CELLS
        chance = _chance(rows, before, exposure)
        false = sum(
            np.append(0, cells_expected)[chances.searchsorted(chance, "right")]
            * ((tables == OUTLANDISH_WORDS) == (table == OUTLANDISH_WORDS))
            for table, (chances, cells_expected) in self._by_chance.items()
        )
        false = np.maximum(false, chance) * np.where(tables == OUTLANDISH_WORDS, APART, 1)
        return np.where(self._is_far(rows, before, exposure), -np.log10(false.clip(1e-300)), -np.inf)

    def above(self, surprise: float, most: int, tables: Sequence[int] = TABLES) -> Cells:
        """In order. If there are too many, the words come before the pairs, and the commonest first."""
        cells = self.tonight.counts.indices[self.tonight.counts.data >= self.fewest_rows].astype(np.int32)
        cells = cells[np.isfinite(self.exposure(cells)) & np.isin(cells // CELLS, tables)]
        cells = cells[self.surprise(cells, self.tonight[cells], self.exposure(cells)) >= surprise]
        return np.sort(cells[np.lexsort((-self.tonight[cells], cells // CELLS == PAIRS))[:most]])

    def strange_words(self) -> int:
        """Those that history lacks, and that a few outlandish rows share."""
        cells, rows = self.tonight.counts.indices, self.tonight.counts.data
        shared = cells[(cells // CELLS == OUTLANDISH_WORDS) & (rows >= A_FEW)]
        return int((self.history[WORDS * CELLS + shared % CELLS] == 0).sum())

    def excess(self, words: Words) -> Reals:
        """For each of tonight's texts: the mean log excess of its pairs, or of a long one's words."""
        items = words.items()
        is_judged = items.cells // CELLS == np.where(words.is_long, WORDS, PAIRS)[items.texts]
        is_judged &= np.isfinite(self.exposure(items.cells))
        texts, cells = items.texts[is_judged], items.cells[is_judged]
        logs = np.log1p(self.tonight[cells]) - np.log1p(self.history[cells] * self.exposure(cells))
        return np.bincount(texts, logs, len(words)) / np.bincount(texts, minlength=len(words)).clip(1)

    @cached_property
    def _by_chance(self) -> dict[int, tuple[Reals, Reals]]:
        """By table: rising chances, and the cells that would have one as low with rows dealt at random."""
        found = {}
        for table in np.flatnonzero(np.isfinite(self.exposures)).tolist():
            exposure, totals = self.exposures[table], self._totals(table)[1].round()
            totals, cells = np.unique(
                totals[totals * exposure / (1 + exposure) <= MOST_EXPECTED], return_counts=True
            )
            rows, totals = np.meshgrid(np.arange(1.0, 4 * MOST_EXPECTED), totals)
            wanted = (rows <= totals) & self._is_far(rows, totals - rows, exposure)
            rows, before, cells = rows[wanted], (totals - rows)[wanted], cells[wanted.nonzero()[0]]
            chances = _chance(rows, before, exposure)
            exactly = chances - _chance(rows + 1, (before - 1).clip(0), exposure) * (before > 0)
            order = chances.argsort(kind="stable")
            found[table] = chances[order] * (1 - 1e-9), (cells * exactly)[order].cumsum()
        return found

    def _is_far(self, rows: Reals, before: Reals, exposure: Reals) -> NDArray[np.bool_]:
        return rows >= np.maximum(FAR_MORE * before * exposure, self.fewest_rows)

    def _totals(self, table: int) -> tuple[Cells, Reals]:
        """Its cells, with their rows tonight and before."""
        both = self._both[:, table * CELLS : (table + 1) * CELLS]
        return both.indices + table * CELLS, both.data

    @cached_property
    def _both(self) -> csr_array:
        return self.tonight.counts + self.history.counts

    def _exposure(self, cells: Cells, totals: Reals) -> float:
        wanted = np.flatnonzero((totals >= ORDINARY_ROWS) & (self.history[cells] > 0))
        wanted = wanted[np.argsort(-totals[wanted], kind="stable")[:ORDINARY_CELLS]]
        if not len(wanted):
            return np.inf
        totals, rows = totals[wanted], self.tonight[cells[wanted]]
        share = (rows / totals).mean()
        for _ in range(ROUNDS):  # what is itself emerging must not raise the bar
            share = (rows.clip(max=3 + 3 * share * totals) / totals).mean()
        return max(float(share / (1 - share)), 1 / totals.sum())


def _chance(rows: Reals, before: Reals, exposure: Reals) -> Reals:
    """That tonight would get at least these of a cell's rows."""
    return betainc(rows, before + 1, exposure / (1 + exposure))
