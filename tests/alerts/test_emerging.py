"""Emerging issues, with no JVM."""

import random
from collections import Counter
from itertools import combinations, islice

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.labelled import watched
from mftsc_spark.alerts.evidence import seed_cells
from mftsc_spark.alerts.hashing import CELLS, MOST_PAIRED, OUTLANDISH_WORDS, WORDS, Words
from mftsc_spark.alerts.lookout import Lookout
from mftsc_spark.alerts.sketch import Sketch
from mftsc_spark.alerts.surprise import CellComparison
from mftsc_spark.text.tokenizer import Tokenizer

TOPICS = "abcdef"


def sketch(texts):
    return Sketch.of(Words.of(Tokenizer(detailed=True).tokenize(pa.array(texts, pa.string()))))


@pytest.fixture(scope="module")
def night(synthetic):
    def night(seed, size=100, names=TOPICS):
        return synthetic.corpus(dict.fromkeys(names, size), seed=seed, length=10)[0]

    return night


@pytest.fixture(scope="module")
def model(fitted, night):
    return fitted(night(0, 300), k=6).model


@pytest.fixture(scope="module")
def lookout(model, night):
    return Lookout.parse(watched(Lookout.none(), model, night(0, 300), are_new=False)[0].data)


@pytest.fixture(scope="module")
def watch(model, lookout):
    return lambda texts, lookout=lookout: watched(lookout, model, np.array(texts, object), has_learned=False)


def outage(synthetic, rows, words="Checkout page frozen", seed=0):
    rng = random.Random(seed)
    return [f"{words} {' '.join(rng.sample(synthetic.words('common', 400), 2))}" for _ in range(rows)]


def test_a_sketch_counts_what_brute_force_does_in_any_parts():
    rng, words = random.Random(0), [f"{a}{b}x" for a in "bdfgk" for b in "aeiouy"]
    texts = [" ".join(rng.choices(words, k=rng.choice([0, 1, 3, 8, 90]))) + " the" for _ in range(200)]
    wanted = Counter()
    for held in (sorted(set(text.split()) - {"the"}) for text in texts):
        wanted.update([*held, *(combinations(held, 2) if len(held) <= MOST_PAIRED else ())])
    whole, parts = sketch(texts), sketch(texts[:70]) + sketch([]) + sketch(texts[70:])
    assert sorted(whole.counts.data) == sorted(wanted.values())
    assert (whole.counts != parts.counts).nnz == 0 and whole.rows == parts.rows


def test_surprise_is_how_seldom_random_deals_give_as_much():
    rng = np.random.default_rng(0)
    totals, cells = np.r_[np.full(100, 400), rng.integers(3, 30, 3000)], np.arange(3100, dtype=np.int32)
    dealt = (rng.binomial(totals, 0.2) for _ in range(100))
    found = [
        len(CellComparison(Sketch.at(cells, each, 1), Sketch.at(cells, totals - each, 4), 5).above(0, 99))
        for each in dealt
    ]
    assert 0.6 < np.mean(found) < 1.3


def test_one_issue_is_one_alert_in_words_that_the_model_lacks_and_alerts_once(watch, night, synthetic):
    texts = outage(synthetic, 12)
    later, (alert,) = watch(night(1) + texts)
    assert "checkout page" in alert.name.lower() and (alert.rows, alert.expected) == (12, 0)
    assert {"checkout", "page", "frozen"} <= set(alert.terms)
    assert alert.examples and {each.text for each in alert.examples} <= set(texts)
    assert b"frozen" not in later.data
    assert watch(night(2) + outage(synthetic, 60, seed=1), Lookout.parse(later.data))[1] == []


def test_two_issues_are_two_alerts_even_beside_a_flood(watch, night, synthetic):
    _, alerts = watch(night(1) + outage(synthetic, 15) + ["Buy cheap watches"] * 20_000)
    assert [each.rows for each in alerts] == [20_000, 15]


def test_outlandish_rows_alert_by_words_that_are_common_elsewhere(watch, night, synthetic):
    rng, common = random.Random(0), synthetic.words("common", 400)

    def outlandish(words, rows):
        names = iter(synthetic.words(rng.random(), 6 * rows))
        return [" ".join([*rng.sample(words, 3), *islice(names, 6)]) for _ in range(rows)]

    usual = outlandish(common[10:], 300)  # so that being outlandish is no news
    lookout, _ = watch(night(0, 300) + usual, Lookout.none())
    _, (alert,) = watch(night(1, 300) + usual + outlandish(common[:10], 30), lookout)
    assert set(alert.terms) <= set(common[:10]) and 25 <= alert.rows <= 40
    assert watch(night(1, 300) + usual + outlandish(common[10:], 30), lookout)[1] == []


@pytest.mark.parametrize(
    ("table", "words", "is_read"),
    [(WORDS, 9, False), (OUTLANDISH_WORDS, 1, False), (OUTLANDISH_WORDS, 2, True)],
)
def test_a_large_night_is_read_again_when_outlandish_rows_share_new_words(table, words, is_read):
    cells = np.arange(2000, dtype=np.int32)
    history = Sketch.at(np.r_[cells, cells + OUTLANDISH_WORDS * CELLS], np.tile(1 + cells % 40, 2), 100_000)
    new = np.unique(np.r_[cells[:words] + 5000, cells[:words] + 5000 + table * CELLS])
    tonight = history + Sketch.at(new, np.full(len(new), 5), 5)
    assert bool(len(seed_cells(CellComparison(tonight, history, 5)))) == is_read


def test_fewer_rows_than_asked_for_make_no_alert(watch, night, synthetic):
    assert watch(night(1) + outage(synthetic, 4))[1] == []


def test_quiet_tiny_and_partial_nights_have_no_alert(watch, night):
    nights = [*map(night, range(1, 11)), night(1, 5), night(1, 200, "a"), night(1, 150, "ab")]
    assert [alert for each in nights for alert in watch(each)[1]] == []


def test_the_night_after_a_flood_is_quiet(watch, night):
    later, _ = watch(night(1) + ["Buy cheap watches"] * 20_000)
    assert watch(night(2), later)[1] == []
