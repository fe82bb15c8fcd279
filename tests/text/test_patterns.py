"""Rewriting by a function, against Python's own `re.sub`."""

import random
import re

import pyarrow as pa
import pytest

from mftsc_spark.text.patterns import Rule


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("pattern", ["é+", "^a", "b$|a ", "never"])
def test_a_rule_rewrites_as_python_does(pattern, seed):
    draw = random.Random(seed)
    texts = ["".join(draw.choices("abé ", k=draw.randrange(8))) for _ in range(60)]
    is_null = [draw.random() < 0.2 for _ in texts]
    whole = pa.array(texts)  # a null may have bytes under it
    with_nulls = pa.StringArray.from_buffers(
        len(texts), *whole.buffers()[1:], pa.array([not each for each in is_null]).buffers()[1]
    )[seed:]

    def replacement(found):
        return "字" * (len(found) - 1)

    expected = [
        text and re.sub(pattern, lambda found: replacement(found[0]), text) for text in with_nulls.to_pylist()
    ]
    assert Rule(pattern, replacement)(with_nulls).to_pylist() == expected
