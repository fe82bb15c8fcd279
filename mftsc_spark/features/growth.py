"""A model's vocabulary, grown by a night's words."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from mftsc_spark.features.sample import Sample
from mftsc_spark.features.training import TrainingSet, stored_spellings
from mftsc_spark.features.vocabulary import UNKNOWN, Vocabulary
from mftsc_spark.matrices import Floats, document_frequencies, members
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.text.lexicon import is_topical
from mftsc_spark.text.tokenizer import commonest_forms

FEWEST_HOLDERS = 2  # rows, for a new term


def encode_after(
    sample: Sample, earlier: Vocabulary, uses: Floats, documents: float, settings: FitSettings
) -> TrainingSet:
    """Over the earlier terms that are still in use, and the sample's. The commonest come first.

    The earlier idf is from so many `documents`, and each term has these `uses` left in the model's sums.
    """
    tokenizer = replace(earlier.tokenizer, dictionary=None)  # which could not stem a new word
    tokenized = tokenizer.tokenize(sample.documents.texts)
    spellings, found = stored_spellings(tokenized, sample, settings.fewest_rows), tokenized.count()
    forms = commonest_forms(spellings) | dict(zip(earlier.terms, earlier.forms, strict=True))

    before = np.where(earlier.is_topical, (documents + 1) / np.exp(earlier.idf), documents)
    holders = defaultdict(
        float, {term: held for term, held, used in zip(earlier.terms, before, uses, strict=True) if used}
    )
    rows = found.counts.sign().T @ sample.documents.weights
    for term, texts, count in zip(found.terms, document_frequencies(found.counts), rows, strict=True):
        if term in earlier.columns or (is_topical(term) and term in forms and count >= FEWEST_HOLDERS):
            holders[term] += texts
    holders.pop(UNKNOWN, None)
    terms = (UNKNOWN, *sorted(sorted(holders, key=lambda term: (-holders[term], term))[: settings.max_terms]))

    held = np.array([holders[term] for term in terms]).clip(1, documents + len(sample.rows))
    idf = np.log((documents + len(sample.rows) + 1) / held) * list(map(is_topical, terms))
    words = frozenset(word for _, word in spellings)
    pinned = tokenizer.pinned(tokenized, terms, words, earlier.tokenizer.dictionary)
    vocabulary = Vocabulary(
        pinned, terms, tuple(map(forms.__getitem__, terms)), idf.astype(np.float32), earlier.boilerplate
    )
    onto = members(vocabulary.places_of(earlier) + 1, len(terms) + 1)[1:].T
    boilerplate = (earlier.boilerplate @ onto).tocsr().astype(earlier.boilerplate.dtype).sorted_indices()
    embedder = earlier.embedder and earlier.embedder.over(terms, earlier.places_of(vocabulary))
    vocabulary = replace(vocabulary, boilerplate=boilerplate, embedder=embedder)
    features = vocabulary.features(tokenized, sample.documents.vectors)
    return TrainingSet.of(vocabulary, features, sample, settings.fewest_rows, words)
