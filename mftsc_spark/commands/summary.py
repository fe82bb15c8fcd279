"""The parts of clusters.json and run.json that are counted from the assignments."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.commands.totals import Totals
from mftsc_spark.model import TopicModel
from mftsc_spark.report.branches import nested
from mftsc_spark.report.periods import last_day, start_of, unit_of, usual_days
from mftsc_spark.report.record import Evaluation, Periods, RunRecord, Separation
from mftsc_spark.topics.topic import Topic

MOST_CONFUSION_CELLS = 100_000


def showing(
    totals: Totals, model: TopicModel, record: RunRecord, first_days: Sequence[date | None] = ()
) -> tuple[list[Topic], RunRecord]:
    """The model's topics, and the record's tree and periods, with these rows.

    Old days are counted by the week or month, so `first_days` has the first of each part as it was written.
    """
    topics = with_counts(model.topics, totals)
    record = record.but(tree=nested(model.tree, topics))
    if totals.days:
        topics, periods = with_timeline(topics, totals, first_days)
        record = record.but(timeline=periods, last_day=last_day_of(totals))
    return topics, record


def last_day_of(totals: Totals) -> date | None:
    return last_day(totals.rows_by_day) if totals.days else None


def with_counts(topics: list[Topic], totals: Totals) -> list[Topic]:
    counted = []
    for topic, size, thousandths in zip(
        topics, totals.sizes.tolist(), totals.thousandths.tolist(), strict=True
    ):
        subtopics = [each.but(size=int(totals.subtopic_sizes[each.subtopic_id])) for each in topic.subtopics]
        subtopics.sort(key=lambda subtopic: -subtopic.size)
        mean_score = round(thousandths / max(size, 1) / 1000, 3)
        counted.append(topic.but(size=size, mean_score=mean_score, subtopics=subtopics))
    return counted


def separation(totals: Totals, tenths: Counter[int], expected_poor_fit_share: float) -> Separation:
    rows = totals.statuses
    unplaced = rows["no_known_terms"] + rows["no_topic"]
    poor = tenths[-1] + unplaced
    return Separation(
        mean_score=round(int(totals.thousandths.sum()) / max(rows["assigned"], 1) / 1000, 3),
        score_histogram=[tenths[-1] + tenths[0], *(tenths[tenth] for tenth in range(1, 10))],
        poor_fit_rows=poor,
        poor_fit_share=round(poor / max(rows["assigned"] + unplaced, 1), 4),
        expected_poor_fit_share=expected_poor_fit_share,
    )


def evaluation(label: str, counts: Counter[tuple[str, int | None]]) -> Evaluation | None:
    """Rows with no cluster count as one more cluster."""
    if not counts:
        return None
    classes = [name for name, _ in counts]
    clusters = [-1 if cluster is None else cluster for _, cluster in counts]
    table = contingency(np.array(classes, object), clusters, list(counts.values()))
    rounded = {name: round(value, 4) for name, value in scores(table)}
    if table.shape[0] * table.shape[1] > MOST_CONFUSION_CELLS:
        return Evaluation(label=label, classes=[], cluster_ids=[], confusion=None, **rounded)
    ids = [None if cluster < 0 else cluster for cluster in sorted(set(clusters))]
    confusion = table.toarray().tolist()
    return Evaluation(
        label=label, classes=sorted(set(classes)), cluster_ids=ids, confusion=confusion, **rounded
    )


def with_timeline(
    topics: list[Topic], totals: Totals, first_days: Sequence[date | None] = ()
) -> tuple[list[Topic], Periods]:
    days = usual_days(totals.rows_by_day)
    length = (days[-1] - days[0]).days
    unit = unit_of(length)
    periods = sorted({start_of(days[0] + timedelta(offset), unit) for offset in range(length + 1)})
    numbers = {period: number for number, period in enumerate(periods)}
    counts = np.zeros((len(topics), len(periods)), np.int64)
    for day in days:
        counts[:, numbers[start_of(day, unit)]] += totals.days[day]
    topics = [topic.but(timeline=rows) for topic, rows in zip(topics, counts.tolist(), strict=True)]
    undated = int(totals.sizes.sum() - counts.sum())
    first = min((day for day in first_days if day and start_of(day, unit) == periods[0]), default=days[0])
    starts = [period.isoformat() for period in periods]
    return topics, Periods(unit=unit, periods=starts, undated=undated, first_day=first, last_day=days[-1])
