"""The caches and blocks behind a count, against counting word by word."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from mftsc_spark.features.matrices import tallied
from mftsc_spark.text import chunk_table, piece_cache, tokenizer
from mftsc_spark.text.lexicon import shared_lexicon
from mftsc_spark.text.tokenizer import TermCounter, Tokenizer
from mftsc_spark.text.words import words

# Many share their first 8, 16 or 32 bytes, or end right at those lengths.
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


def word_by_word(text):
    lexicon = shared_lexicon("en", (), False, True)
    found = (word for chunk in text.replace("\0", " ").split() for word in words(chunk))
    return Counter(term for word in found for term, _ in lexicon.terms(word, detailed=True))


@pytest.mark.parametrize(
    ("cache_bits", "block_bytes", "most_entries"), [(20, 1 << 20, 10**6), (2, 300, 10**6), (8, 300, 60)]
)
def test_counts_hold_whatever_the_caches_keep(monkeypatch, cache_bits, block_bytes, most_entries):
    monkeypatch.setattr(tokenizer, "CACHE_BITS", cache_bits)
    monkeypatch.setattr(tokenizer, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(chunk_table, "MOST_ENTRIES", most_entries)
    monkeypatch.setattr(piece_cache, "FEW_PIECES", 5)
    monkeypatch.setattr(piece_cache, "MOST_PIECES", 500)
    counter = TermCounter(Tokenizer(detailed=True))
    for seed in range(3):
        texts = random_texts(seed)
        rows = counter.count(pa.array(["sliced off", *texts])[1:]).toarray()
        bags = [{counter.terms[column]: row[column] for column in row.nonzero()[0]} for row in rows]
        assert bags == list(map(word_by_word, texts))


@pytest.mark.parametrize("shape", [(5, 4), (2047, (1 << 20) - 1), (2048, (1 << 20) - 1), (70_000, 70_000)])
def test_pairs_are_tallied_at_any_size(shape):
    rows, columns = (np.random.default_rng(n).choice([0, 1, n - 1], 50).astype(np.int32) for n in shape)
    rows[0] = 0
    counts = tallied(rows, columns, shape).tocoo()
    found = dict(zip(zip(counts.row, counts.col, strict=True), counts.data, strict=True))
    assert found == Counter(zip(rows, columns, strict=True))
