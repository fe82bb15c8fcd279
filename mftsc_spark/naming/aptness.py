"""How near a phrase is in meaning to a group of texts, where the fit has embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.features.points import directions, no_embeddings
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Floats, Labels

SHARPNESS = 3  # a phrase's worth is multiplied by e to this times its cosine


@dataclass(frozen=True)
class Aptness:
    terms: Floats  # a vector for each of a phrasebook's
    texts: Floats

    @classmethod
    def of(cls, training: TrainingSet, terms: Iterable[str], documents: Labels) -> Self:
        """Each text is one of the `documents`."""
        vocabulary, texts = training.vocabulary, training.features.embeddings[documents]
        columns = [vocabulary.columns.get(term, 0) for term in terms]
        if vocabulary.embedder and texts.shape[1]:
            return cls(vocabulary.embedder.term_vectors[columns], texts)
        return cls(no_embeddings(len(columns)), texts)

    def centre(self, texts: Labels, weights: NDArray[np.float64]) -> Floats:
        return weights.astype(np.float32) @ self.texts[texts]

    def factor(self, terms: list[int], centre: Floats) -> float:
        if not len(centre):  # there are only words
            return 1
        phrase, group = directions(np.stack([self.terms[terms].sum(axis=0), centre]))
        return float(np.exp(SHARPNESS * phrase @ group))
