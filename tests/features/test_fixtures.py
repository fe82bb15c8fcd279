"""Boilerplate that only a corpus can show."""

import random

import pyarrow as pa
import pytest

from benchmarks.labelled import everything
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.fit_settings import FitSettings

SPEAKERS = ["Zorvik Qa", "ylmet_b", "Xandu"]
FOOTER = (
    "registered under number nine whose office is on quayside each branch is a separate entity with no duty"
)


def cut_short(rng):
    return " ".join(FOOTER.split()[: rng.randint(8, 18)])


FRAMES = {
    "speakers": lambda rng, text: f"{rng.choice(SPEAKERS)}: {text}",
    "handles": lambda rng, text: f"@{rng.choice(['AirOne', 'AirTwo'])} {text} @friend{rng.randrange(999)}",
    "placeholders": lambda rng, text: f"[EXTERNAL] {text} {{first_name}}",
    "lines": lambda rng, text: (
        f"### Describe it\n{text}\n{rng.choice(['Von meinem Handy', '_No response_'])}"
    ),
    "footers": lambda rng, text: f"{text} {cut_short(rng)}" if rng.random() < 0.5 else text,
}


def own_words(texts):
    tokenizer = everything(texts).tokenizer(FitSettings())
    return [text.split() for text in tokenizer.own_words(pa.array(texts)).to_pylist()]


@pytest.fixture(scope="module")
def corpus(synthetic):
    return synthetic.corpus(dict.fromkeys("abcd", 60), length=10)


@pytest.mark.parametrize("kind", FRAMES)
def test_what_texts_on_any_subject_have_goes(corpus, kind):
    rng, (texts, _) = random.Random(0), corpus
    assert own_words([FRAMES[kind](rng, text) for text in texts]) == [text.split() for text in texts]


@pytest.mark.parametrize(
    "frame", ["{0}ware: {1}", "[{0}ware] {1}", "Trouble with {0}ware\n{1}", "{1} @{0}ware"]
)
def test_what_goes_with_one_subject_stays(corpus, frame):
    texts = [frame.format(topic, text) for text, topic in zip(*corpus, strict=True)]
    assert own_words(texts) == [text.split() for text in texts]


def test_a_label_that_is_also_an_ordinary_word_stays(corpus):
    rng = random.Random(0)
    texts = [rng.choice(["Price: ", "Price: ", "the price ", ""]) + text for text in corpus[0]]
    assert own_words(texts) == [text.split() for text in texts]


def test_a_saved_model_cleans_as_its_fit_did_unless_told_not_to(corpus, fitted):
    rng, (texts, _) = random.Random(0), corpus
    framed = [FRAMES["speakers"](rng, FRAMES["footers"](rng, text)) for text in texts]
    cleaning, plain = (
        TopicModel.from_stored(fitted(framed, k=4, clean=each).model.stored) for each in (True, False)
    )
    assert cleaning.assign(framed) == cleaning.assign(texts)
    assert plain.assign(framed) != plain.assign(texts)
    assert ["zorvik" in each.vocabulary.forms for each in (cleaning, plain)] == [False, True]
    assert plain.record.templates == 0
