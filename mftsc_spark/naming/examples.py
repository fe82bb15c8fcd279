"""Documents to quote: typical ones, and ones on a border."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.features.matrices import Labels
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.naming.phrases import Wording
from mftsc_spark.text.privacy import masked
from mftsc_spark.topics.predictor import Prediction, Predictor
from mftsc_spark.topics.topic import Example

TYPICAL, BORDERLINE = 5, 3
QUOTED_LETTERS = 360
CONSIDERED = 40
TOO_ALIKE = 0.7  # cosine


@dataclass(frozen=True)
class Examples:
    training: TrainingSet
    predictor: Predictor
    found: Prediction
    wording: Wording

    def typical(self, rows: Labels) -> list[Example]:
        tfidf = self.training.vectors.tfidf[rows]
        centre = tfidf.T @ np.sqrt(self.training.documents.weights[rows], dtype=np.float32)
        return self._quote(self._distinct(rows, -(tfidf @ centre) * (1 + self.found.score[rows]), TYPICAL))

    def borderline(self, rows: Labels) -> list[Example]:
        runner_up, score = self.found.runner_up, self.found.score
        rows = rows[(runner_up[rows] >= 0) & (score[rows] > 0) & (score[rows] < 0.5)]
        rows = self._distinct(rows, score[rows], BORDERLINE)
        rivals = self.predictor.cluster_ids[runner_up[rows]].tolist()
        return [each.but(runner_up_id=rival) for each, rival in zip(self._quote(rows), rivals, strict=True)]

    def _distinct(self, rows: Labels, order: NDArray, count: int) -> Labels:
        rows = rows[np.argsort(order, kind="stable")[:CONSIDERED]]
        vectors = self.training.vectors.tfidf[rows]
        cosines = (vectors @ vectors.T).toarray()
        kept: list[int] = []
        for place in range(len(rows)):
            if len(kept) < count and (cosines[place, kept] < TOO_ALIKE).all():
                kept.append(place)
        return rows[kept]

    def _quote(self, rows: Labels) -> list[Example]:
        counts, found = self.training.features.counts[rows], self.found
        deciding = self.predictor.deciding_terms(counts, found.cluster[rows], found.runner_up[rows])
        quotes = []
        for place, (row, whole) in enumerate(zip(rows.tolist(), self.wording.clean_texts(rows), strict=True)):
            text = masked(" ".join(whole.split()))
            text = text if len(text) <= QUOTED_LETTERS else text[:QUOTED_LETTERS].rstrip() + "…"
            terms = {self.training.vocabulary.terms[column] for column in deciding[[place]].indices}
            matched = self.wording.occurrences(terms, row, text)
            quotes.append(Example(text=text, score=found.score[row], matched_terms=matched))
        return quotes
