import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mftsc_spark import UserError
from mftsc_spark.breakdown.in_memory import tallies_of
from mftsc_spark.breakdown.segments import MOST_VALUES

MEASURES, BY = ["rating", "hours", "escalated"], ["product", "city"]


def breakdown(rows, measures=(), by=()):
    return tallies_of(rows, measures, by).under(lambda table: table["cluster_id"]).breakdown(measures, by)


def unrelated(rng, count=5000, k=40):
    """Topics of very different sizes, and columns with long tails and rare values."""
    shares = 1 / np.arange(1, k + 1) ** 1.3
    return pd.DataFrame(
        {
            "cluster_id": rng.choice(k, count, p=shares / shares.sum()),
            "rating": rng.choice([1, 2, 3, 4, 5], count, p=[0.1, 0.03, 0.07, 0.2, 0.6]),
            "hours": rng.lognormal(2, 2, count),
            "escalated": rng.random(count) < 0.02,
            "product": rng.choice(list("abcd"), count, p=[0.7, 0.2, 0.09, 0.01]),
            "city": rng.zipf(1.5, count),
        }
    )


def test_unrelated_columns_seldom_give_any_claim():
    found = [breakdown(unrelated(np.random.default_rng(seed)), MEASURES, BY) for seed in range(200)]
    assert sum(any(each.measures["is_clear"].to_pylist()) or len(each.hotspots) > 0 for each in found) <= 10


@pytest.mark.parametrize("seed", range(5))
def test_planted_effects_are_found_and_nothing_else(seed):
    rows = unrelated(rng := np.random.default_rng(seed))
    rows.loc[rows.cluster_id == 7, "rating"] -= 1
    rows.loc[(rows.cluster_id == 5) & (rng.random(len(rows)) < 0.3), "product"] = "c"
    found = breakdown(rows, ["rating"], ["product"])
    assert [(each.cluster_id, each.effect < 0) for each in found.means[0].drivers] == [(7, True)]
    assert [(each.cluster_id, each.value) for each in found.groupings[0].hotspots] == [(5, "c")]


def test_a_topic_s_figures_are_those_of_the_textbook_even_far_from_zero():
    rows = unrelated(np.random.default_rng(0), 500, 3).assign(hours=lambda it: 1e9 + it.rating)
    for each in breakdown(rows, ["hours"]).means[0].topics:
        own, others = (rows.rating[(rows.cluster_id == each.cluster_id) == side] for side in (True, False))
        assert each.margin == pytest.approx(stats.t.ppf(0.975, len(own) - 1) * own.sem())
        assert each.effect == pytest.approx(rows.rating.mean() - others.mean(), abs=1e-6)


def test_constants_single_rows_and_missing_values_claim_nothing():
    rows = {"cluster_id": [0] * 9 + [1, 2, None], "same": [0.1] * 10 + [np.nan, 5], "none": [None] * 12}
    found = breakdown(rows, ["same", "none"], ["none"])
    assert found.measures.select(["cluster_id", "rows", "margin", "is_clear"]).to_pydict() == {
        "cluster_id": [0, 1],
        "rows": [9, 1],
        "margin": [0, None],
        "is_clear": [False, False],
    }
    assert (found.means[1].mean, found.segments["value"].to_pylist()) == (None, [None] * 3)


def test_of_very_many_values_the_largest_are_kept():
    cities = [city for city in range(150) for _ in range(1 + (city >= 50))]
    found = breakdown({"cluster_id": [0] * len(cities), "city": cities}, by=["city"])
    assert set(found.segments["value"].to_pylist()) == set(map(str, range(50, 150)))
    assert (found.groupings[0].values, found.groupings[0].rows_left_out) == (MOST_VALUES, 50)


@pytest.mark.parametrize("rows", [{"x": [1]}, {"cluster_id": [0], "x": ["five"]}, [1, 2]])
def test_a_wrong_table_is_refused(rows):
    with pytest.raises(UserError, match="Give a pandas DataFrame"):
        breakdown(rows, ["x"])
