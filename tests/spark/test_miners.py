import re
from collections import Counter
from itertools import combinations
from operator import add

import numpy as np
import pytest
from chispa import assert_df_equality

from mftsc_spark.errors import UserError
from mftsc_spark.settings.fit_settings import MiningSettings
from mftsc_spark.spark import fpgrowth, miners, rdd_blocks, rdd_corpus
from mftsc_spark.spark.columns import ITEMS
from mftsc_spark.spark.miners import MinableCorpus
from mftsc_spark.spark.rdd_blocks import RddBlocks
from mftsc_spark.termsets.term_sets import TermSets

SETS = "items array<string>, freq long"


def random_baskets(seed):
    """100 rows: one item in all, a pair in exactly 7, another in 6, and an item of its own in each."""
    held = np.random.default_rng(seed).random((100, 6)) < [0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    return [
        ["all", f"own{row}", *(letter for letter, has in zip("abcdef", held[row], strict=True) if has)]
        + ["seven", "Seven", "seven"] * (row < 7)
        + ["six", "Six"] * (row > 93)
        for row in range(100)
    ]


BASKETS = random_baskets(0)


def frequent_sets(baskets, threshold):
    rows = [sorted(set(basket)) for basket in baskets]
    counts = Counter(s for row in rows for size in range(1, len(row) + 1) for s in combinations(row, size))
    return {terms: count for terms, count in counts.items() if count >= threshold}


def brute_force(baskets, threshold):
    frequent = frequent_sets(baskets, threshold)
    return {s: count for s, count in frequent.items() if not any(set(s) < set(other) for other in frequent)}


def named(mined):
    found = zip(mined.term_sets.sets, mined.term_sets.supports, strict=True)
    return {tuple(mined.terms[term] for term in terms): support for terms, support in found}


def frame_of(spark, sets):
    return spark.createDataFrame([(list(terms), count) for terms, count in sets.items()], SETS)


def corpus_of(spark, baskets, partitions=1):
    rows = spark.sparkContext.parallelize([(basket,) for basket in baskets], partitions)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rdd_corpus, "spread", lambda frame: frame)  # keep the partitions under test
        return MinableCorpus.of_baskets(spark.createDataFrame(rows, f"{ITEMS} array<string>"))


@pytest.fixture(scope="module")
def corpus(spark):
    with corpus_of(spark, BASKETS) as corpus:
        yield corpus


@pytest.fixture(scope="module")
def corpus_in_seven(spark):
    with corpus_of(spark, BASKETS[::-1], 7) as corpus:
        yield corpus


@pytest.mark.parametrize("partitioned", ["corpus", "corpus_in_seven"])
@pytest.mark.parametrize("miner", ["direct", "fpgrowth"])
def test_each_miner_equals_brute_force_at_exactly_7_in_100(request, spark, monkeypatch, partitioned, miner):
    if miner == "direct":
        monkeypatch.setattr(miners, "DRIVER_ENTRIES", 0)  # count on the executors
    with request.getfixturevalue(partitioned).mine(MiningSettings(min_support=0.07, miner=miner)) as (
        mined,
        record,
    ):
        assert (record.threshold, record.miner) == (7, miner)
        assert mined.terms == ["Seven", "a", "all", "b", "c", "d", "e", "f", "seven"]
        totals = mined.blocks.reduce(lambda counts: counts.sum(axis=0), add)
    assert totals.tolist() == [sum(basket.count(term) for basket in BASKETS) for term in mined.terms]
    expected = frame_of(spark, brute_force(BASKETS, 7))
    assert_df_equality(frame_of(spark, named(mined)), expected, ignore_row_order=True)


@pytest.mark.parametrize("partitions", [1, 7])
def test_the_maximal_filter_equals_brute_force(spark, partitions):
    baskets = random_baskets(1)
    frequent = frame_of(spark, {terms[::-1]: count for terms, count in frequent_sets(baskets, 4).items()})
    kept = fpgrowth.keep_maximal(frequent.repartition(partitions))
    assert_df_equality(
        kept, frame_of(spark, brute_force(baskets, 4)), ignore_row_order=True, ignore_nullable=True
    )


@pytest.mark.parametrize("miner", ["direct", "fpgrowth"])
@pytest.mark.parametrize(("support", "expected"), [(1.0, {("all",): 100}), (101, {})])
def test_a_set_in_every_row_and_nothing_frequent(corpus, miner, support, expected):
    with corpus.mine(MiningSettings(min_support=support, miner=miner)) as (mined, _record):
        assert named(mined) == expected


def test_max_support_drops_terms_first(corpus):
    with corpus.mine(MiningSettings(min_support=10, max_support=0.99)) as (mined, _record):
        assert named(mined) == brute_force([set(basket) - {"all"} for basket in BASKETS], 10)
    with (
        pytest.raises(UserError, match="below --min-support"),
        corpus.mine(MiningSettings(min_support=0.5, max_support=20)),
    ):
        pass


def test_only_the_commonest_terms_reach_the_driver(corpus_in_seven):
    assert corpus_in_seven.commonest_terms(least=1, most=7, limit=3) == {"Seven": 7, "seven": 7, "Six": 6}


def test_fpgrowth_is_avoided_or_refused_before_it_explodes(spark):
    shared = [f"t{number:02}" for number in range(40)]
    with corpus_of(spark, [shared] * 3) as corpus:
        with corpus.mine(MiningSettings(min_support=2), prefer_fpgrowth=True) as (mined, record):
            assert (named(mined), record.miner) == ({tuple(shared): 3}, "direct")
        with (
            pytest.raises(UserError, match="--miner direct"),
            corpus.mine(MiningSettings(min_support=2, miner="fpgrowth")),
        ):
            pass


def test_when_fpgrowth_is_the_miner_its_sets_are_the_result(corpus, monkeypatch):
    planted = TermSets.of([((0, 1), 99)], 2)
    monkeypatch.setattr(fpgrowth, "fpgrowth_sets", lambda *_, **__: planted)
    with corpus.mine(MiningSettings(min_support=30, miner="fpgrowth")) as (mined, record):
        assert (mined.term_sets, record.term_sets) == (planted, 1)


def test_auto_prefers_fpgrowth_when_asked_and_safe(corpus, monkeypatch):
    settings = MiningSettings(min_support=30)
    with corpus.mine(settings, prefer_fpgrowth=True) as (mined, record):
        assert (named(mined), record.miner) == (brute_force(BASKETS, 30), "fpgrowth")
    monkeypatch.setattr(fpgrowth, "TERMS_PER_STACK_MEGABYTE", 2)
    with corpus.mine(settings, prefer_fpgrowth=True) as (mined, record):
        assert "stack" in record.miner_reason


def test_a_given_support_past_the_budget_is_refused_naming_one_that_works(spark, corpus):
    cached = set(spark.sparkContext._jsc.getPersistentRDDs())
    with (
        pytest.raises(UserError, match="more than 8 maximal sets") as refusal,
        corpus.mine(MiningSettings(min_support=7, max_sets=8)),
    ):
        pass
    assert set(spark.sparkContext._jsc.getPersistentRDDs()) == cached
    advice = int(re.search(r"--min-support (\d+) works", str(refusal.value))[1])
    with corpus.mine(MiningSettings(min_support=advice, max_sets=8)) as (mined, _record):
        assert named(mined) == brute_force(BASKETS, advice)


def test_too_many_frequent_terms_are_refused_not_cut(corpus, monkeypatch):
    monkeypatch.setattr(miners, "MOST_TERMS", 2)
    with (
        pytest.raises(UserError, match="more than 2 frequent terms"),
        corpus.mine(MiningSettings(min_support=7)),
    ):
        pass


def test_a_chosen_support_is_raised_and_recorded_whatever_the_partitions(corpus, corpus_in_seven):
    records = []
    for each in corpus, corpus_in_seven:
        with each.mine(MiningSettings(max_sets=6), start_support=0.05, wanted_sets=1500) as (mined, record):
            assert named(mined) == brute_force(BASKETS, record.threshold)
            records.append(record)
    assert records[0] == records[1]
    assert records[0].support_moved == "raised: 5 rows led to more than 6 maximal sets"


def test_blocks_reduce_through_a_tree_with_empty_partitions(spark, monkeypatch):
    monkeypatch.setattr(rdd_blocks, "FAN_IN", 2)
    assert RddBlocks(spark.sparkContext.parallelize([1, 2, 3], 5)).reduce(lambda n: n * n, add) == 14
