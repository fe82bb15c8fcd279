import json
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.labelled import everything
from mftsc_spark.clustering.pilot import Subsample
from mftsc_spark.clustering.refinement import Stages
from mftsc_spark.errors import UserError
from mftsc_spark.features.training import encode
from mftsc_spark.fit import fit
from mftsc_spark.methods.cohesive import Cohesive
from mftsc_spark.methods.method import Start
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.termsets.term_sets import TermSets

FOUR = dict.fromkeys("abcd", 150)
SKEWED = {"a": 700, "b": 100, "c": 40, "d": 30}
NOTICES = [
    "This message is confidential and intended solely for the named addressee. If you received it in error, "
    "notify the sender and delete every copy. Disclosure or distribution is strictly prohibited.",
    "Northern Service Centre | Harbour Building, Quayside | Registered in England | Think before printing",
    "Steps to reproduce: Expected result: Observed behaviour: Severity: Environment:",
]
OUTAGE = "The payment gateway is down in the west region and checkout fails with a timeout for every customer"


@pytest.mark.parametrize(("sizes", "k"), [(FOUR, 4), (FOUR, None), (SKEWED, 4)])
def test_even_and_skewed_topics_are_found(synthetic, fitted, ids_of, nmi, sizes, k):
    texts, topics = synthetic.corpus(sizes)
    model = fitted(texts, k=k).model
    assert len(model.clusters) == 4
    assert nmi(topics, ids_of(model, texts)) > 0.97


def test_without_k_small_topics_are_at_least_subtopics(synthetic, fitted):
    texts, topics = synthetic.corpus(SKEWED)
    rows = list(zip(fitted(texts).model.assign(texts), topics, strict=True))
    large, small = (
        {row.cluster_id for row, topic in rows if (topic == "a") == wanted} for wanted in (True, False)
    )
    assert not large & small
    assert len({(row.subtopic_id, topic) for row, topic in rows}) == len({row.subtopic_id for row, _ in rows})


def test_one_common_word_outweighs_several_rare_ones_drawn_at_random(synthetic, fitted, ids_of, nmi):
    rng, noise = random.Random(0), synthetic.words("noise", 300)
    subjects = ["battery", "invoice", "library"] * 80
    texts = [" ".join([subject, *rng.sample(noise, 3)]) for subject in subjects]
    assert nmi(subjects, ids_of(fitted(texts, k=3).model, texts)) > 0.9


def test_the_vocabulary_does_not_shrink_as_k_grows(synthetic):
    words = synthetic.words("many", 20_000)
    sample = everything(" ".join((words * 2)[at : at + 20]) for at in range(0, 20_000, 10))
    for each in (FitSettings(k=2), FitSettings(k=1000)):
        training = encode(sample, sample.tokenizer(each), each, ())
        assert set(training.vocabulary.forms) == {"", *words}


def test_length_does_not_decide_a_cluster(synthetic, fitted, ids_of, nmi):
    short, long = (synthetic.corpus(dict.fromkeys("abc", 60), length=length) for length in (12, 400))
    texts = short[0] + long[0]
    assert nmi(short[1] + long[1], ids_of(fitted(texts, k=3).model, texts)) > 0.95


@pytest.mark.parametrize("everywhere", [False, True])
def test_boilerplate_is_neither_a_topic_nor_a_name(synthetic, fitted, ids_of, nmi, everywhere):
    texts, topics = synthetic.corpus(FOUR, length=10)
    rng = random.Random(0)
    texts = [f"{text}\n{rng.choice(NOTICES + [''] * (not everywhere))}" for text in texts]
    model = fitted(texts, k=4).model
    assert nmi(topics, ids_of(model, texts)) > 0.95
    shown = " ".join(f"{c['name']} {c['terms']} {c['subtopics']}" for c in model.clusters).lower()
    assert not [word for word in ("confidential", "addressee", "harbour", "reproduce") if word in shown]


@pytest.mark.parametrize("report", [OUTAGE, OUTAGE + ", ticket {0}0000"])
@pytest.mark.parametrize("k", [4, None])
def test_many_reports_of_one_outage_stand_out(synthetic, fitted, report, k):
    texts = synthetic.corpus(dict.fromkeys("abcd", 600))[0] + [report.format(n) for n in range(500)]
    model = fitted(texts, k=k).model
    counts = Counter(row.subtopic_id for row in model.assign(texts))
    assert 500 <= counts[model.assign([OUTAGE])[0].subtopic_id] <= 510


def test_without_k_an_outage_does_not_hide_the_other_topics(synthetic, fitted, ids_of, nmi):
    texts, topics = synthetic.corpus(dict.fromkeys("abc", 400), own=0.25)
    texts, topics = texts + [OUTAGE] * 500, topics + ["outage"] * 500
    assert nmi(topics, ids_of(fitted(texts).model, texts)) > 0.9


def test_a_topic_s_subtopics_add_up_to_it(fitted, tickets):
    for topic in fitted([row["text"] for row in tickets], k=6).model.topics:
        assert sum(subtopic.size for subtopic in topic.subtopics) == topic.size


def test_term_set_supports_are_exact_when_nothing_is_sampled(synthetic, fitted):
    texts = synthetic.corpus(FOUR)[0]
    texts += texts[:50]
    term_sets = fitted(texts, k=4).term_sets
    assert len(term_sets) > 20
    for each in term_sets[:50]:
        assert not each.estimated
        assert each.support == sum(set(each.terms) <= set(text.split()) for text in texts)


def test_no_quotes_leaves_no_document_in_the_model(fitted, tickets):
    model = fitted([row["text"] for row in tickets], k=6, quotes=False).model
    assert not any(row["text"] in json.dumps(model.stored.metadata) for row in tickets)


def test_scores_rank_clear_documents_above_mixed_and_foreign_ones(synthetic, fitted):
    model = fitted(synthetic.corpus(FOUR)[0], k=4).model
    a, b = synthetic.words("a", 80), synthetic.words("b", 80)
    texts = [a[:12], a[:6] + b[:5], [a[70], *synthetic.words("foreign", 30)]]
    clear, mixed, foreign = model.assign([" ".join(words) for words in texts], explain=True, abstain=False)
    assert clear.score > mixed.score > foreign.score == 0
    assert set(clear.matched_terms) <= set(a)
    assert {mixed.cluster_id, mixed.runner_up_id} == {clear.cluster_id, model.assign([b[0]])[0].cluster_id}


def test_a_stage_is_swapped_by_an_argument(synthetic, ids_of, nmi):
    (texts, topics), given = synthetic.corpus(FOUR), FitSettings()
    in_pairs = Stages(polish=lambda counts, labels: labels // 2)
    model = fit(everything(texts), Cohesive(given), given, stages=in_pairs).model
    assert len(model.topics) == 2
    assert nmi(topics, ids_of(model, texts)) == pytest.approx(2 / 3, abs=0.02)


@pytest.mark.parametrize("k", [4, None])
def test_without_the_refinement_there_are_no_pilot_runs(synthetic, fitted, ids_of, nmi, monkeypatch, k):
    monkeypatch.delattr(Subsample, "fine_clusters")
    texts, topics = synthetic.corpus(FOUR)
    assert nmi(topics, ids_of(fitted(texts, k=k, refine=False).model, texts)) > 0.9


class GivenTree:
    """A method that has drawn its clusters already, as cgftp has."""

    terms = ()

    def __init__(self, cluster_of, merges):
        self.cluster_of, self.merges = cluster_of, merges

    def start(self, training):
        labels = np.array([self.cluster_of[text] for text in training.documents.texts.to_pylist()])
        return Start(labels, TermSets.of([], len(training.vocabulary.terms)), False, merges=self.merges)


def test_a_method_s_clusters_and_tree_are_kept(synthetic, ids_of):
    texts, topics = synthetic.corpus(FOUR)
    for first, merges in (("bd", [(1, 3), (0, 2), (4, 5)]), ("ad", [(0, 3), (1, 2), (4, 5)])):
        method = GivenTree(dict(zip(texts, map("abcd".index, topics), strict=True)), merges)
        model = fit(everything(texts), method, FitSettings(k=4)).model
        ids = ids_of(model, texts)
        (theme,) = {each.theme_id for each in model.topics if topics[ids.index(each.cluster_id)] in first}
        joined = {topics[ids.index(each.cluster_id)] for each in model.topics if each.theme_id == theme}
        assert joined == set(first)


def test_a_method_s_tree_is_dropped_when_one_of_its_clusters_has_no_row_in_the_sample(synthetic):
    texts, topics = synthetic.corpus(FOUR)
    cluster_of = dict(zip(texts, map("-abcd".index, topics), strict=True))
    trees = ([(0, 1), (2, 3), (4, 5), (6, 7)], [(1, 4), (0, 2), (3, 5), (6, 7)])
    one, other = (
        fit(everything(texts), GivenTree(cluster_of, each), FitSettings(k=5)).model for each in trees
    )
    assert one.tree.merges == other.tree.merges


WORDS = ["toner", "router", "invoice", "the", "42", "vpn-client", "北京", ""]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join), min_size=1, max_size=12),
    st.none() | st.integers(1, 8),
    st.booleans(),
)
def test_a_tiny_corpus_gives_exactly_k_clusters_or_says_why_not(fitted, ids_of, texts, k, refine):
    bags = [Counter(word for word in text.split() if word not in ("the", "42")) for text in texts]
    mixes = {frozenset((word, count / bag.total()) for word, count in bag.items()) for bag in bags if bag}
    if len(mixes) < (k or 1):
        with pytest.raises(UserError, match=r"distinct document|usable word"):
            fitted(texts, k=k, refine=refine)
        return
    model = fitted(texts, k=k, refine=refine).model
    ids = ids_of(model, texts)
    assert [each is not None for each in ids] == [bool(bag) for bag in bags]
    assert set(ids) - {None} == set(range(k or len(model.clusters)))
    assert len({cluster["name"] for cluster in model.clusters}) == len(model.clusters)
    assert sum(cluster["size"] for cluster in fitted(texts, model, k=k).model.clusters) == sum(
        map(bool, bags)
    )
