import io
import itertools
import random

import pyarrow as pa
import pytest
from pyarrow import parquet

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.partitions import partitions_meeting

OPERANDS = [
    "day = 1",
    "day BETWEEN 2 AND 3",
    "day IN (1, 3) -- or (\n",
    "CASE WHEN day = 2 OR a = 1 THEN a = 0 AND day > 1 ELSE true END",
    "a = 0",
    "a IS NOT NULL",
    "a BETWEEN 0 and day",
    "string(a) != ' OR day = 1 AND '",
    "end = 1",
]


def condition(rng, depth):
    if not depth:
        return rng.choice(OPERANDS)
    joined = rng.choice([" AND ", " and ", " OR "]).join(condition(rng, rng.randrange(depth)) for _ in "ab")
    return rng.choice(["{}", "{}", "({})", "NOT ({})"]).format(joined)


def days_meeting(spark, where):
    files = [File("file:/lake", f"day={day}/part") for day in (1, 2, 3)]
    return {int(file.partition["day"]) for file in partitions_meeting(spark, files, where, is_typed=True)}


def test_no_partition_with_a_matching_row_is_left_out(spark):
    rows = spark.createDataFrame(
        list(itertools.product((1, 2, 3), (0, 1, None), (0, 1))), "day int, a int, end int"
    )
    conditions = [condition(random.Random(seed), 3) for seed in range(25)]
    needed = rows.selectExpr(*(f"collect_set(if({where}\n, day, NULL))" for where in conditions)).first()
    found = [days_meeting(spark, where) for where in conditions]
    assert [
        where for where, days, kept in zip(conditions, needed, found, strict=True) if set(days) - kept
    ] == []
    assert any(len(kept) < 3 for kept in found)


@pytest.mark.parametrize(
    ("where", "days"),
    [
        ("a = 'x' AND day BETWEEN 2 AND 9 AND (b OR c)", {2, 3}),
        ("(day = 1 and a) or (b and day = 3)", {1, 3}),
        ("day = 1 AND a OR b", {1, 2, 3}),
        ("rand() < 0.000001", {1, 2, 3}),
    ],
)
def test_only_partitions_that_could_match_are_kept(spark, where, days):
    assert days_meeting(spark, where) == days


@pytest.mark.parametrize("name", ["a.parquet", "000000_0"])
def test_a_broken_file_in_another_partition_is_not_opened(read, write, tmp_path, name):
    parquet.write_table(pa.table({"id": [1, 2], "text": ["a", "b"]}), stream := io.BytesIO())
    write(f"day=1/{name}", "broken")
    write(f"day=2/{name}", stream.getvalue())
    assert read(tmp_path, where="text = 'b' AND day = 2").pairs == [(2, "b")]
    with pytest.raises(UserError, match="no partition meets"):
        read(tmp_path, where="text = 'b' AND day = 3")
