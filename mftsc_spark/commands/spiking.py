"""From runs' totals to spike alerts. It needs no Spark."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.alerts.spikes import Series, as_alert, new_spikes
from mftsc_spark.commands.totals import Counts, Totals
from mftsc_spark.report.periods import usual_days
from mftsc_spark.topics.topic import Topic


def spikes_by_day(
    whole: Totals,
    new: Mapping[date, Counts],
    topics: list[Topic],
    least_rows: int,
    redrawn_after: Mapping[int, date] = {},
) -> list[Alert]:
    """The `new` rows are among the `whole`."""
    if not new:
        return []
    days, none = usual_days(whole.rows_by_day), np.zeros(len(topics))
    first = [redrawn_after.get(topic.cluster_id, date.min).toordinal() for topic in topics]
    series = Series(
        np.array([whole.days[day] for day in days], float).T,
        np.searchsorted([day.toordinal() for day in days], first, "right"),
        np.array([day.weekday() for day in days]),
    )
    spikes = new_spikes(series, np.array([new.get(day, none) for day in days], float).T, least_rows)
    return [
        as_alert(each, topics[each.topic]).but(days=(days[each.start], days[each.period])) for each in spikes
    ]


def spikes_by_run(
    sizes: Sequence[NDArray[np.number]],
    topics: list[Topic],
    least_rows: int,
    redrawn_in: Mapping[int, int] = {},
) -> list[Alert]:
    """Each run is one period, and the last is new. `redrawn_in` has places among them, by topic id."""
    counts = np.array(sizes, float).T
    new = counts * (np.arange(len(sizes)) == len(sizes) - 1)
    series = Series(counts, np.array([redrawn_in.get(topic.cluster_id, 0) for topic in topics], np.intp))
    return [as_alert(spike, topics[spike.topic]) for spike in new_spikes(series, new, least_rows)]
