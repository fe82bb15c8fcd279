"""Refuse an unknown id, a cycle or a contradiction, by its line."""

from collections.abc import Container, Iterable

from mftsc_spark.errors import UserError
from mftsc_spark.topics.guidance.edits import KINDS, Guidance, Statement, at
from mftsc_spark.topics.tree import Level, TopicTree

MOST_TAUGHT = 1000


def require_consistent(guidance: Guidance) -> None:
    """What can be told with no model."""
    merges, splits, ignored = (list(guidance.said(kind)) for kind in ("merge", "split", "ignore"))
    names, merged = list(guidance.said("name")), guidance.by_id("merge")
    _require_one_each(names, "Topic {id} cannot have two names")
    _require_one_each(merges, "Topic {id} cannot be merged into two topics")
    _require_no_cycle(merges, merged)

    joined = [*merges, *(each._replace(id=each.value) for each in merges)]
    taught = [*guidance.examples, *guidance.said("terms")]
    for others, what in ((joined, "merged"), (ignored, "ignored"), (taught, "taught")):
        by_id = {each.id: each for each in others}
        for split in splits:
            if split.id in by_id:
                raise contradiction(split, by_id[split.id], f"Topic {split.id} cannot be split and {what}")
    still_shown = {each.id: each for each in merges if each.value not in guidance.by_id("ignore")}
    for each in ignored:
        if other := still_shown.get(each.id):
            raise contradiction(
                each, other, f"Topic {each.id} cannot be ignored and merged into {other.value}"
            )
    if len(guidance.taught_ids) > MOST_TAUGHT:
        raise UserError(f"At most {MOST_TAUGHT:,} topics can be taught. Leave the others to be found.")


def require_known(
    guidance: Guidance, accepted: Guidance, tree: TopicTree, absent: Container[int], next_id: int
) -> None:
    """Against a model's found tree. An edit that it has `accepted` stays valid, even if its ids go."""
    parents = {node.id: node.parent for nodes in tree.levels for node in nodes}
    own, topics = guidance.own_ids, set(tree.ids(Level.TOPIC).tolist())
    for each in guidance.said("name"):
        if each.id in own and each.id in parents:
            raise UserError(at(each.place, f"Its given_id, {each.id}, is another topic's. Delete that line."))
    for kind in KINDS:
        old = {each[:2] for each in accepted.said(kind)}
        for new in (each for each in guidance.said(kind) if each[:2] not in old):
            for key in (new.id, new.value) if kind == "merge" else (new.id,):
                is_past = key in absent or (kind == "name" and key < next_id)
                if key not in parents and key not in own and not is_past:
                    message = (
                        f"There is no topic {key}. The latest run's report and clusters.json have the ids."
                    )
                    raise UserError(at(new.place, message))
            if kind == "split" and (new.id not in topics or list(parents.values()).count(new.id) < 2):
                message = f"{new.id} is not a topic with several subtopics. Teach a part of it instead."
                raise UserError(at(new.place, message))
    above = {key: parent for key, parent in parents.items() if parent is not None}
    _require_no_cycle(guidance.said("merge"), above | guidance.by_id("merge"))

    shown = {each.id for each in guidance.said("name")} & (topics | own) - guidance.by_id("merge").keys()
    first: dict[str, Statement] = {}
    for each in guidance.said("name"):
        if each.id in shown and (other := first.setdefault(each.value.casefold(), each)).id != each.id:
            raise contradiction(each, other, f"Topics {other.id} and {each.id} cannot have the same name")


def contradiction(one: Statement, other: Statement, what: str) -> UserError:
    places = " and ".join(dict.fromkeys(filter(None, (other.place, one.place))))
    return UserError(at(places, f"{what}. Remove one of the two edits."))


def _require_one_each(statements: list[Statement], what: str) -> None:
    first: dict[int, Statement] = {}
    for each in statements:
        if (other := first.setdefault(each.id, each)).value != each.value:
            raise contradiction(each, other, what.format(id=each.id))


def _require_no_cycle(merges: Iterable[Statement], above: dict[int, int]) -> None:
    for merge in merges:
        path = [merge.id]
        while path[-1] in above and path[-1] not in path[:-1]:
            path.append(above[path[-1]])
        if path[-1] == merge.id:
            cycle = " in ".join(map(str, path))
            raise UserError(at(merge.place, f"This merge makes a cycle: {cycle}. Leave one merge out."))
