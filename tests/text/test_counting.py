"""Counting a batch at once, against counting word by word."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from mftsc_spark.text.languages import stop_words
from mftsc_spark.text.lexicon import Lexicon, library_stemmer
from mftsc_spark.text.piece_cache import PieceCache
from mftsc_spark.text.token_table import MOST_MAPPINGS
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
    assert found.terms == sorted(found.terms)
    bags = [
        {found.terms[column]: row[column] for column in row.nonzero()[0]} for row in found.counts.toarray()
    ]
    assert bags == list(map(word_by_word, texts))


def test_a_full_lexicon_forgets_and_answers_alike():
    small, large = english(room=1000), english(room=10**9)
    by_small, by_large = (
        [each.look_up(pa.array([word]))[1] for word in WORDS * 2] for each in (small, large)
    )
    assert [each.listed() for each in by_small] == [each.listed() for each in by_large]
    assert len(by_small[-1].table.terms) <= 8 < len(WORDS) <= len(by_large[-1].table.terms)


def test_remembered_columns_stay_right_while_the_table_grows_and_forgets():
    lexicon, draw = english(room=20_000), random.Random(0)
    for _ in range(60):
        found, key = lexicon.look_up(pa.array(draw.sample(WORDS, 30)))[1], draw.randrange(MOST_MAPPINGS + 1)

        def numbering(tokens, key=key):
            return [key + 10 * len(term) for term, _ in tokens]

        assert found.table.mapped(found.places, key, numbering).tolist() == numbering(found.listed())


def test_a_cache_with_more_pieces_than_slots_answers_rightly():
    numbers, missed = np.arange(12_000, dtype=np.int32), []
    padded = [str(number).zfill(number % 30) for number in numbers.tolist()]  # so every word of a key decides
    pieces, cache = pa.array(padded, pa.large_string()), PieceCache(10_000)

    def on_miss(some):
        missed.append(len(some))
        return some.cast(pa.int32()).to_numpy().copy()

    assert all((cache.numbers(pieces, on_miss) == numbers).all() for _ in range(2))
    assert missed[0] == len(numbers) > 2 * missed[1] > 0
