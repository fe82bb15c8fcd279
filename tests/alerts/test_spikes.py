import numpy as np
import pytest

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.alerts.spikes import Series, new_spikes, together

RATES = np.array([20.0, 40, 60, 80, 140, 160])  # of 500 rows a day; the first has 4%


def days(count, seed=0, spread=0.0):
    rng, rates = np.random.default_rng(seed), np.outer(RATES, np.ones(count))
    return rng.poisson(rates * (rng.gamma(spread**-2, spread**2, rates.shape) if spread else 1)).astype(float)


def spikes(counts, new_periods=1, *, by_day=True, first=0, least_rows=5, new=None):
    periods = np.arange(counts.shape[1])
    series = Series(counts, np.broadcast_to(first, len(counts)), periods % 7 if by_day else None)
    new = counts * (periods >= len(periods) - new_periods) if new is None else new
    return new_spikes(series, new, least_rows)


def topics(*arguments, **given):
    return [each.topic for each in spikes(*arguments, **given)]


@pytest.mark.parametrize("raised", [slice(-4, -3), slice(-4, None)], ids=["for a day", "for good"])
def test_from_4_to_13_percent_three_days_before_the_end(raised):
    counts = days(30)
    counts[0, raised] = 72
    (spike,) = spikes(counts, 7)
    assert (spike.topic, spike.period, spike.rows) == (0, 26, 72)
    assert spike.expected == pytest.approx(20, rel=0.2)
    assert spikes(counts, 7, least_rows=300) == []


@pytest.mark.parametrize("by_day", [True, False])
def test_a_spike_alerts_once_and_does_not_hide_the_next(by_day):
    counts = days(30)
    counts[1, 15:19] *= 5
    counts[1, 25] *= 4
    assert [end for end in range(10, 30) if topics(counts[:, : end + 1], by_day=by_day)] == [15, 25]


def test_more_rows_for_a_day_that_has_alerted_raise_no_second_alert():
    counts = days(15)
    counts[2, -1] *= 8
    later_half = np.zeros_like(counts)
    later_half[:, -1] = counts[:, -1] // 2
    assert topics(counts - later_half) == [2]
    assert topics(counts, new=later_half) == []


def test_a_topic_that_peaks_every_monday_spikes_only_on_another_day():
    counts = days(31)
    counts[1, ::7] *= 4
    counts[1, 30] *= 4
    assert topics(counts[:, :29]) == []
    assert topics(counts) == [1]


@pytest.mark.parametrize("by_day", [True, False])
@pytest.mark.parametrize(
    ("factors", "spiking"),
    [
        ([0.1] * 6, []),
        ([6] * 6, []),
        ([0, 0, 0, 0, 1, 1], []),
        ([0.05, 0.05, 0.05, 0.05, 0.05, 1], []),
        ([1, 1, 300, 1, 1, 1], [2]),
    ],
    ids=["thin", "busy", "partial", "one topic's rows", "flooded"],
)
def test_an_odd_night_and_the_one_after_make_no_other_topic_spike(factors, spiking, by_day):
    counts = days(10)
    counts[:, -2] = (counts[:, -2] * factors).round()
    assert topics(counts[:, :-1], by_day=by_day) == spiking
    assert topics(counts, by_day=by_day) == []


def test_a_topic_s_counts_from_before_it_was_redrawn_are_no_baseline():
    counts = days(10)
    counts[0, -2:] *= 6
    assert topics(counts, 2) == [0]
    assert topics(counts, 2, first=np.array([8, 0, 0, 0, 0, 0])) == []


@pytest.mark.parametrize(("count", "spread", "most"), [(2, 0, 1), (8, 0, 1), (15, 0.25, 3)])
def test_a_hundred_quiet_nights(count, spread, most):
    assert sum(bool(spikes(days(count, seed, spread))) for seed in range(100)) <= most


def test_an_issue_and_the_spike_that_it_causes_are_one_alert():
    def alert(kind, cluster_id, rows, expected):
        return Alert(
            kind=kind, name="", terms=[], cluster_id=cluster_id, rows=rows, expected=expected, examples=[]
        )

    issues = [alert("emerging", 1, 50, 0), alert("emerging", 2, 6, 0)]
    caused, larger, other = alert("spike", 1, 90, 20), alert("spike", 2, 400, 20), alert("spike", 3, 90, 20)
    assert together(issues, [caused, larger, other]) == [*issues, larger, other]
    assert together([alert("emerging", 1, 88, 19)], [caused]) == [caused]
