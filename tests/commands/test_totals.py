from collections import Counter
from datetime import date, timedelta

import pyarrow as pa
import pytest

from mftsc_spark.commands import summary
from mftsc_spark.commands.totals import Homes, Totals
from mftsc_spark.report.periods import coarsened, last_day
from mftsc_spark.spark.tally import COUNTS

DAY = date(2026, 1, 5)


@pytest.fixture(scope="module")
def model(fitted, tickets):
    return fitted([row["text"] for row in tickets[:400]], k=3).model


def totals(model, cells):
    rows = [dict(zip(COUNTS.names, (*cell, 500 * cell[-1]), strict=True)) for cell in cells]
    return Totals.of(pa.Table.from_pylist(rows, COUNTS), Homes.of(model))


def shown(model, cells):
    return summary.with_counts(model.topics, totals(model, cells))


def test_merges_splits_and_ignores_apply_to_earlier_rows(model):
    parts = {topic.cluster_id: [each.subtopic_id for each in topic.subtopics] for topic in model.topics}
    whole = max(parts, key=lambda key: len(parts[key]))
    first, second = parts.keys() - {whole}
    cells = [("assigned", key, part, DAY, 10) for key in parts for part in parts[key]]

    def sizes(edited):
        return {topic.cluster_id: topic.size for topic in shown(edited, cells)}

    assert sizes(model.merge(first, second))[first] == 10 * len(parts[first] + parts[second])
    assert sizes(model.split(whole)).items() > dict.fromkeys(parts[whole], 10).items()
    assert sizes(model.ignore(parts[whole][0]))[whole] == 10 * len(parts[whole]) - 10
    assert totals(model.ignore(first), cells).statuses["ignored"] == 10 * len(parts[first])
    assert {topic.mean_score for topic in shown(model, cells)} == {0.5}


def test_a_row_whose_subtopic_is_unknown_follows_its_topic_or_has_none(model):
    found = totals(
        model,
        [("assigned", 1, 999, None, 3), ("assigned", 998, None, None, 2), ("empty", None, None, DAY, 1)],
    )
    assert (found.sizes.tolist(), found.days) == ([0, 3, 0], {})
    assert +found.statuses == {"assigned": 3, "no_topic": 2, "empty": 1}


def test_a_timeline_has_every_period_and_leaves_placeholder_dates_out(model):
    cells = [(0, DAY, 100), (1, DAY + timedelta(2), 100), (0, date(1970, 1, 1), 1), (1, None, 2)]
    parts = [totals(model, [("assigned", key, None, day, rows)]) for key, day, rows in cells]
    topics, timeline = summary.with_timeline(model.topics, Totals.together(parts))
    assert timeline.as_json() == {
        "unit": "day",
        "periods": ["2026-01-05", "2026-01-06", "2026-01-07"],
        "undated": 3,
        "first_day": "2026-01-05",
        "last_day": "2026-01-07",
    }
    assert [each.timeline for each in topics] == [[100, 0, 0], [0, 0, 100], [0, 0, 0]]


@pytest.mark.parametrize("length", [59, 300, 2000, 20_000])
def test_old_days_share_a_count_and_the_timeline_is_the_same(model, length):
    rows = Counter({DAY - timedelta(age): 1 + age % 3 for age in range(length)})
    counted_as = coarsened(rows)
    exact, coarse = (
        summary.with_timeline(
            model.topics,
            totals(model, [("assigned", 0, None, key(day), rows[day]) for day in rows]),
            [min(rows)],
        )
        for key in (lambda day: day, counted_as.get)
    )
    assert exact == coarse
    assert len(set(counted_as.values())) < 350


def test_the_last_day_is_not_a_mistyped_one_and_may_be_thin():
    rows = Counter({DAY - timedelta(age): 100 for age in range(20)})
    assert last_day(rows + Counter({DAY + timedelta(2): 1, DAY + timedelta(365): 2})) == DAY + timedelta(2)
