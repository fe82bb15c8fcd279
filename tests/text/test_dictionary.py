import random
from dataclasses import replace

import pytest
from nltk.stem.snowball import SnowballStemmer

from mftsc_spark import TopicModel, UserError
from mftsc_spark.text import tokenizer
from mftsc_spark.text.dictionary import Dictionary, Stemming

GERMAN = ["Die Häuser und der Garten sind nicht zu verkaufen", "Das Haus ist nicht mit dem Drucker verbunden"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("language", ["english", "german", "spanish"])
def test_the_learnt_stemmer_agrees_with_the_library_on_the_words_that_it_saw(seed, language):
    rng, library = random.Random(seed), SnowballStemmer(language).stem
    endings = ["", "s", "es", "ed", "ing", "er", "ation", "en", "ung", "ando", "ía", "ly", "e"]
    words = {
        "".join(rng.choices("aäeilnrst", k=rng.randint(2, 4))) + rng.choice(endings) for _ in range(3000)
    }
    stem_of = {word: library(word) for word in words}
    stems = set(rng.sample(sorted(set(stem_of.values())), 500))
    learnt = Stemming.learn(stem_of, stems)
    found = {word: learnt.stem(word, stems) for word in words}
    assert {w: s for w, s in found.items() if s in stems} == {w: s for w, s in stem_of.items() if s in stems}


def test_an_unseen_word_is_read_by_its_ending():
    stem_of = {
        "invoices": "invoic",
        "charges": "charg",
        "cards": "card",
        "computer": "comput",
        "corn": "corn",
    }
    stems = {"refund", "updat", "corn", "card"}
    learnt = Stemming.learn(stem_of, stems)
    found = [learnt.stem(word, stems) for word in ("refunds", "updates", "corner", "zebras")]
    assert found == ["refund", "updat", "corner", "zebras"]


def test_other_stems_and_stop_words_in_the_libraries_change_nothing(fitted, tickets, monkeypatch):
    texts = [row["text"] for row in tickets[:300]] + [f"{text} {n}" for text in GERMAN for n in range(5)]
    model = fitted(texts[100:], k=6, stop_words=["laptops"]).model
    texts += ["my toners, routers and laptop", "the printers were jamming"]
    expected = model.assign(texts, explain=True)
    assert model.vocabulary.tokenizer.languages == ("en", "de")
    assert {row.status for row in expected[-2:]} == {"assigned"}

    monkeypatch.setattr(SnowballStemmer, "__init__", None)
    monkeypatch.setattr(tokenizer, "stop_words", None)
    tokenizer._lexicons.cache_clear()
    assert TopicModel.from_stored(model.stored).assign(texts, explain=True) == expected


def test_another_segmenter_is_refused_by_assign_and_taken_up_by_a_refit(fitted):
    texts = ["打印机没有墨水", "打印机卡纸", "密码无法登录", "忘记密码"]
    model = fitted(texts, k=2).model
    reader = model.vocabulary.tokenizer
    older = Dictionary.of(reader.dictionary.lists.but(segmenters={"rjieba": "0.0.1"}))
    model = replace(model, vocabulary=replace(model.vocabulary, tokenizer=replace(reader, dictionary=older)))
    with pytest.raises(UserError, match=r"rjieba==0\.0\.1"):
        model.assign(texts)
    assert {row.cluster_id for row in fitted(texts, model, k=2).model.assign(texts)} == {0, 1}
