"""Counting a batch at once, against counting word by word."""

import random
from collections import Counter

import pyarrow as pa
import pytest

from mftsc_spark.text.languages import stop_words
from mftsc_spark.text.lexicon import Lexicon, library_stemmer
from mftsc_spark.text.tokenizer import Tokenizer

LONG = "hydroxychloroquinexz" * 2
WORDS = [LONG[:n] + end for n in range(2, 36) for end in ("", "b", "é")] + ["ink-jet", "The", "42", "(ink)"]


def random_texts(seed):
    draw = random.Random(seed)
    spaces = [" ", " ", "\n", "\0", "  "]
    texts = [
        "".join(draw.choice(spaces) + word for word in draw.choices(WORDS, k=draw.randrange(12)))
        for _ in range(200)
    ]
    return [text[1:] + draw.choice(["", " ", "\0"]) for text in texts]


def english(room):
    stem, listed = library_stemmer("en"), stop_words("en")
    return Lexicon(stem, listed, stop_words("zh"), (), japanese=False, korean=False, detailed=True, room=room)


def word_by_word(text):
    lexicon = english(room=0)
    found = (word for chunk in text.replace("\0", " ").split() for word in lexicon.words(chunk))
    return Counter(term for word in found for term, _ in lexicon.tokens(word))


@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_counting_word_by_word(seed):
    texts = random_texts(seed)
    found = Tokenizer(detailed=True).tokenize(pa.array(["sliced off", *texts])[1:]).count()
    bags = [
        {found.terms[column]: row[column] for column in row.nonzero()[0]} for row in found.counts.toarray()
    ]
    assert bags == list(map(word_by_word, texts))


def test_a_full_lexicon_forgets_and_answers_alike():
    small, large = english(room=1000), english(room=10**9)
    assert [small[word] for word in WORDS * 2] == [large[word] for word in WORDS * 2]
    assert len(small) <= 8 < len(large) == len(WORDS)
