"""Nights that add to a model, and bad nights of either kind, with no JVM."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.labelled import everything, updated, watched
from mftsc_spark import TopicModel
from mftsc_spark.alerts.lookout import Lookout
from mftsc_spark.ancestry import Ancestry
from mftsc_spark.topics.memory import DORMANT_RUNS
from mftsc_spark.updating import update

TOPICS = "abcdef"


@pytest.fixture(scope="module")
def night(synthetic):
    def night(seed, size=60, names=TOPICS):
        return synthetic.corpus(dict.fromkeys(names, size), seed=seed, length=12)[0]

    return night


@pytest.fixture(scope="module")
def model(fitted, night):
    return fitted(night(0), k=6).model


def kept(ids_of, one, other, texts):
    return np.mean(np.equal(ids_of(one, texts), ids_of(other, texts)))


def names(model):
    return {topic.cluster_id: topic.name for topic in model.topics}


def test_an_update_learns_new_words_and_keeps_ids_and_names(model, night, ids_of):
    later = TopicModel.from_stored(
        updated(night(1) + [f"{t} printers" for t in night(2, 20, "a")], model).stored
    )
    assert names(later) == names(model) and kept(ids_of, model, later, night(3)) >= 0.98
    assert ids_of(model, ["printer"]) == [None]
    assert later.assign(["printer"], abstain=False)[0].cluster_id == ids_of(model, night(2, 1, "a"))[0]
    assert sum(topic.size for topic in later.topics) == pytest.approx(0.95 * 360 + 380, rel=0.03)


@pytest.mark.parametrize("command", ["update", "cluster", "cluster -k"])
@pytest.mark.parametrize(
    "bad", ["one row", "tiny", "partial", "one missing", "flood", "near copies", "foreign"]
)
def test_a_bad_night_does_no_lasting_harm(fitted, model, night, synthetic, ids_of, command, bad):
    spam = "Buy cheap watches now"
    texts = {
        "one row": night(1)[:1],
        "tiny": night(1)[:40],
        "partial": night(1, 60, "ab"),
        "one missing": night(1, 60, "bcdef"),
        "flood": night(1) + [spam] * 20_000,
        "near copies": night(1) + [f"{spam} {t}" for t in synthetic.corpus({"x": 2000}, length=2)[0]],
        "foreign": synthetic.corpus(dict.fromkeys("xyz", 80), own=1)[0],
    }[bad]
    later = model
    for rows in (texts, night(0)):
        k = 6 if command == "cluster -k" else None
        later = updated(rows, later) if command == "update" else fitted(rows, later, k=k).model
        later = TopicModel.from_stored(later.stored)
    assert kept(ids_of, model, later, night(0)) >= 0.97
    assert names(model).items() <= names(later).items()


def test_a_dormant_topic_keeps_its_place_for_a_while(fitted, model, night):
    texts, sizes = night(1, 60, "bcdef"), []
    for _ in range(DORMANT_RUNS + 2):
        model = fitted(texts, model, k=6).model
        sizes.append(len(model.topics))
    assert sizes == [5] * (DORMANT_RUNS + 1) + [6]


def test_a_topic_is_dormant_though_others_use_its_words_in_passing(fitted, night, synthetic, ids_of):
    rng, words = random.Random(0), synthetic.words("leaving", 10)
    others = [f"{text} {rng.choice(words)}" if n % 3 == 0 else text for n, text in enumerate(night(0))]
    others += [" ".join(rng.sample(words, 3) + text.split()[:2]) for text in night(1, 1)]
    leaving = [" ".join(rng.sample(words, 4)) for _ in range(30)]
    first = fitted(others + leaving, k=7).model
    assert set(names(first)) - set(names(fitted(others, first, k=7).model)) == set(ids_of(first, leaving))


def test_updates_bring_back_what_a_tiny_fit_left_dormant(fitted, model, night, ids_of):
    later = updated(night(2), updated(night(3)[:5], fitted(night(1)[:3], model, k=6).model))
    assert kept(ids_of, model, later, night(0)) >= 0.97


def test_a_night_with_no_usable_row_changes_nothing(model):
    for texts in ([], ["the", "12"]):
        assert updated(texts, model).stored.checksum == model.stored.checksum


@pytest.mark.parametrize("lasts", [True, False])
def test_an_issue_becomes_one_topic_if_it_lasts(model, night, ids_of, lasts):
    lookout, _ = watched(Lookout.none(), model, np.array(night(0), object), are_new=False)
    later, counts = model, []
    for seed in (1, 2, 3, 4):
        texts = np.array(night(seed) + night(seed, 40 * (lasts or seed == 1), ["new"]), object)
        ancestry = replace(Ancestry.of(later), issues=lookout.issues)
        later = update(everything(texts), ancestry).model
        if seed == 2 and lasts:  # a repeat of that night, when later ids have been given out
            again = update(everything(texts), replace(ancestry, replaced=later, next_id=99)).model
            assert names(again) == names(later)
            assert len(update(everything(texts), ancestry, may_add_topics=False).model.topics) == 6
        lookout, alerts = watched(lookout, later, texts)
        counts.append((len(alerts), len(later.topics)))
    assert counts == [(1, 6), *[(0, 6 + lasts)] * 3]
    if lasts:
        ((key, rows),) = Counter(ids_of(later, night(9, 40, ["new"]))).most_common(1)
        assert key == model.history.next_id and rows >= 34 and names(later)[key]


def test_edits_hold_through_updates(model, night, ids_of):
    a, b, c = (ids_of(model, night(0, 1, name))[0] for name in "abc")
    edited = model.merge(a, b).ignore(c).teach("New", night(5, 5, ["new"]))
    later = updated(night(2)[:10], updated(night(1) + night(1, 40, ["new"]), edited))
    assert kept(ids_of, edited, later, night(3)) >= 0.97
    assert Counter(row.cluster_name for row in later.assign(night(9, 40, ["new"])))["New"] >= 34
