"""Learn an embedder from some texts' vectors: principal components, then a vector for every term."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from mftsc_spark.features.documents import Documents, byte_sizes
from mftsc_spark.features.embedder import Embedder, EmbeddingRecord, log_counts
from mftsc_spark.features.encoder import Encoder
from mftsc_spark.features.points import directions, squares
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Floats, inverse_frequencies, scale_columns, unit_rows, used_columns
from mftsc_spark.text.privacy import with_placeholders

COMPONENTS, AXES_STEPS = 64, 12  # more components add detail that is not subject
UNUSUAL = 0.1  # of the vectors, which lie furthest off the components
RIDGE, RIDGE_STEPS = 0.5, 20
OPENING_LETTERS = 240  # so that long texts do not spend the budget on a few documents
BYTES_PER_TOKEN, MARKS_PER_TEXT = 4, 2  # an estimate that needs no encoder's own tokenizer
SPARE = 3  # times the texts that would fill the budget are cleaned, since that shortens them
MOST_LEARNED_FROM = 10_000  # documents that bring vectors


def from_encoder(training: TrainingSet, encoder: Encoder, tokens: int) -> Embedder:
    """It reads the openings of the first documents, which are a random choice, masked and cleaned."""
    vocabulary, texts = training.vocabulary, training.documents.texts
    sizes = byte_sizes(texts).clip(max=OPENING_LETTERS) / BYTES_PER_TOKEN
    texts = texts[: SPARE * sizes.cumsum().searchsorted(tokens)]
    own = pc.replace_substring_regex(vocabulary.tokenizer.own_words(texts), r"\s+", " ")
    openings = pc.utf8_slice_codeunits(own, 0, OPENING_LETTERS)
    is_cut = pc.greater(pc.utf8_length(own), OPENING_LETTERS)
    openings = pc.if_else(is_cut, pc.replace_substring_regex(openings, r" \S{0,20}$", ""), openings)
    shown = pa.array(map(with_placeholders, openings.to_pylist()), pa.string())
    spent = np.cumsum(byte_sizes(shown) / BYTES_PER_TOKEN + MARKS_PER_TEXT)
    read = slice(spent.searchsorted(tokens, "right"))
    counts = vocabulary.encode(Documents.of(openings[read], 4 * OPENING_LETTERS)).raw_counts
    return _distilled(training, counts, encoder(shown[read].to_pylist()), encoder=encoder.name)


def from_vectors(training: TrainingSet, column: str) -> Embedder:
    """The terms' vectors serve texts that bring none: a person's examples, and names."""
    rows = slice(MOST_LEARNED_FROM)
    return _distilled(
        training, training.features.counts[rows], training.documents.vectors[rows], column=column
    )


def _distilled(
    training: TrainingSet,
    counts: csr_array,
    vectors: Floats,
    *,
    encoder: str | None = None,
    column: str | None = None,
) -> Embedder:
    vectors = directions(vectors)
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    axes = _principal_axes(centred)
    axes = axes / np.quantile(squares(directions(centred) @ axes), UNUSUAL).clip(1e-6) ** 0.5
    # Stop words count in full: "not" and "why" are part of what a short text means.
    idf = inverse_frequencies(training.features.counts)
    idf[0] = 0
    terms, tfidf = used_columns(unit_rows(scale_columns(log_counts(counts), idf)))
    term_vectors = np.zeros((len(idf), axes.shape[1]), np.float32)
    term_vectors[terms] = idf[terms, None] * _ridge(tfidf, centred @ axes)
    record = EmbeddingRecord(encoder=encoder, vectors=column, dimensions=len(mean), weight=1)
    return Embedder(record, mean, axes, term_vectors)


def _principal_axes(centred: Floats) -> Floats:
    """By subspace iteration, since a whole decomposition takes the cube of the dimensions."""
    axes = np.random.default_rng(0).standard_normal((centred.shape[1], COMPONENTS), np.float32)
    for _ in range(AXES_STEPS):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    return axes


def _ridge(inputs: csr_array, targets: Floats) -> Floats:
    """(terms, targets), by conjugate gradients on all the targets as one system."""
    moments = inputs.T @ targets

    def normal(flat: Floats) -> Floats:
        return (inputs.T @ (inputs @ flat.reshape(moments.shape))).ravel() + RIDGE * flat

    system = LinearOperator((moments.size, moments.size), normal, dtype=np.float32)
    return cg(system, moments.ravel(), maxiter=RIDGE_STEPS)[0].reshape(moments.shape)
