"""Edits on a model, with no data. The oracle is the unedited model's own result."""

import re
from collections import Counter

import pytest

from mftsc_spark import TopicModel, UserError
from mftsc_spark.topics.guidance.edits import Guidance


def places(model, texts):
    return [(row.cluster_id, row.subtopic_id, row.status) for row in model.assign(texts)]


def test_merge_split_and_ignore_move_just_their_own_rows_and_can_be_undone(model, corpus, key):
    texts = corpus[0]
    edited = model.merge(key["a"], key["b"]).split(key["pq"]).ignore(key["c"])

    def expected(topic, subtopic, status):
        if topic == key["c"]:
            return None, None, "ignored"
        return {key["b"]: key["a"], key["pq"]: subtopic}.get(topic, topic), subtopic, status

    wanted = [expected(*each) for each in places(model, texts)]
    assert places(edited, texts) == places(TopicModel.from_stored(edited.stored), texts) == wanted
    sizes = {topic.cluster_id: topic.size for topic in edited.topics}
    assert sizes == Counter(topic for topic, *_ in wanted if topic is not None)
    assert {topic.cluster_id: topic.edits for topic in edited.topics} == {
        key["a"]: ["merged"],
        key["d"]: [],
        key["p"]: ["split"],
        key["q"]: ["split"],
    }
    assert all(topic.terms and topic.name for topic in edited.topics)
    moved = {key["b"]: key["a"], key["c"]: None, key["pq"]: None, key["p"]: key["p"], key["d"]: key["d"]}
    assert edited.id_map().items() >= moved.items()
    assert edited.guided(Guidance()).assign(texts, top=3) == model.assign(texts, top=3)


def test_subtopics_merge_move_and_are_ignored(model, texts_of, key):
    p, q = texts_of("p")[:1], texts_of("q")[:1]
    assert places(model.merge(key["p"], key["q"]), q) == [(key["pq"], key["p"], "assigned")]
    assert places(model.merge(key["a"], key["q"]), q) == [(key["a"], key["q"], "assigned")]
    assert [status for *_, status in places(model.ignore(key["q"]), p + q)] == ["assigned", "ignored"]
    assert model.split(key["pq"]).rename(key["q"], "Q").assign(q)[0].cluster_name == "Q"


def test_shares_scores_and_runners_up_are_those_of_the_corrected_topics(model, texts_of, key):
    a, b, c, q = (texts_of(name)[0] for name in "abcq")
    edited = model.merge(key["a"], key["b"]).ignore(key["c"]).split(key["pq"])
    both, with_junk, with_part = edited.assign([f"{a} {b}", f"{a} {a} {c}", f"{a} {a} {a} {q}"], True, top=3)
    assert both.topics == with_junk.topics == [{"cluster_id": key["a"], "share": 1}]
    assert both.score > model.assign([f"{a} {b}"])[0].score
    assert both.runner_up_id not in (key["a"], key["b"])
    assert [each["cluster_id"] for each in with_part.topics] == [key["a"], key["q"]]
    assert with_part.runner_up_id == key["q"]


def test_a_term_set_pins_the_rows_that_hold_it_even_with_unknown_words(model, texts_of, key):
    a = texts_of("a")[0]
    edited = model.teach("Refunds", terms=["refund not"]).teach(key["b"], terms=["refund not today"])
    (own,) = edited.guidance.own_ids
    rows = edited.assign([f"NOT {a} refund", f"{a} refund", "not refund", "today: refund, not"], top=2)
    assert [row.cluster_id for row in rows] == [own, key["a"], own, key["b"]]
    assert (rows[2].status, rows[2].score, rows[2].topics) == (
        "assigned",
        1,
        [{"cluster_id": own, "share": 1}],
    )


def test_an_example_gets_its_topic_whatever_else_is_said_and_is_stored_masked(model, texts_of, key):
    example = f"{texts_of('c')[0]} ann@example.org password: Xy7!hunter2"
    edited = model.ignore(key["c"]).teach(key["a"], terms=[example.split()[0]]).teach(key["b"], [example])
    assert edited.assign([example.upper()])[0].cluster_id == key["b"]
    assert not re.search("ann@|hunter2", str(edited.stored.metadata))


def test_a_name_corrects_the_topic_that_has_it_and_a_renamed_one_keeps_its_id(model, texts_of, key):
    name = next(topic.name for topic in model.topics if topic.cluster_id == key["a"])
    assert model.teach(name.upper(), ["zebra"]).assign(["Zebra!"])[0].cluster_id == key["a"]
    taught = model.teach("Zebra")
    (own,) = taught.guidance.own_ids
    row = taught.rename(own, "Stripes").assign(["zebra"])[0]
    assert (own, row.cluster_id, row.cluster_name) == (model.history.next_id, own, "Stripes")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m, k: m.ignore(999), "no topic 999"),
        (lambda m, k: m.merge(0, 0), "cycle"),
        (lambda m, k: m.merge(0, 1).merge(1, 2).merge(2, 0), "cycle"),
        (lambda m, k: m.merge(k["p"], k["pq"]), "cycle"),
        (lambda m, k: m.merge(0, 1).merge(2, 1), "two topics"),
        (lambda m, k: m.merge(0, 1).ignore(1), "ignored and merged"),
        (lambda m, k: m.merge(0, 1).rename(1, "Gone"), "merged into 0"),
        (lambda m, k: m.split(k["pq"]).merge(k["a"], k["pq"]), "split and merged"),
        (lambda m, k: m.split(k["p"]), "several subtopics"),
        (lambda m, k: m.rename(0, "Same").rename(1, "same"), "already has that name"),
        (lambda m, k: m.rename(0, " "), "1 to 200"),
        (lambda m, k: m.teach(0, ["lost card"]).teach(1, ["Card lost."]), "cannot teach both"),
        (lambda m, k: m.teach(0, terms=["lost card"]).teach(1, terms=["card lost"]), "cannot teach both"),
        (lambda m, k: m.teach(0, ["?!"]), "no word"),
        (lambda m, k: m.teach(0, terms=["error 404"]), "No row can hold '404'"),
        (lambda m, k: m.teach(0), "give examples or terms"),
        (lambda m, k: m.ignore(0).ignore(1).ignore(2).ignore(3).ignore(4), "no topic that is not ignored"),
    ],
)
def test_a_bad_edit_is_refused(model, key, change, message):
    with pytest.raises(UserError, match=message):
        change(model, key)
