"""What a fit does with edits."""

import random
from collections import Counter

import pytest

from benchmarks.labelled import everything
from mftsc_spark import TopicModel, UserError
from mftsc_spark.ancestry import Ancestry
from mftsc_spark.fit import fit
from mftsc_spark.methods.cohesive import Cohesive
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.topics.guidance.edits import Edit, Guidance


@pytest.fixture(scope="module")
def edited(model, key):
    return model.merge(key["a"], key["b"]).split(key["pq"]).ignore(key["c"]).rename(key["q"], "Q")


@pytest.fixture(scope="module")
def holds(edited, corpus, key):
    """Whether a model does with each class what `edited` does, and does not do it with class d."""

    def outcomes(model):
        rows = model.assign(corpus[0])
        return [row.cluster_id if row.status == "assigned" else row.status for row in rows]

    def holds(model):
        wanted = outcomes(edited)
        pairs = zip(outcomes(model), wanted, corpus[1], strict=True)
        right = Counter(n for got, was, n in pairs if (got == was or (n == "d" and got not in wanted)))
        return all(right[name] >= 76 for name in "abcdpq") and model.tree.names[key["q"]].text == "Q"

    return holds


@pytest.mark.parametrize("k", [2, 5, 9, None])
def test_edits_hold_at_any_k(fitted, edited, corpus, holds, k):
    model = fitted(corpus[0], edited, k=k).model
    assert holds(model)
    assert k is None or model.classifier.k == max(k, 5)


@pytest.mark.parametrize("night", ["tiny", "partial", "ignored only", "unrelated", "flood"])
def test_edits_outlast_two_bad_nights(fitted, edited, corpus, texts_of, synthetic, holds, night):
    texts = {
        "tiny": corpus[0][:12],
        "partial": texts_of("bd"),
        "ignored only": texts_of("c"),
        "unrelated": synthetic.corpus(dict.fromkeys("xyz", 80))[0],
        "flood": corpus[0][:100] + corpus[0][:1] * 20_000,
    }[night]
    model = edited
    for _ in range(2):
        model = TopicModel.from_stored(fitted(texts, model).model.stored)
    ignored = {text for text, row in zip(texts, model.assign(texts), strict=True) if row.status == "ignored"}
    assert ignored <= set(texts_of("c"))
    assert len(ignored) >= 0.9 * len(set(texts) & set(texts_of("c")))
    assert "<html" in model._repr_html_().replace("&lt;", "<")
    assert holds(fitted(corpus[0], model, k=5).model)


def test_an_edit_does_not_pass_to_a_subject_that_shares_a_word(fitted, synthetic, ids_of):
    texts, classes = synthetic.corpus(dict.fromkeys("abcdef", 100), length=8, own=0.3)
    junk = [f"{text} card" for text, name in zip(texts, classes, strict=True) if name == "a"]
    texts = junk + [text for text, name in zip(texts, classes, strict=True) if name != "a"]
    model = fitted(texts, k=6).model
    model = model.ignore(ids_of(model, junk)[0])
    rng, few = random.Random(0), synthetic.words("common", 12)
    others = [" ".join(["card", *rng.sample(few, 3)]) for _ in range(150)]
    model = fitted(others + synthetic.corpus(dict.fromkeys("xyz", 200), own=1)[0], model).model
    assert "ignored" not in {row.status for row in model.assign(others)}
    assert [row.status for row in fitted(texts, model, k=6).model.assign(junk)].count("ignored") >= 95


def test_edits_outlast_tiny_nights_among_many_topics(fitted, synthetic, ids_of):
    texts, _ = synthetic.corpus({f"t{n}": 40 for n in range(30)}, length=8, own=0.4)
    later = edited = fitted(texts, k=30).model.merge(0, 1).merge(2, 3).rename(4, "Ours")
    for night in (texts[:20], texts[20:40], texts):
        later = fitted(night, later).model
    pairs = zip(ids_of(edited, texts), ids_of(later, texts), strict=True)
    kept = [was == now for was, now in pairs if was in (0, 2, 4)]
    assert sum(kept) >= 0.95 * len(kept)


def test_what_is_remembered_holds_no_word(fitted, edited, texts_of, synthetic):
    model = fitted(texts_of("d"), edited).model
    stored = b"".join(model.stored.files().values()).decode("latin-1") + str(model.stored.table.to_pylist())
    assert len(model.history.memory.ids) >= 5
    assert not [word for name in ("a", "c", "pq") for word in synthetic.words(name, 80) if word in stored]


def test_a_new_topic_does_not_hide_in_an_ignored_one(fitted, model, corpus, synthetic, key, ids_of):
    new = [
        f"{text} {' '.join(synthetic.words('c', 3))}" for text in synthetic.corpus({"new": 80}, own=0.6)[0]
    ]
    later = fitted(corpus[0] + new, model.ignore(key["c"]), k=6).model
    ((found, rows),) = Counter(ids_of(later, new)).most_common(1)
    assert rows >= 76 and found >= model.history.next_id


def test_another_detail_keeps_the_edits_or_is_refused(fitted, corpus, texts_of, ids_of):
    first = fitted(corpus[0]).model
    a, b, c = (ids_of(first, texts_of(name))[0] for name in "abc")
    fine = fitted(corpus[0], first.merge(a, b).ignore(c), detail="fine").model
    for model in (fine, fitted(corpus[0], fine).model):
        assert (set(ids_of(model, texts_of("ab"))), set(ids_of(model, texts_of("c")))) == ({a}, {None})
    with pytest.raises(UserError, match="--detail broad has no level for"):
        fitted(corpus[0], fine, detail="broad")


def test_examples_draw_their_like_and_leave_the_rest(fitted, model, corpus, texts_of, key, ids_of):
    before = ids_of(model, corpus[0])
    for topic in ("Q", key["a"]):
        later = fitted(corpus[0], model.teach(topic, texts_of("q")[:5]), k=5).model
        target = ids_of(later, texts_of("q")[:1])[0]
        assert target == (model.history.next_id if topic == "Q" else topic)
        wanted = [target if name == "q" else was for was, name in zip(before, corpus[1], strict=True)]
        assert sum(a == b for a, b in zip(ids_of(later, corpus[0]), wanted, strict=True)) >= 470


def test_a_first_run_starts_from_a_list_and_finds_the_rest(fitted, corpus, texts_of, synthetic, ids_of):
    listed = (
        Edit(name="A", examples=texts_of("a")[:4]),
        Edit(name=synthetic.words("b", 1)[0]),
        Edit(name="Nothing yet", terms=["zebra"]),
        Edit(id=3, ignore=True),
    )
    settings = FitSettings(k=5)
    first = fit(
        everything(corpus[0]), Cohesive(settings), settings, Ancestry.of(None, Guidance(listed))
    ).model
    for model in (first, fitted(corpus[0], first, k=5).model):
        assert [set(ids_of(model, texts_of(name))) for name in "ab"] == [{0}, {1}]
        assert sorted(topic.size for topic in model.topics) == [0, 80, 80, 80, 80, 160]


def test_the_id_of_a_topic_that_a_fit_merged_away_leads_to_its_heir(fitted, model, corpus, ids_of):
    later = fitted(corpus[0], fitted(corpus[0], model, k=4).model, k=3).model
    pairs = zip(model.assign(corpus[0]), ids_of(later, corpus[0]), strict=True)
    id_map = later.id_map()
    assert sum(id_map[old.cluster_id] == id_map[old.subtopic_id] == new for old, new in pairs) >= 470
    assert list(id_map) == list(range(later.history.next_id))
