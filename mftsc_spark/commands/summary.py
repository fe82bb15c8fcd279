"""The parts of clusters.json and run.json that are counted from the assignments."""

from collections import Counter
from datetime import date, timedelta

import numpy as np

from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.features.documents import STATUS_NAMES
from mftsc_spark.report.record import Evaluation, Periods, Separation
from mftsc_spark.spark.tally import Cell
from mftsc_spark.topics.topic import Topic

MOST_PERIODS = 120
MOST_CONFUSION_CELLS = 100_000


def with_counts(topics: list[Topic], cells: list[Cell]) -> list[Topic]:
    sizes, subtopic_sizes, thousandths = (Counter[int | None]() for _ in range(3))
    for cell in cells:
        sizes[cell.cluster_id] += cell.rows
        subtopic_sizes[cell.subtopic_id] += cell.rows
        thousandths[cell.cluster_id] += cell.thousandths or 0
    counted = []
    for topic in topics:
        size = sizes[topic.cluster_id]
        subtopics = [each.but(size=subtopic_sizes[each.subtopic_id]) for each in topic.subtopics]
        subtopics.sort(key=lambda subtopic: -subtopic.size)
        mean_score = round(thousandths[topic.cluster_id] / max(size, 1) / 1000, 3)
        counted.append(topic.but(size=size, mean_score=mean_score, subtopics=subtopics))
    return counted


def statuses(cells: list[Cell]) -> dict[str, int]:
    return {status: sum(cell.rows for cell in cells if cell.status == status) for status in STATUS_NAMES}


def separation(cells: list[Cell], expected_poor_fit_share: float) -> Separation:
    rows, tenths = statuses(cells), Counter[int | None]()
    for cell in cells:
        tenths[cell.tenth] += cell.rows * (cell.status == "assigned")
    unplaced = rows["no_known_terms"] + rows["no_topic"]
    poor = tenths[-1] + unplaced
    return Separation(
        mean_score=round(sum(cell.thousandths or 0 for cell in cells) / max(rows["assigned"], 1) / 1000, 3),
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
    topics: list[Topic], counts: Counter[tuple[date | None, int]]
) -> tuple[list[Topic], Periods | None]:
    """In the shortest unit that gives few enough periods."""
    days = Counter[date]()
    for (day, _), count in counts.items():
        if day:
            days[day] += count
    if not days:
        return topics, None
    first, last = _usual_range(days)
    unit = next(
        (unit for unit, length in _DAYS.items() if (last - first).days < MOST_PERIODS * length), "year"
    )
    periods = sorted({_start(first + timedelta(offset), unit) for offset in range((last - first).days + 1)})
    by_period, undated = Counter[tuple[date, int]](), 0
    for (day, cluster), count in counts.items():
        if day and first <= day <= last:
            by_period[_start(day, unit), cluster] += count
        else:
            undated += count
    topics = [
        each.but(timeline=[by_period[period, each.cluster_id] for period in periods]) for each in topics
    ]
    return topics, Periods(unit=unit, periods=[period.isoformat() for period in periods], undated=undated)


_DAYS = {"day": 0.5, "week": 4, "month": 31}  # of the range, for each of MOST_PERIODS


def _usual_range(days: Counter[date]) -> tuple[date, date]:
    """A few placeholders such as 1970-01-01, far from all the rest, would flatten the chart."""
    ordered = sorted(days)
    cumulative = np.cumsum([days[day] for day in ordered]) / days.total()
    low, high = (ordered[place] for place in np.searchsorted(cumulative, [0.01, 0.99]))
    reach = max(5 * (high - low).days, 730)
    near = [day for day in ordered if (low - day).days <= reach and (day - high).days <= reach]
    return near[0], near[-1]


def _start(day: date, unit: str) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day if unit == "day" else day.replace(day=1, month=day.month if unit == "month" else 1)
