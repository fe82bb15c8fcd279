"""A topic well above its own recent level. It needs only counts. See docs/trends.md."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.alerts.alert import Alert, Quote
from mftsc_spark.topics.steady import CLEAR_CHANGE, FALSE_ALARM_RATE, Comparison, Floats, chance_of, spread_of
from mftsc_spark.topics.topic import Topic

SPIKE = 2  # times the expected rows
STILL_HIGH = 1.5  # times the expected rows: a spike goes on
RECENT = 28  # periods that give a topic's level: four of each day of the week
SPANS = (1, 3)  # periods judged together; in a small topic, it takes several to rule out chance
QUOTES, TERMS = 3, 6
PART_OF_SPIKE = 0.25  # of its excess rows: an emerging issue with as many is its cause
OWN_WORDS = 0.5  # of a topic's expected rows: words that are expected in more are not new


class Spike(NamedTuple):
    topic: int  # its number
    period: int  # the last of its periods
    start: int  # and the first
    rows: int
    expected: float


@dataclass(frozen=True)
class Series:
    """Rows by topic in periods that have any, oldest first."""

    counts: Floats  # (topics, periods)
    first: NDArray[np.intp]  # for each topic: from this period on, its rows were chosen in the same way
    weekdays: NDArray[np.intp] | None = None  # of the periods, if they are days and not runs


def new_spikes(series: Series, new: Floats, least_rows: int) -> list[Spike]:
    """Those that begin with the `new` rows, which are among the series' counts. One for each topic."""
    judged = np.flatnonzero(new.sum(axis=0) >= least_rows)[-RECENT:]
    if not len(judged):
        return []
    chance = FALSE_ALARM_RATE / (len(new) * np.sqrt(len(judged)))  # periods share their evidence
    periods = range(max(int(judged[0]) - 2 * RECENT, 0), judged[-1] + 1)
    older = Series(series.counts - new, series.first, series.weekdays)
    known = {(each.topic, each.period) for each in _onsets(older, periods, least_rows, chance)}
    found = [
        each
        for each in _onsets(series, periods, least_rows, chance)
        if new[each.topic, each.period] and (each.topic, each.period) not in known and each.period in judged
    ]
    found.sort(key=lambda each: each.expected - each.rows)
    return [each for at, each in enumerate(found) if all(each.topic != other.topic for other in found[:at])]


def as_alert(spike: Spike, topic: Topic) -> Alert:
    return Alert(
        kind="spike",
        name=topic.name,
        terms=topic.terms[:TERMS],
        cluster_id=topic.cluster_id,
        rows=spike.rows,
        expected=round(spike.expected, 1),
        examples=[Quote(id=each.id, text=each.text) for each in topic.examples[:QUOTES]],
    )


def together(emerging: Sequence[Alert], spikes: Sequence[Alert]) -> list[Alert]:
    """An issue stands for the spike that its rows cause, unless its words are just those of that topic."""
    usual = {each.cluster_id: each.expected for each in spikes}
    issues = [each for each in emerging if each.expected <= OWN_WORDS * usual.get(each.cluster_id, np.inf)]

    def is_explained(spike: Alert) -> bool:
        rows = sum(each.rows - each.expected for each in issues if each.cluster_id == spike.cluster_id)
        return rows >= PART_OF_SPIKE * (spike.rows - spike.expected)

    return [*issues, *(each for each in spikes if not is_explained(each))]


def _onsets(series: Series, periods: range, least_rows: int, chance: float) -> Iterator[Spike]:
    """Period by period. While a spike lasts, it begins again only by doubling."""
    walk, peak = _Walk(series), np.zeros(len(series.counts))
    for period in periods:
        if not series.counts[:, period].any():
            continue
        normal = walk.step(period).clip(0.5)
        times = series.counts[:, period] / normal
        peak *= times >= STILL_HIGH
        for span in SPANS if series.weekdays is not None else SPANS[:1]:
            rows, expected, is_spike = walk.judge(span, chance)
            begins = is_spike & (rows >= least_rows) & (times >= np.maximum(STILL_HIGH, SPIKE * peak))
            peak[begins] = times[begins]
            for topic in np.flatnonzero(begins).tolist():
                yield Spike(topic, period, int(walk.seen[-span]), int(rows[topic]), float(expected[topic]))
        walk.damped[peak > 0, period] = STILL_HIGH * normal[peak > 0]


class _Walk:
    """The levels and volumes that the periods so far have shown."""

    compared: Comparison  # the last period with those before it

    def __init__(self, series: Series) -> None:
        self.series, self.seen = series, np.empty(0, np.intp)
        self.damped = series.counts.copy()  # with spikes cut down, so that one does not hide the next
        self.volumes = np.ones(series.counts.shape[1])  # in the steady topics, against the first period's
        self.weekday_factors = np.ones_like(series.counts)

    def step(self, period: int) -> Floats:
        """Takes the period's volume. Returns each topic's expected rows in it."""
        recent, self.seen = self.seen[-RECENT:], np.append(self.seen, period)
        if not len(recent):
            return self.series.counts[:, period]
        counts, exposures = self._past(recent)
        levels = counts.sum(axis=1) / exposures.sum(axis=1).clip(1e-12)
        if (like := recent[self._is_like(period, recent)]).size:
            rows = self.series.counts[:, like] * (like >= self.series.first[:, None])
            beyond_chance = (rows - np.sqrt(rows)) / np.outer(levels, self.volumes[like]).clip(1)
            self.weekday_factors[:, period] = np.median(beyond_chance, axis=1).clip(1)
        total = self.volumes[recent].sum()
        before = levels * self.weekday_factors[:, period] * total
        usual = self._usual_volume(period, recent) / total
        self.compared = Comparison.of(before, self.series.counts[:, period], usual)
        self.volumes[period] = self.compared.scale * total
        return self.compared.expected

    def judge(self, span: int, chance: float) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Each topic's rows in the last `span` periods, those expected, and if that is a spike."""
        periods, recent = self.seen[-span:], self.seen[:-span][-RECENT:]
        rows = self.series.counts[:, periods].sum(axis=1)
        if not len(recent):
            return rows, rows, np.zeros(len(rows), bool)
        counts, exposures = self._past(recent)
        earlier, shown = counts.sum(axis=1), (exposures > 0).sum(axis=1)
        factors = self.weekday_factors[:, periods] / exposures.sum(axis=1, keepdims=True).clip(1e-12)
        scale = factors @ self.volumes[periods]
        # Both sides vary, each the less the more periods it has.
        spread = spread_of(counts, exposures) * (1 / len(periods) + 1 / shown.clip(1))
        is_spike = chance_of(rows, earlier, scale, self.compared.variance(spread)) < chance
        is_spike &= (shown > 0) & (rows >= SPIKE * scale * earlier)
        if self.series.weekdays is not None:  # on a thin day, a topic that only holds up is no spike
            usual = factors @ [self._usual_volume(each, recent) for each in periods.tolist()]
            is_spike &= rows >= CLEAR_CHANGE * usual * earlier
        return rows, scale * earlier, is_spike

    def _past(self, recent: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Each topic's rows, and the volume that it had them from. Both are 0 before its `first` period."""
        is_own = recent >= self.series.first[:, None]
        factors = self.weekday_factors[:, recent]
        clear = np.where(factors >= STILL_HIGH, factors, 1)
        return self.damped[:, recent] * is_own, self.volumes[recent] * clear * is_own

    def _is_like(self, period: int, recent: NDArray[np.intp]) -> NDArray[np.bool_]:
        weekdays = self.series.weekdays
        return np.zeros(len(recent), bool) if weekdays is None else weekdays[recent] == weekdays[period]

    def _usual_volume(self, period: int, recent: NDArray[np.intp]) -> float:
        like = self._is_like(period, recent)
        return float(np.median(self.volumes[recent[like] if like.any() else recent]))
