import numpy as np

from mftsc_spark.topics.changes import Regrouping, changes_between
from mftsc_spark.topics.topic import Subtopic, Topic

STEADY = dict.fromkeys(range(5), 200)


def changes(before, now, by_previous_model=None, **regrouping):
    """Each topic is its own subtopic."""
    previous, topics = (
        [
            Topic.model_construct(
                cluster_id=key, name="", size=size, subtopics=[Subtopic.model_construct(subtopic_id=key)]
            )
            for key, size in sizes.items()
        ]
        for sizes in (before, now)
    )
    found = changes_between(previous, topics, Regrouping(rows=by_previous_model or now, **regrouping))
    return {
        kind: [getattr(each, "whole", each).cluster_id for each in items] for kind, items in found if items
    }


def test_one_surge_makes_no_other_topic_shrink():
    assert changes(STEADY, STEADY | {0: 20_000}) == {"growing": [0]}


def test_rows_that_only_today_s_model_moves_are_no_change():
    moved = STEADY | {0: 340, 1: 60}
    assert changes(STEADY, moved) == {"growing": [0], "shrinking": [1]}
    assert changes(STEADY, moved, by_previous_model=STEADY) == {}


def test_a_split_and_a_merge_are_each_told_once():
    assert changes(STEADY, STEADY | {0: 90, 9: 110}, split={0: [0, 9]}) == {"split": [0]}
    assert changes(STEADY, {0: 400, 2: 200, 3: 200, 4: 200}, merged={0: [0, 1]}) == {"merged": [0]}


def test_a_topic_is_dormant_or_back_only_beyond_chance():
    one_row = dict.fromkeys(STEADY, 0) | {0: 1}
    assert changes(STEADY, one_row) == changes(one_row, STEADY) == {}
    assert changes(STEADY | {4: 3}, STEADY | {4: 0}) == {}
    assert changes(STEADY, STEADY | {4: 0}) == {"gone": [4]}
    assert changes(STEADY | {4: 0}, STEADY) == {"returned": [4]}


def test_a_partial_night_makes_no_topic_grow():
    assert changes(STEADY, STEADY | dict.fromkeys(range(3), 0)) == {"gone": [0, 1, 2]}


def test_three_hundred_quiet_nights():
    rng, shares = np.random.default_rng(0), 1 / np.arange(3, 63)
    nights = [dict(enumerate(each)) for each in rng.multinomial(3000, shares / shares.sum(), 301).tolist()]
    assert sum(bool(changes(*nights[at : at + 2])) for at in range(300)) <= 3


def test_a_topic_can_grow_in_a_smaller_run():
    assert changes(STEADY, dict.fromkeys(STEADY, 40) | {0: 130, 1: 140}) == {"growing": [0, 1]}
