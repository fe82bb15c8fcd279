import pytest

from mftsc_spark import UserError, mine_term_sets
from mftsc_spark.spark.fpgrowth import TERMS_PER_STACK_MEGABYTE


def with_one_long_row(spark, length):
    items = [f"item{number}" for number in range(length)]
    return spark.createDataFrame([(items,), *(([item],) for item in items)], "items array<string>")


def test_the_longest_row_allowed_fits_the_default_stack(spark):
    frame = with_one_long_row(spark, TERMS_PER_STACK_MEGABYTE)
    assert mine_term_sets(frame, "items", min_support=2, miner="fpgrowth").count() == TERMS_PER_STACK_MEGABYTE


def test_a_longer_row_is_refused_with_the_stack_that_it_needs(spark):
    with pytest.raises(UserError, match=r"spark\.driver\.extraJavaOptions=-Xss3m"):
        mine_term_sets(with_one_long_row(spark, 300), "items", min_support=2, miner="fpgrowth")
