import pytest

from mftsc_spark.termsets.direct.maximal import OverBudget
from mftsc_spark.termsets.support import as_rows, search_threshold, workable_threshold
from mftsc_spark.termsets.term_sets import TermSets


def miner(sets_at, budget=6000):
    def attempt(threshold):
        attempt.tried.append(threshold)
        if (count := sets_at(threshold)) > budget:
            raise OverBudget("too many")
        return TermSets(((0,),) * count, (threshold,) * count, 1)

    attempt.tried = []
    return attempt


def search(attempt, start, wanted=1500):
    return search_threshold(attempt, start=start, lowest=2, highest=100_000, wanted=wanted)


def test_shares_are_the_decimals_written_and_counts_stay_counts():
    assert [as_rows(percent / 100, 100) for percent in range(1, 101)] == list(range(1, 101))
    assert (as_rows(1, 100), as_rows(1.0, 100), as_rows(1e-7, 10**8)) == (1, 100, 10)


@pytest.mark.parametrize("power", [1, 2, 5])
@pytest.mark.parametrize("start", [2, 300, 1000, 5000, 10**6])
def test_the_search_ends_near_the_wanted_number(power, start):
    attempt = miner(lambda threshold: int(1500 * (1000 / threshold) ** power))
    threshold, found = search(attempt, start)
    assert 1500 / 1.3 <= len(found) <= 1500 * 1.3
    assert found.supports[0] == threshold
    assert len(attempt.tried) == len(set(attempt.tried)) <= 16


def test_a_cliff_ends_on_its_safe_side():
    threshold, found = search(miner(lambda threshold: 10 if threshold > 500 else 10**9), 100)
    assert threshold > 500
    assert len(found) == 10


def test_a_corpus_with_few_sets_goes_down_to_the_lowest_threshold():
    assert search(miner(lambda threshold: 20 // threshold), 15)[0] == 2


def test_with_no_number_wanted_a_threshold_is_only_raised_into_the_budget():
    attempt = miner(lambda threshold: 10**6 // threshold)
    assert search(attempt, 5000, wanted=None)[0] == 5000
    assert search(attempt, 50, wanted=None)[0] == 200


def test_no_threshold_in_budget():
    attempt = miner(lambda _: 10**9)
    with pytest.raises(OverBudget):
        search(attempt, 5)
    assert workable_threshold(attempt, refused=5, highest=100) is None


def test_the_advice_was_tried_and_is_near_the_limit():
    attempt = miner(lambda threshold: 10**6 // threshold)
    advice = workable_threshold(attempt, refused=3, highest=100_000)
    assert advice in attempt.tried
    assert 167 <= advice <= 167 * 1.5
