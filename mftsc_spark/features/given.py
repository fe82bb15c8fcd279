"""Texts and vectors as a Python caller has them."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from mftsc_spark.errors import UserError
from mftsc_spark.features.documents import VECTORS


def as_list(column: Iterable) -> list:
    return column.to_pylist() if isinstance(column, pa.Array | pa.ChunkedArray) else list(column)


def encoded(texts: object, call: str) -> list[bytes | None]:
    """From a list, a pandas column or an Arrow array. As bytes, a lone surrogate spoils only its own row."""
    if type(texts).__module__.startswith("pyspark"):
        right = {"fit": "TermSetClustering(...).fit(df)"}.get(
            call, "TermSetClusteringModel(model).transform(df)"
        )
        raise UserError(f"{call} takes texts that are in this process. For a Spark DataFrame, call {right}.")
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", ())) > 1:
        raise UserError(f'{call} takes one column, not a table. Call {call}(table["text"]).')
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise UserError(
            f"{call} takes a list of texts, not a {type(texts).__name__}. Put a single text in a list, and "
            "give a file to the command `mftsc`."
        )
    return [_encoded(text, place, call) for place, text in enumerate(as_list(texts))]


def as_vectors(vectors: Iterable[ArrayLike | None], count: int) -> pa.Array:
    if len(given := as_list(vectors)) != count:
        raise UserError(
            f"There must be a vector for each text. Pass {count:,} as `vectors`, not {len(given):,}."
        )
    try:  # a null becomes one NaN
        return pa.array([np.asarray(each, np.float32).ravel() for each in given], VECTORS)
    except (TypeError, ValueError) as error:
        raise UserError(f"Each of `vectors` must be a list of numbers, or None: {error}.") from error


def _encoded(text: object, place: int, call: str) -> bytes | None:
    if isinstance(text, str):
        return text.encode(errors="surrogatepass")
    if text is None or isinstance(text, bytes):
        return text
    is_nan = isinstance(text, float | np.floating) and math.isnan(text)
    if is_nan or type(text).__name__ in ("NAType", "NaTType"):  # pandas' own, which need not be imported
        return None
    raise UserError(
        f"{call} takes texts, but item {place:,} is of type {type(text).__name__}. Give another column, or "
        f'call {call}(column.astype("string")).'
    )
