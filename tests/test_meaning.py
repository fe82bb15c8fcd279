import pickle
import sys

import numpy as np
import pytest

from benchmarks.labelled import everything
from mftsc_spark import TopicModel, UserError
from mftsc_spark.ancestry import Ancestry
from mftsc_spark.features.encoder import Encoder
from mftsc_spark.updating import update


@pytest.fixture(scope="module", params=["encoder", "vectors"])
def source(request, synonyms):
    """The arguments of a fit on these texts."""
    return lambda texts: {request.param: synonyms if request.param == "encoder" else synonyms(texts)}


@pytest.fixture(scope="module")
def model(fitted, synonyms, source):
    texts, _ = synonyms.corpus()
    return fitted(texts, k=4, **source(texts)).model


@pytest.fixture(scope="module")
def assigned(synonyms):
    def assigned(model, texts, column="cluster_id"):
        vectors = synonyms(texts) if model.predictor.dimensions else None
        return [getattr(row, column) for row in model.assign(texts, vectors=vectors)]

    return assigned


def agreement(one, other):
    return np.mean(np.equal(one, other))


def test_a_subject_is_one_topic_in_both_its_dialects_which_words_cannot_tell(
    model, fitted, synonyms, assigned, nmi
):
    texts, subjects = synonyms.corpus(seed=1)
    by_words = fitted(synonyms.corpus()[0], k=4).model
    with_meaning, without = ([each or 0 for each in assigned(it, texts)] for it in (model, by_words))
    assert nmi(subjects, with_meaning) > 0.95 > 0.8 > nmi(subjects, without)
    assert model.record.embeddings.weight > 0


def test_the_stored_model_is_whole_without_the_encoder(model, synonyms, assigned):
    texts, _ = synonyms.corpus(5, seed=1)
    loaded = TopicModel.from_stored(model.stored)
    assert assigned(loaded, texts, "score") == assigned(model, texts, "score")
    assert loaded.record.embeddings == model.record.embeddings
    assert b"Synonyms" not in pickle.dumps(model.predictor)


def test_a_rows_result_depends_on_that_row_alone(model, synonyms, assigned):
    texts, _ = synonyms.corpus(3, seed=1)
    assert [assigned(model, [text], "score")[0] for text in texts] == assigned(model, texts, "score")


def test_later_fits_and_updates_keep_the_ids_and_the_weight(model, fitted, synonyms, source, assigned):
    (texts, _), (more, _) = synonyms.corpus(), synonyms.corpus(30, seed=2)
    later = fitted(texts + more, model, k=4, **source(texts + more)).model
    updated = update(everything(more, source(more).get("vectors")), Ancestry.of(later)).model
    assert agreement(assigned(later, texts), assigned(model, texts)) > 0.98
    assert agreement(assigned(updated, texts), assigned(model, texts)) > 0.98
    assert updated.record.embeddings == later.record.embeddings == model.record.embeddings


def test_a_topic_that_misses_a_night_comes_back_under_its_id(model, fitted, synonyms, source, assigned):
    (texts, _), (fewer, _) = synonyms.corpus(), synonyms.corpus(subjects="ab")
    thin = fitted(fewer, model, k=4, **source(fewer)).model
    assert len(thin.topics) == 2
    back = fitted(texts, thin, k=4, **source(texts)).model
    updated = update(everything(texts, source(texts).get("vectors")), Ancestry.of(thin)).model
    assert agreement(assigned(back, texts), assigned(model, texts)) > 0.97
    assert agreement(assigned(updated, texts), assigned(model, texts)) > 0.97


def test_topics_go_on_by_words_alone_when_asked(model, fitted, synonyms, assigned):
    texts, _ = synonyms.corpus()
    later = fitted(texts, model, k=4, encoder="none").model
    assert later.record.embeddings is None
    assert agreement(assigned(later, texts), assigned(model, texts)) > 0.97


def test_examples_in_one_dialect_teach_a_topic_the_other_too(
    model, fitted, synonyms, synthetic, source, assigned
):
    texts, _ = synonyms.corpus(subjects="abcd")
    texts += synonyms.corpus(20, subjects="e")[0]
    examples, other = (synthetic.corpus({each: 8}, seed=5, length=8, own=0.8)[0] for each in ("e1", "e2"))
    first = fitted(texts, k=4, **source(texts)).model.teach("Fifth", examples)
    names = assigned(fitted(texts, first, k=4, **source(texts)).model, other, "cluster_name")
    assert names.count("Fifth") >= 7


def test_a_foreign_vector_gets_no_topic_though_its_words_are_known(fitted, synonyms):
    texts, _ = synonyms.corpus()
    wide = np.pad(synonyms(texts), ((0, 0), (0, 200)))
    model = fitted(texts, k=4, vectors=wide).model
    mixed = " ".join(text.split()[0] for text in texts[:12])
    assert model.assign([mixed], vectors=[np.roll(wide[0], 200)])[0].status == "no_topic"
    assert model.assign([mixed], vectors=wide[:1])[0].status == "assigned"


def test_a_rows_own_vector_places_it_and_a_bad_one_is_unreadable(fitted, synonyms):
    texts, _ = synonyms.corpus()
    vectors = synonyms(texts)
    model, good = fitted(texts, k=4, vectors=vectors).model, vectors[0].tolist()
    unknown = model.assign(["zzz qqq"] * 50, vectors=vectors[:50])
    known = model.assign(texts[:50], vectors=vectors[:50])
    assert agreement(*([row.cluster_id for row in rows] for rows in (unknown, known))) > 0.95

    (row,) = model.assign(["zzz"], explain=True, top=2, vectors=[good])
    assert (row.matched_terms, row.topics) == ([], [{"cluster_id": known[0].cluster_id, "share": 1}])

    bad = [None, [], good[1:], [*good, 1], [np.nan, *good[1:]], [np.inf, *good[1:]], [0] * len(good)]
    rows = model.assign([texts[0]] * len(bad) + ["", texts[0]], vectors=[*bad, None, good])
    assert [row.status for row in rows] == ["unreadable"] * len(bad) + ["empty", "assigned"]
    with pytest.raises(UserError, match="vectors in 'v', and needs one for each text"):
        model.assign(texts)
    with pytest.raises(UserError, match="without vectors"):
        fitted(texts, k=4).model.assign(texts, vectors=vectors)


@pytest.mark.parametrize("dimensions", [2, 8, 100])
def test_noise_earns_no_weight_and_changes_nothing(fitted, synthetic, dimensions):
    texts, _ = synthetic.corpus(dict.fromkeys("abcde", 80), length=8)
    noise = np.random.default_rng(0).normal(size=(len(texts), dimensions))
    model = fitted(texts, k=5, vectors=noise).model
    assert model.record.embeddings.weight == 0
    assert model.assign(texts, vectors=noise) == fitted(texts, k=5).model.assign(texts)


def test_the_encoder_reads_its_budget_once_and_no_secret(fitted, synonyms):
    texts, read = [f"kim@example.com {text} " * 9 for text in synonyms.corpus()[0]], []

    def encoder(given):
        read.append(given)
        return synonyms(given)

    model = fitted(texts, k=4, encoder=encoder, encoder_tokens=3000).model
    update(everything(texts), Ancestry.of(model)).model.assign(texts)
    (given,) = read
    assert 2900 < sum(len(text) / 4 + 2 for text in given) <= 3000
    assert not any("kim" in text for text in given)


@pytest.mark.parametrize("texts", [["lone text"], ["red apple", "green pear", "red pear"], ["copied"] * 5])
def test_a_tiny_corpus_can_be_fitted(fitted, source, assigned, texts):
    assert set(assigned(fitted(texts, **source(texts)).model, texts, "status")) == {"assigned"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"encoder": lambda texts: np.ones((3, 4))}, r"the shape \(3, 4\) for 16 texts"),
        ({"encoder": lambda texts: np.full((len(texts), 4), np.nan)}, "gave a NaN"),
        ({"encoder": lambda texts: texts}, "not a table of numbers"),
        ({"encoder": 7}, "Give a model's name or folder"),
        ({"encoder": len, "vectors": np.ones((16, 2))}, "Leave one out"),
        ({"encoder": len, "refine": False}, "--no-refine"),
    ],
)
def test_a_wrong_source_gets_one_message(fitted, synonyms, given, message):
    with pytest.raises(UserError, match=message):
        fitted(synonyms.corpus(2)[0], **given)


def test_a_function_must_be_given_again(fitted, synonyms):
    texts, _ = synonyms.corpus(10)
    with pytest.raises(UserError, match="Give it again"):
        fitted(texts, fitted(texts, encoder=synonyms).model)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(UserError, match=r"pip install --editable '\.\[encoder\]'"):
        Encoder.of("any/model")
