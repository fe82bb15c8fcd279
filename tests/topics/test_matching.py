import pytest

from mftsc_spark.topics.changes import changes_between

SIZES = dict.fromkeys("abcd", 200)


@pytest.fixture(scope="module")
def home(synthetic, ids_of):
    """The cluster that a topic's commonest words go to."""
    return lambda model, topic: ids_of(model, [" ".join(synthetic.words(topic, 80)[:10])])[0]


def since(earlier, fit):
    found = changes_between(earlier.topics, fit.model.topics, fit.regrouping).as_json()
    return {kind: entries for kind, entries in found.items() if entries}


def test_ids_and_names_last_while_the_window_moves(synthetic, fitted, ids_of):
    texts = synthetic.corpus(dict.fromkeys("abcdef", 200), own=0.2)[0]
    model = fitted(texts[:1000], k=7).model.rename(2, "Ours")
    for start in (50, 100, 150):
        earlier, fit = model, fitted(texts[start : start + 1000], model, k=7)
        model, shared = fit.model, texts[start : start + 950]
        kept = sum(a == b for a, b in zip(ids_of(earlier, shared), ids_of(model, shared), strict=True))
        assert kept >= 0.95 * len(shared)
        assert [cluster["name"] for cluster in model.clusters] == [
            cluster["name"] for cluster in earlier.clusters
        ]
    assert model.clusters[2]["name"] == "Ours"


@pytest.mark.parametrize("given", [True, False])
def test_a_topic_arrives_leaves_and_returns(synthetic, fitted, home, given):
    def night(seed, earlier, extra):
        sizes = SIZES | dict.fromkeys(extra, 80)
        return fitted(synthetic.corpus(sizes, seed)[0], earlier, k=len(sizes) if given else None)

    first = night(0, None, "").model
    second = night(1, first, "e")
    new_id = first.history.next_id
    assert (
        [topic["cluster_id"] for topic in since(first, second)["new"]]
        == [new_id]
        == [home(second.model, "e")]
    )
    assert list(since(first, second)) == ["new"]

    third = night(2, second.model, "")
    assert {kind: [t["cluster_id"] for t in ts] for kind, ts in since(second.model, third).items()} == {
        "gone": [new_id]
    }

    fourth = night(3, third.model, "f").model
    fifth = night(4, fourth, "ef")
    assert [home(fifth.model, topic) for topic in "abcdef"] == [
        *(home(first, topic) for topic in "abcd"),
        new_id,
        third.model.history.next_id,
    ]
    assert [topic["name"] for topic in since(fourth, fifth)["returned"]] == [second.model.clusters[4]["name"]]


def test_splits_merges_and_growth_are_listed(synthetic, fitted, home):
    texts = synthetic.corpus(SIZES)[0]
    three = fitted(texts, k=3).model
    four = fitted(texts, three, k=4)
    (split,) = since(three, four)["split"]
    assert {topic["cluster_id"] for topic in split["into"]} == {
        split["from"]["cluster_id"],
        three.history.next_id,
    }
    (merged,) = since(four.model, fitted(texts, four.model, k=3))["merged"]
    assert len(merged["from"]) == 2

    found = since(four.model, fitted(synthetic.corpus(SIZES | {"a": 320, "b": 80})[0], four.model, k=4))
    assert {kind: [topic["cluster_id"] for topic in topics] for kind, topics in found.items()} == {
        "growing": [home(four.model, "a")],
        "shrinking": [home(four.model, "b")],
    }


def test_an_unrelated_earlier_run_changes_only_the_ids(synthetic, fitted, tickets, ids_of):
    texts = [row["text"] for row in tickets]
    earlier = fitted(synthetic.corpus(SIZES)[0], k=4).model
    fresh, continued = (fitted(texts, each, k=5).model for each in (None, earlier))
    assert [each + earlier.history.next_id for each in ids_of(fresh, texts)] == ids_of(continued, texts)
