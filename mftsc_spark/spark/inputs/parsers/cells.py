"""Parsed values cross to Spark as text, and get their types back there.

A column's shape is one value that stands for all of its values: `{"n": 0.0, "tags": [""]}`, say.
"""

import json
import re
from functools import partial, reduce
from types import NoneType
from typing import Any

import pyarrow as pa
from pyspark.sql import types as T

from mftsc_spark.spark.inputs.column_names import loose

_MOST_FIELDS = 2000  # an object with more keys is a map
_DEEPEST = 16  # below this, a value stays JSON text
_INVALID_BYTE = re.compile("[\udc80-\udcff]")


def widened(shape: Any, value: Any, depth: int = 0) -> Any:
    """The shape that also stands for this value, or for this other shape. Mixed kinds make text."""
    if value is None:
        return shape
    kinds = {type(shape), type(value)} - {NoneType}
    if kinds <= {int, float}:
        largest = max((abs(each) for each in (shape, value) if isinstance(each, int)), default=0)
        return largest if float not in kinds else 0.0 if largest <= 2**53 else ""  # a float would round it
    if kinds == {list} and depth < _DEEPEST:
        return [reduce(partial(widened, depth=depth + 1), value, shape[0] if shape else None)]
    if kinds == {dict} and depth < _DEEPEST:
        shape = shape or {}
        for key, item in value.items():
            if len(shape) <= _MOST_FIELDS:
                shape[key] = widened(shape.get(key), item, depth + 1)
        return shape
    return True if kinds == {bool} else ""


def type_of(shape: Any) -> T.DataType:
    match shape:
        case bool():
            return T.BooleanType()
        case int() if shape < 10**38:
            return T.LongType() if shape < 2**63 else T.DecimalType(38)
        case float():
            return T.DoubleType()
        case [item]:
            return T.ArrayType(type_of(item))
        case dict() if 0 < len(set(map(loose, shape))) == len(shape) <= _MOST_FIELDS:
            return schema_of(shape)
        case dict():
            return T.MapType(T.StringType(), T.StringType())
    return T.StringType()


def schema_of(shapes: dict[str, Any]) -> T.StructType:
    return T.StructType([T.StructField(name, type_of(shape)) for name, shape in shapes.items()])


def shape_with(shape: Any, values: list[Any]) -> Any:
    return "" if _are_text(values) and values.count(None) < len(values) else reduce(widened, values, shape)


def text_at(value: Any, path: tuple[str, ...]) -> str:
    if isinstance(value, list):
        return " ".join(text_at(item, path) for item in value)
    if path:
        return text_at(value.get(path[0]), path[1:]) if isinstance(value, dict) else ""
    return value if isinstance(value, str) else ""


def as_cells(values: list[Any], unreadable: list[bool]) -> pa.Array:
    """Marks the rows that hold invalid bytes."""
    values = values if _are_text(values) else list(map(_as_text, values))
    try:
        return pa.array(values, pa.string())
    except UnicodeEncodeError:
        for at, value in enumerate(values):
            unreadable[at] |= bool(value and _INVALID_BYTE.search(value))
        return pa.array([value and value.encode(errors="replace") for value in values], pa.string())


def _are_text(values: list[Any]) -> bool:
    return set(map(type, values)) <= {str, NoneType}


def _as_text(value: Any) -> str | None:
    if value is None or type(value) is str:
        return value
    return str(value) if type(value) is int else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
