"""Documents to quote: typical ones, and ones on a border."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.features.encode import Training
from mftsc_spark.features.matrices import Labels
from mftsc_spark.naming.phrases import Wording
from mftsc_spark.text.privacy import masked
from mftsc_spark.topics.classifier import Choice
from mftsc_spark.topics.predictor import Assigner

TYPICAL, BORDERLINE = 5, 3
QUOTED_LETTERS = 360
CONSIDERED = 40
TOO_ALIKE = 0.7  # cosine


@dataclass(frozen=True)
class Examples:
    training: Training
    assigner: Assigner
    wording: Wording
    choice: Choice
    scores: NDArray[np.float64]

    def typical(self, rows: Labels) -> list[dict[str, Any]]:
        own = self.training.space.directions[rows]
        centre = own.T @ np.sqrt(self.training.copies[rows], dtype=np.float32)
        return self._quote(self._distinct(rows, -(own @ centre) * (1 + self.scores[rows]), TYPICAL), False)

    def borderline(self, rows: Labels) -> list[dict[str, Any]]:
        rows = rows[(self.choice.runner_up[rows] >= 0) & (self.scores[rows] > 0) & (self.scores[rows] < 0.5)]
        return self._quote(self._distinct(rows, self.scores[rows], BORDERLINE), True)

    def _distinct(self, rows: Labels, order: NDArray, count: int) -> Labels:
        rows = rows[np.argsort(order, kind="stable")[:CONSIDERED]]
        vectors = self.training.space.directions[rows]
        cosines = (vectors @ vectors.T).toarray()
        kept: list[int] = []
        for place in range(len(rows)):
            if len(kept) < count and (cosines[place, kept] < TOO_ALIKE).all():
                kept.append(place)
        return rows[kept]

    def _quote(self, rows: Labels, with_runner_up: bool) -> list[dict[str, Any]]:
        choice = Choice(self.choice.cluster[rows], self.choice.runner_up[rows], self.choice.certainty[rows])
        deciding = self.assigner.deciding_terms(self.training.counts[rows], choice)
        quotes = []
        for place, (row, whole) in enumerate(zip(rows.tolist(), self.wording.own_texts(rows), strict=True)):
            text = masked(" ".join(whole.split()))
            text = text if len(text) <= QUOTED_LETTERS else text[:QUOTED_LETTERS].rstrip() + "…"
            columns = deciding.indices[deciding.indptr[place] : deciding.indptr[place + 1]]
            terms = {self.training.vocabulary.terms[column] for column in columns}
            quote = {"text": text, "score": float(self.scores[row])}
            quote["matched_terms"] = self.wording.occurrences(terms, row, text)
            if with_runner_up:
                quote["runner_up_id"] = int(self.assigner.cluster_ids[choice.runner_up[place]])
            quotes.append(quote)
        return quotes
