import numpy as np
import pytest

from benchmarks.labelled import everything
from mftsc_spark.features.distillation import RIDGE, from_vectors
from mftsc_spark.features.training import encode
from mftsc_spark.settings.fit_settings import FitSettings


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def test_term_vectors_equal_the_exact_ridge_regression(synonyms):
    texts, settings = synonyms.corpus(20)[0], FitSettings()
    sample = everything(texts, synonyms(texts))
    training = encode(sample, sample.tokenizer(settings), settings, ())
    embedder, counts = from_vectors(training, "v"), training.features.counts.toarray()[:, 1:]

    idf = np.log((len(counts) + 1) / (counts > 0).sum(axis=0))
    inputs, vectors = unit(np.log1p(counts) * idf), unit(training.documents.vectors)
    targets = (vectors - vectors.mean(axis=0)) @ embedder.axes
    exact = np.linalg.solve(inputs.T @ inputs + RIDGE * np.eye(len(idf)), inputs.T @ targets)
    assert embedder.term_vectors[1:] == pytest.approx(idf[:, None] * exact, abs=0.005)
