import pytest

from mftsc_spark.commands.comparing import redrawn_by
from mftsc_spark.fit import Fit
from mftsc_spark.topics.changes import Regrouping


@pytest.fixture(scope="module")
def parent(fitted, synthetic):
    return fitted(synthetic.corpus(dict.fromkeys("abc", 60))[0], k=3).model


def redrawn(parent, model, sizes, otherwise=(100, 100, 100)):
    """`otherwise` has the rows that the parent would give its topics."""
    rows = {each.subtopics[0].subtopic_id: size for each, size in zip(parent.topics, otherwise, strict=True)}
    topics = [each.but(size=size) for each, size in zip(model.topics, sizes, strict=True)]
    return redrawn_by(parent, Fit(model, [], Regrouping(rows=rows)), topics)


def test_a_lesson_redraws_its_topic_and_those_that_it_robs_or_may_have_robbed(parent):
    model = parent.teach("Zebras", terms=["zebra"])
    (zebras,) = model.guidance.own_ids
    assert redrawn(parent, model, [99, 50, 100, 51]) == {1, zebras}
    assert redrawn(parent, model, [100, 100, 3, 0], (100, 100, 3)) == {2, zebras}


def test_a_merge_redraws_nothing_and_a_deleted_lesson_everything(parent):
    assert redrawn(parent, parent.merge(0, 1), [200, 100]) == set()
    taught = parent.teach(0, terms=["zebra"])
    assert redrawn(taught, parent, [100, 100, 100]) == {0, 1, 2}
