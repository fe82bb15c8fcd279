import re

import pytest

from mftsc_spark.errors import UserError
from mftsc_spark.settings.fit_settings import MiningSettings
from mftsc_spark.termsets import support
from mftsc_spark.termsets.direct.maximal import OverBudget
from mftsc_spark.termsets.support import as_rows, mine_as_given, mine_as_wanted
from mftsc_spark.termsets.term_sets import TermSets


def miner(sets_at):
    def attempt(threshold, max_sets, max_work):
        attempt.tried.append(threshold)
        if (count := sets_at(threshold)) > max_sets:
            raise OverBudget("too many")
        return TermSets(((0,),) * count, (threshold,) * count, 1)

    attempt.tried = []
    return attempt


def search(attempt, start):
    return mine_as_wanted(attempt, start, 2, 100_000, 1500, MiningSettings())[:2]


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


def test_no_threshold_in_budget():
    attempt = miner(lambda _: 10**9)
    with pytest.raises(UserError, match="Every support leads to too many"):
        search(attempt, 5)
    with pytest.raises(UserError, match="No higher support was seen to work"):
        mine_as_given(attempt, 5, 100, MiningSettings(min_support=5))


def test_the_advice_was_tried_and_is_near_the_limit():
    attempt = miner(lambda threshold: 10**6 // threshold)
    with pytest.raises(UserError, match="--min-support 3 is too low") as refusal:
        mine_as_given(attempt, 3, 2000, MiningSettings(min_support=3, max_sets=60_000))
    advice = int(re.search(r"(\d+) works", str(refusal.value))[1])
    assert advice in attempt.tried
    assert 167 <= advice <= 167 * 1.5


def test_slow_trials_stop_at_the_first_useful_advice():
    attempt = miner(lambda threshold: 10**6 // threshold)
    with pytest.raises(UserError, match=r"works\. A lower one may too"):
        mine_as_given(attempt, 3, 100_000, MiningSettings(min_support=3, max_sets=60_000))
    assert attempt.tried[-1] <= 10**6 // support.ADVICE_SETS < attempt.tried[-2]
