import random

import numpy as np
import pytest
from scipy.sparse import csr_array

from mftsc_spark.clustering.reassignment import information
from mftsc_spark.clustering.smoothing import BACKGROUND_MASS, background_of
from mftsc_spark.features.points import no_embeddings
from mftsc_spark.features.vectors import Vectors


@pytest.mark.parametrize("seed", range(3))
def test_the_information_equals_taking_each_document_out(seed):
    rng = np.random.default_rng(seed)
    dense, labels = rng.poisson(0.8, (30, 12)).astype(np.float32), np.arange(30) % 4
    background = background_of(csr_array(dense))

    def likelihood(labels):
        padding, total = BACKGROUND_MASS * dense.sum() / (labels.max() + 1), 0
        for row, counts in enumerate(dense):
            others = dense[labels == labels[row]].sum(axis=0) - counts
            size = others.sum() + padding
            total += counts @ np.log((others + background * (size + padding)) / size)
        return total

    expected = (likelihood(labels) - likelihood(0 * labels)) / dense.sum()
    vectors = Vectors(csr_array(dense), csr_array(dense), no_embeddings(len(dense)))
    assert information(vectors, labels) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("count", "size"), [(3, 300), (12, 60), (40, 40), (140, 30)])
def test_without_k_there_are_about_as_many_topics_as_subjects(synthetic, fitted, ids_of, nmi, count, size):
    texts, subjects = synthetic.corpus(dict.fromkeys(map(str, range(count)), size), length=20, own=0.8)
    model = fitted(texts).model
    assert len(model.topics) == pytest.approx(count, rel=0.2)
    assert nmi(subjects, [each or 0 for each in ids_of(model, texts)]) > 0.93


def test_short_texts_on_narrow_subjects_are_told_apart_although_the_subjects_share_words(
    synthetic, fitted, ids_of, nmi
):
    """Each subject is a thing and what went wrong with it."""
    rng, filler = random.Random(0), synthetic.words("filler", 150)
    subjects = [
        (thing, fault) for thing in synthetic.words("thing", 8) for fault in synthetic.words("fault", 6)
    ] * 60
    texts = [
        " ".join([*each, rng.choice(synthetic.words(str(each), 4)), rng.choice(filler)]) for each in subjects
    ]
    model = fitted(texts).model
    assert 40 <= len(model.topics) <= 80
    assert nmi(list(map(str, subjects)), [each or 0 for each in ids_of(model, texts)]) > 0.93


@pytest.mark.parametrize("other", ["und der die nicht", "的"])
def test_each_language_has_its_own_subjects(synthetic, fitted, ids_of, nmi, other):
    english, subjects = synthetic.corpus(dict.fromkeys("abcd", 200), length=12)
    foreign, more = synthetic.corpus(dict.fromkeys("wxyz", 100), length=12, own=0.45)
    common = dict(zip(synthetic.words("common", 400), synthetic.words("other", 400), strict=True))
    foreign = [" ".join([other, *(common.get(word, word) for word in text.split())]) for text in foreign]
    model = fitted([f"the and with this {text}" for text in english] + foreign).model
    assert len(model.vocabulary.tokenizer.languages) == 2
    assert nmi(more, [each or 0 for each in ids_of(model, foreign)]) > 0.85
    assert nmi(subjects, [each or 0 for each in ids_of(model, english)]) > 0.85
