"""How a run differs from its parent: in the data, and in what its topics take. It needs no Spark."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from mftsc_spark.fit import Fit
from mftsc_spark.model import TopicModel
from mftsc_spark.topics.changes import Changes, Regrouping, changes_between
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.topic import Topic

ROBBED = 0.1  # of a topic's rows
FEWEST_TO_TELL = 20  # rows of a topic, to see that a lesson has left it alone


def changes_since(
    parent: TopicModel,
    previous: list[Topic],
    fit: Fit,
    topics: list[Topic],
    redrawn: Collection[int] = (),
) -> Changes | None:
    """Those in the data. What people have just done to the topics is not among them.

    `previous` and `topics` have the two runs' sizes. Those of the `redrawn` mix several meanings.
    """
    if not fit.regrouping:
        return None
    model, regrouping = fit.model, replace(fit.regrouping, rows=_as_shown(parent, fit.regrouping))
    taught = {topic.cluster_id: topic.size for topic in topics if topic.cluster_id in parent.guidance.own_ids}
    if parent.guidance.on_rows == model.guidance.on_rows:  # a topic of the team's own is in no found tree
        regrouping.rows.update(taught)
    sampled = sampled_share(model, sum(topic.size for topic in topics))
    changes = changes_between(_as_named_today(previous, model), topics, regrouping, sampled)
    own, shown = parent.guidance.own_ids | model.guidance.own_ids, {topic.cluster_id for topic in topics}
    made, hidden = {*own, *parent.found.names}, {*own, *model.found.names} - shown
    return changes.but(
        new=[each for each in changes.new if each.cluster_id not in made],
        gone=[each for each in changes.gone if each.cluster_id not in hidden],
        growing=[each for each in changes.growing if each.cluster_id not in redrawn],
        shrinking=[each for each in changes.shrinking if each.cluster_id not in redrawn],
    )


def redrawn_by(parent: TopicModel, fit: Fit, topics: list[Topic]) -> set[int]:
    """The topics that an update has begun, or whose rows a lesson or such a topic has changed.

    A merge or a split redraws nothing: earlier rows follow their subtopics. `topics` has tonight's sizes.
    """
    model, today = fit.model, fit.model.id_map()
    sizes = {topic.cluster_id: topic.size for topic in topics}
    earlier = {today.get(each.subtopic_id) for topic in parent.topics for each in topic.subtopics}
    born = sizes.keys() - earlier
    had, has = (
        each.guidance.on_rows["terms"] | each.guidance.on_rows["examples"] for each in (parent, model)
    )
    if had - has:  # nothing tells where a dropped lesson's rows went
        return set(sizes)
    taught = {today.get(key) for key, _ in has - had}
    learned = [{each.topic_id for each in one.lessons.each if each.is_learned} for one in (parent, model)]
    taught |= {today.get(key) for key in learned[1] - learned[0]}  # it waited for a night with enough rows
    if not (born or taught):
        return set()
    otherwise = defaultdict[int | None, float](float)
    for key, rows in (fit.regrouping or Regrouping()).rows.items():
        otherwise[today.get(key)] += rows
    return born | {
        key
        for key, size in sizes.items()
        if key in taught
        or size < (1 - ROBBED) * otherwise[key]
        or (taught and otherwise[key] < FEWEST_TO_TELL)
    }


def sampled_share(model: TopicModel, rows: int) -> float:
    """Of these rows, which its fit saw."""
    return min(1, model.record.sample_rows / max(rows, 1)) if model.record.sampled else 1


def _as_shown(parent: TopicModel, regrouping: Regrouping) -> dict[int, float]:
    """Its rows by the subtopics that people see."""
    rows = defaultdict[int, float](float)
    for key, count in regrouping.rows.items():
        if place := parent.correction.places.get(key):
            rows[place[1]] += count
    return rows


def _as_named_today(previous: list[Topic], model: TopicModel) -> list[Topic]:
    """A topic that has gone, and taken a word of its name with it, is known by the terms that are left."""
    names = model.history.names | model.tree.names
    forms, given, named = set(model.vocabulary.forms), model.guidance.by_id("name"), []
    for topic in previous:
        name = given.get(topic.cluster_id) or names.get(topic.cluster_id, Name()).text
        terms = [term for term in topic.terms if term in forms]
        named.append(topic.but(name=name or ", ".join(terms[:3]) or f"topic {topic.cluster_id}"))
    return named
