"""Whether the documents that a model gives a subtopic are like those that it had."""

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.features.vectors import tfidf_with_unknowns
from mftsc_spark.features.vocabulary import Features
from mftsc_spark.matrices import Floats, Labels, entry_rows, members, row_sums
from mftsc_spark.topics.tree import Sums

MOST_USUAL = 0.5  # so that a subtopic of near copies is known again in other words


def typicality(features: Features, idf: Floats, sums: Sums, subtopics: Labels) -> Floats:
    """Each document's cosine to its subtopic, over the one that is usual there. 0 with no subtopic."""
    lengths, sizes = np.sqrt(row_sums(sums.tfidf, sums.tfidf.data**2)).clip(1e-6), sums.sizes.clip(1)
    # The cosine of a document that was left out of the sum.
    usual = (np.maximum(lengths - sizes / lengths, lengths / 4) / sizes).clip(max=MOST_USUAL)
    # On a night of few topics, their own words may pass for boilerplate.
    clean, raw = (tfidf_with_unknowns(each, idf) for each in (features.counts, features.raw_counts))
    centres = sums.tfidf.sorted_indices()
    products = (
        row_sums(each, each.data * centres[subtopics[entry_rows(each)], each.indices])
        for each in (clean, raw)
    )
    return (
        np.maximum(*products)
        * (subtopics >= 0)
        / (lengths * usual * _crowding(raw, subtopics, usual))[subtopics]
    )


def _crowding(tfidf: csr_array, subtopics: Labels, usual: Floats) -> Floats:
    """By subtopic: how much more its documents have in common than it explains.

    Another subject that shares a word with a subtopic is like it too, but far more like itself.
    """
    own = members(subtopics + 1, len(usual) + 1)[1:]
    sizes, sums = own.sum(axis=1), own @ tfidf
    expected = sizes + sizes * (sizes - 1) * usual**2
    return np.sqrt(row_sums(sums, sums.data**2) / expected.clip(1)).clip(1)
