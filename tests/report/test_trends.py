import numpy as np
import pytest

from mftsc_spark.report.trends import Timeline


def timeline(counts, starts=None):
    periods = [f"{2000 + at}-01-01" for at in range(len(counts[0]))]
    return Timeline("year", periods, counts, starts or [0] * len(counts))


def directions(counts, starts=None):
    return [trend and trend.direction for trend in timeline(counts, starts).trends]


def test_worked_example():
    counts = [[100, 100, 100, 100, 300], [100, 100, 100, 100, 20], [800, 800, 800, 800, 680]]
    trend = timeline(counts).trends[0]
    assert (trend.earlier, trend.recent) == pytest.approx((0.1, 0.3))
    assert directions(counts) == ["rising", "falling", "steady"]


@pytest.mark.parametrize(
    "volumes", [[10, 10, 10, 1], [1, 2, 8, 40]], ids=["part-filled end", "growing corpus"]
)
def test_volume_alone_is_no_trend(volumes):
    assert directions([[rate * volume for volume in volumes] for rate in (30, 70)]) == ["steady"] * 2


def test_noise_is_rarely_called_a_trend():
    rng = np.random.default_rng(0)
    alarms = [set(directions(rng.poisson(3, (50, 12)).tolist())) != {"steady"} for _ in range(100)]
    assert sum(alarms) <= 2


def test_one_surge_makes_no_other_topic_fall():
    assert directions([[100] * 8 + [900] * 2, *[[100] * 10] * 3]) == ["rising", *["steady"] * 3]


def test_a_topic_that_always_swings_has_no_trend():
    swinging = [100, 500, 150, 80, 600, 120, 450, 100, 550, 500]
    assert directions([swinging, *[[300] * 10] * 5]) == ["steady"] * 6


def test_a_topic_and_the_one_that_it_robbed_are_compared_only_since():
    born, robbed, rising = [0] * 8 + [200] * 2, [300] * 8 + [100] * 2, [100] * 8 + [400] * 2
    counts = [born, robbed, rising, *[[300] * 10] * 4]
    assert directions(counts)[:3] == ["rising", "falling", "rising"]
    assert directions(counts, [8, 8, 0, 0, 0, 0, 0])[:3] == [None, None, "rising"]


def test_a_stray_future_date_does_not_hide_a_rise():
    assert directions([[50, 50, 50, 300, 0, 0, 0, 1], [900, 900, 900, 900, 0, 0, 0, 0]])[0] == "rising"


def test_one_period_has_no_trend():
    counts = [[0, 5], [0, 9]]
    assert directions(counts) == [None, None]


def test_sparkline_draws_shares_and_skips_empty_periods():
    counts = [[1, 0, 20, 0], [3, 0, 20, 7]]
    assert timeline(counts).sparkline(counts[0]) == "0,10 50,0 100,20"
