from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from mftsc_spark.errors import UserError
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.topics.classifier import Likelihoods
from mftsc_spark.topics.tree import Level

FAMILIES = {"a": 12, "b": 3, "c": 1}  # the number of parts of each


@pytest.fixture(scope="module")
def nested(synthetic):
    """Texts with the words of a family and those of one of its parts; and each text's part."""
    sizes = {
        f"{family}{part}": 240 // min(parts, 4) for family, parts in FAMILIES.items() for part in range(parts)
    }
    texts, parts = synthetic.corpus(sizes, length=16, own=0.8)
    more = {
        family: iter(synthetic.corpus({family: len(texts)}, length=24, own=0.9)[0]) for family in FAMILIES
    }
    return [f"{text} {next(more[part[0]])}" for text, part in zip(texts, parts, strict=True)], parts


@pytest.fixture(scope="module")
def desk(tickets):
    return [row["text"] for row in tickets]


def ids(model, level):
    return set(model.tree.ids(level).tolist())


def test_a_topic_has_as_many_subtopics_as_it_has_parts(nested, fitted, nmi):
    texts, parts = nested
    rows = fitted(texts, k=3).model.assign(texts)
    assert nmi(parts, [row.subtopic_id for row in rows]) > 0.97
    found = {(part[0], row.subtopic_id) for part, row in zip(parts, rows, strict=True)}
    assert Counter(family for family, _ in found) == FAMILIES


def test_all_nodes_share_one_space_of_ids_and_a_node_s_sums_are_its_children_s(desk, fitted):
    model = fitted(desk, k=6).model
    tree, every = model.tree, [node.id for nodes in model.tree.levels for node in nodes]
    assert sorted(every) == list(range(model.history.next_id)) and ids(model, Level.TOPIC) == set(range(6))
    assert all(name.text for name in tree.names.values())
    for level in (Level.THEME, Level.TOPIC):
        below, sums = tree.levels[level + 1], tree.sums(Level(level + 1))
        for number, node in enumerate(tree.levels[level]):
            children = [place for place, child in enumerate(below) if child.parent == node.id]
            assert tree.sums(level).sizes[number] == sums.sizes[children].sum() > 0
            np.testing.assert_allclose(
                tree.sums(level).counts[[number]].toarray()[0], sums.counts[children].sum(axis=0), rtol=1e-5
            )


def test_the_sums_alone_tell_the_topics_apart(desk, fitted, ids_of):
    model = fitted(desk, k=6).model
    counts = model.vocabulary.tokenizer.tokenize(pa.array(desk)).count_over(model.vocabulary.columns)
    sums = model.tree.sums(Level.TOPIC)
    likelihoods = Likelihoods.of(sums.counts, sums.embeddings, model.vocabulary.count_weights)
    found = (counts @ likelihoods.table(np.arange(counts.shape[1]))).argmax(axis=1)
    assert model.tree.ids(Level.TOPIC)[found].tolist() == ids_of(model, desk)
    assert likelihoods.lifts.nnz < np.prod(likelihoods.lifts.shape) * 0.6


def test_subtopics_and_themes_keep_their_ids_and_names_while_the_window_moves(desk, fitted):
    model = fitted(desk[:700]).model
    for start in (35, 70, 105):
        earlier, model = model, fitted(desk[start : start + 700], model).model
        shared = desk[start : start + 665]
        pairs = list(zip(earlier.assign(shared), model.assign(shared), strict=True))
        assert np.mean([old.cluster_id == new.cluster_id for old, new in pairs]) >= 0.98
        assert np.mean([old.subtopic_id == new.subtopic_id for old, new in pairs]) >= 0.9
        assert model.tree.levels[Level.THEME] == earlier.tree.levels[Level.THEME]
        assert all(earlier.tree.names.get(key, name) == name for key, name in model.tree.names.items())


def test_a_new_part_of_a_topic_gets_a_new_id_and_one_that_goes_leaves_its_id_unused(nested, fitted):
    def of(*wanted):
        return [text for text, part in zip(*nested, strict=True) if (part in wanted)]

    def home(model, part):
        return Counter(row.subtopic_id for row in model.assign(of(part))).most_common(1)[0][0]

    first = fitted(of("a0", "a1", "a2", "a3", "b0", "b1", "c0"), k=3).model
    second = fitted(of("a0", "a1", "a2", "a4", "b0", "b1", "c0"), first, k=3).model
    assert [home(first, part) for part in ("a0", "b1")] == [home(second, part) for part in ("a0", "b1")]
    assert home(second, "a4") >= first.history.next_id
    assert home(first, "a3") not in second.tree.names


@pytest.mark.parametrize(("detail", "level"), [("broad", Level.THEME), ("fine", Level.SUBTOPIC)])
def test_a_detail_makes_the_level_above_or_below_the_topics(desk, fitted, detail, level):
    normal, fresh = fitted(desk).model, fitted(desk, detail=detail).model
    assert ids(fresh, Level.TOPIC) == set(range(len(normal.tree.levels[level])))
    assert len(fresh.tree.levels[2 - level]) == len(normal.topics)
    assert len({topic.name for topic in fresh.topics}) == len(fresh.topics)

    moved = fitted(desk, normal, detail=detail)
    assert moved.regrouping is None
    assert len({topic.name for topic in moved.model.topics}) == len(moved.model.topics)
    assert len(ids(moved.model, Level.TOPIC) & ids(normal, level)) >= 0.9 * len(ids(normal, level))
    assert ids(moved.model, Level(2 - level)) == ids(normal, Level.TOPIC)

    kept = fitted(desk, moved.model).model
    assert (kept.record.detail, ids(kept, Level.TOPIC)) == (detail, ids(moved.model, Level.TOPIC))
    back = fitted(desk, kept, detail="normal").model
    assert [(t.cluster_id, t.name) for t in back.topics] == [(t.cluster_id, t.name) for t in normal.topics]


def test_a_run_goes_from_broad_to_fine_at_once(desk, fitted):
    broad = fitted(desk, detail="broad").model
    fine = fitted(desk, broad, detail="fine").model
    assert len(fine.topics) > 2 * len(broad.tree.levels[Level.SUBTOPIC])
    assert not ids(fine, Level.TOPIC) & set(broad.tree.names)


@pytest.mark.parametrize("given", [{"k": 5}, {"refine": False}])
def test_a_detail_is_refused_where_there_is_no_choice(given):
    with pytest.raises(UserError, match=r"--detail is 'fine'.*-k or --no-refine"):
        FitSettings.checked({"detail": "fine", **given})
