import io
import tomllib
from dataclasses import astuple
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from chispa import assert_df_equality
from pyspark import Broadcast
from pyspark.cloudpickle import CloudPickler
from scipy.sparse import csr_array

from benchmarks.labelled import everything
from mftsc_spark.errors import UserError
from mftsc_spark.methods import METHODS, cgftp
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.spark.columns import TEXT
from mftsc_spark.spark.miners import MinableCorpus
from mftsc_spark.spark.rdd_blocks import RddBlocks
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.direct.maximal import maximal_sets
from mftsc_spark.termsets.merging import merge_by_overlap, overlap
from mftsc_spark.termsets.mined import Mined
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.text.tokenizer import Tokenizer

WORDS = ["bread", "cat", "dog", "fish", "goat", "lamp", "milk", "rock", "salt", "ship", "tree", "wolf"]
RATES = np.where(np.arange(12) // 4 == np.arange(90)[:, None] % 3, 1.1, 0.25)
COUNTS = np.random.default_rng(0).poisson(RATES).astype(np.int32)
TEXTS = [" ".join(np.repeat(WORDS, row)) for row in COUNTS]
HELD = [set(np.flatnonzero(row).tolist()) for row in COUNTS]
SUPPORT = 6


def on_executors(spark, matrix, partitions):
    blocks = [csr_array(part) for part in np.array_split(matrix, partitions)]
    return RddBlocks(spark.sparkContext.parallelize(blocks, partitions))


def fitted(spark, texts, partitions=1, **settings):
    frame = spark.createDataFrame(
        pa.table({TEXT: pa.array(texts, pa.string())}).to_pandas(), f"{TEXT} string"
    )
    with MinableCorpus.of_texts(frame.repartition(partitions), Tokenizer()) as corpus:
        return METHODS[settings["method"]].over(corpus, everything(texts), FitSettings(**settings))


def apply_method(blocks, counts, term_sets, settings):
    sample = everything(" ".join(np.repeat(WORDS[: len(row)], row)) for row in counts)
    return METHODS[settings.method].cluster(
        Mined(WORDS[: counts.shape[1]], blocks, term_sets), sample, settings
    )


def clusters_of(result, texts):
    counts = np.array([[text.split().count(term) for term in result.terms] for text in texts], np.int32)
    scores = result.rule.scores(csr_array(counts))
    return np.where(np.isfinite(scores.max(axis=1)), scores.argmax(axis=1), -1).tolist()


def assert_same_rows(spark, found, expected, schema):
    frames = (spark.createDataFrame(list(rows), schema) for rows in (found, expected))
    assert_df_equality(*frames)


def merged_by_brute_force(groups, cover, k):
    clusters = list(groups)

    def pair_overlap(pair):
        one, other = (cover(clusters[number]) for number in pair)
        return overlap(len(one & other), len(one), len(other), 0.7)

    while len(clusters) > k:
        first, second = max(combinations(range(len(clusters)), 2), key=pair_overlap)
        clusters[first] = clusters[first] + clusters.pop(second)
    return clusters


def mftsc_by_brute_force(k):
    """The paper from the counts to each document's cluster, on Python sets."""

    def cover(sets):
        return {row for row, held in enumerate(HELD) if any(one <= held for one in sets)}

    subsets = (set(one) for size in range(1, 13) for one in combinations(range(12), size))
    frequent = [one for one in subsets if len(cover([one])) >= SUPPORT]
    remaining = [one for one in frequent if not any(one < other for other in frequent)]
    remaining.sort(key=lambda one: (-len(one), -len(cover([one])), sorted(one)))
    groups = []
    while remaining and len(seed := remaining[0]) >= 2:
        groups.append([one for one in remaining if one & seed and len(one - seed) <= 1])
        remaining = [one for one in remaining if one not in groups[-1]]
    assert len(groups) > k
    clusters = merged_by_brute_force(groups, cover, k)
    terms = [sorted(set().union(*cluster)) for cluster in clusters]

    def choose(row):
        covering = [number for number, cluster in enumerate(clusters) if row in cover(cluster)]
        similarity = [COUNTS[row, own].sum() / len(own) ** 0.5 for own in terms]
        return max(covering or range(k), key=similarity.__getitem__) if any(similarity) else -1

    return [choose(row) for row in range(len(HELD))]


@pytest.mark.parametrize(("partitions", "miner"), [(1, "auto"), (7, "direct")])
def test_mftsc_equals_brute_force(spark, partitions, miner):
    options = {"k": 3, "refine": False, "min_support": SUPPORT, "mismatch": 1, "miner": miner}
    result = fitted(spark, TEXTS, partitions, method="mftsc", **options)
    assert result.terms == WORDS
    assert result.record.mining.miner == {"auto": "fpgrowth", "direct": "direct"}[miner]
    found, expected = clusters_of(result, TEXTS), mftsc_by_brute_force(3)
    assert_same_rows(spark, enumerate(found), enumerate(expected), "row int, cluster int")


@pytest.mark.parametrize("partitions", [1, 7])
def test_merging_in_rounds_equals_brute_force(spark, partitions):
    covered = COUNTS[:, :7] > 0
    expected = merged_by_brute_force(
        [[group] for group in range(7)], lambda groups: set(np.flatnonzero(covered[:, groups].any(axis=1))), 4
    )
    blocks = on_executors(spark, covered.astype(np.int32), partitions)
    found = merge_by_overlap(blocks, balance=0.7, threshold=0, fewest=4, summary_entries=1)
    assert_same_rows(spark, zip(found), zip(map(sorted, expected)), "groups array<int>")


@pytest.mark.parametrize("partitions", [1, 7])
def test_cgftp_on_executors_equals_one_local_block(spark, partitions, monkeypatch):
    """tests/methods checks the local result against brute force."""
    monkeypatch.setattr(cgftp, "TREE_ENTRIES", 1)
    monkeypatch.setattr(cgftp, "ROWS_AT_ONCE", 15)
    local = LocalBlocks([csr_array(COUNTS)])
    settings = FitSettings(method="cgftp", k=5, split_passes=2)
    method = partial(apply_method, counts=COUNTS, term_sets=maximal_sets(local, SUPPORT), settings=settings)
    found, expected = method(on_executors(spark, COUNTS[::-1], partitions)), method(local)
    assert found.record.tree_sampled and len(found.merges) == 4
    for one, other in zip(astuple(found.rule), astuple(expected.rule), strict=True):
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize(
    ("method", "texts", "k"),
    [
        ("mftsc", ["cat dog", "cat dog", "cat dog"], 1),  # everything is above the default max_support
        ("cgftp", ["cat dog", "fish", "goat lamp"], 3),  # no term is shared
    ],
)
def test_supports_of_our_choice_give_way_to_a_degenerate_corpus(spark, method, texts, k):
    result = fitted(spark, texts, method=method, k=k, refine=False, miner="direct")
    assert set(clusters_of(result, texts)) == set(range(k))


def test_a_given_support_that_no_term_reaches_is_refused(spark):
    with pytest.raises(UserError, match="Lower --min-support"):
        fitted(spark, ["cat", "dog", None], method="cgftp", min_support=2, max_support=1.0)


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("k", [None, 1, 3])
@pytest.mark.parametrize("method", ["mftsc", "cgftp"])
@pytest.mark.parametrize(
    ("counts", "distinct"),
    [([[1]], 1), ([[2, 1, 1, 1, 1]] * 4, 1), ([[1, 0], [0, 0], [0, 1]], 2), (np.eye(3), 3)],
)
def test_a_degenerate_corpus_gets_the_clusters_that_it_allows(counts, distinct, method, k, refine):
    counts = csr_array(np.array(counts, np.int32))
    blocks, settings = LocalBlocks([counts, counts[:0]]), FitSettings(method=method, k=k, refine=refine)
    result = apply_method(blocks, counts.toarray(), maximal_sets(blocks, 1), settings)
    scores = result.rule.scores(counts)[np.diff(counts.indptr) > 0]
    expected = distinct if method == "mftsc" and refine else min(k or distinct, distinct)
    assert np.isfinite(scores.max(axis=1)).all() or k == 1
    assert set(scores.argmax(axis=1)) == set(range(scores.shape[1])) == set(range(expected))


@pytest.mark.parametrize("method", ["mftsc", "cgftp"])
def test_each_papers_settings_file_asks_for_its_exact_result(method):
    text = (Path(__file__).parents[2] / "conf" / f"{method}-paper.toml").read_text()
    settings = FitSettings(**tomllib.loads(text))
    assert (settings.method, settings.refine) == (method, False)


@pytest.mark.parametrize("method", ["mftsc", "cgftp"])
def test_the_maximal_sets_are_broadcast_once_and_in_no_closure(spark, monkeypatch, method):
    term_sets, sent, kernels = maximal_sets(LocalBlocks([csr_array(COUNTS)]), SUPPORT), [], []

    def spy(name, seen):
        honest = getattr(RddBlocks, name)
        monkeypatch.setattr(
            RddBlocks, name, lambda self, *given: seen.append(given[0]) or honest(self, *given)
        )

    class Watcher(CloudPickler):
        def reducer_override(self, value):
            assert not isinstance(value, TermSets | csr_array), "a matrix travels in a closure"
            return (int, ()) if isinstance(value, Broadcast) else super().reducer_override(value)

    for name, seen in (("broadcast", sent), ("map", kernels), ("reduce", kernels)):
        spy(name, seen)
    apply_method(on_executors(spark, COUNTS, 2), COUNTS, term_sets, FitSettings(method=method, k=3))
    assert [each is term_sets.matrix for each in sent] == [True]
    assert len(kernels) > 1
    Watcher(io.BytesIO()).dump(kernels)
