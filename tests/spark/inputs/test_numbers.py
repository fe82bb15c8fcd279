import pytest

from mftsc_spark import UserError
from mftsc_spark.spark.inputs.fields import fields_of
from mftsc_spark.spark.inputs.numbers import decimal_mark, numbers


@pytest.fixture
def parsed(spark):
    def parse(cells, kind="string"):
        frame = spark.createDataFrame([(cell,) for cell in cells], f"x {kind}").coalesce(1)
        (field,) = fields_of(frame.schema)
        return [row[0] for row in frame.select(numbers(field, decimal_mark(frame, field))).collect()]

    return parse


@pytest.mark.parametrize(
    "cells",
    [
        {" 4 ": 4, "-.5": -0.5, "1.234": 1.234, "1e3": 1000, "−2": -2, "": None, "N/A": None, None: None},
        {"4,5": 4.5, "1.234,5 €": 1234.5, "1,234": 1.234, "1\u00a0000": 1000},
        {"$1,234.50": 1234.5, "1,234": 1234, "85%": 85},
        {"Yes": 1, "FALSE": 0},
        {str(number): number for number in range(20)} | {"five": None},
    ],
    ids=["point", "comma", "thousands", "flags", "a stray"],
)
def test_numbers_as_people_write_them(parsed, cells):
    assert parsed(list(cells)) == list(cells.values())


def test_typed_columns_lose_only_what_is_not_finite(parsed):
    assert parsed([1.5, float("nan"), float("-inf"), None], "double") == [1.5, None, None, None]
    assert parsed([True, False], "boolean") == [1, 0]


@pytest.mark.parametrize(
    ("cells", "kind", "message"),
    [
        (["1,234", "7"], "string", "'1,234', whose comma may mark thousands or decimals"),
        (["4,5", "4.5"], "string", "not numbers"),
        (["high", "3"], "string", "not numbers, such as 'high'.*--by"),
        ([[1]], "array<int>", "holds array<int>"),
    ],
)
def test_what_has_no_one_reading_is_refused(parsed, cells, kind, message):
    with pytest.raises(UserError, match=message):
        parsed(cells, kind)
