"""A small frame on the driver."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema


def collected(frame: DataFrame) -> pa.Table:
    if hasattr(type(frame), "toArrow"):  # since Spark 4
        return frame.toArrow()
    columns = list(zip(*frame.collect(), strict=True)) or [() for _ in frame.columns]
    return pa.table(columns, to_arrow_schema(frame.schema))
