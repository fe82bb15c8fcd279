"""The column of embeddings that rows bring with them."""

from collections.abc import Iterable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, NumericType

from mftsc_spark.errors import UserError
from mftsc_spark.features.documents import checked_dimensions
from mftsc_spark.spark.batches import row_by_row
from mftsc_spark.spark.columns import VECTOR
from mftsc_spark.spark.inputs.fields import Field, find


def vector_column(fields: Iterable[Field], name: str, flag: str) -> Column:
    """As an array of floats."""
    try:
        field = find(fields, name, flag)
    except UserError as error:
        raise UserError(
            f"{error} These topics need each row's vector: add it, or name its column."
        ) from error
    kind = field.type
    if kind.simpleString() == "vector":
        from pyspark.ml.functions import vector_to_array  # pyspark.ml is slow to import

        return row_by_row(F.when(field.column.isNotNull(), vector_to_array(field.column, "float32")))
    if isinstance(kind, ArrayType) and isinstance(kind.elementType, NumericType):
        return field.column.cast("array<float>")
    raise UserError(
        f"{flag} {name} holds {kind.simpleString()}. Give a column of arrays of numbers, or of MLlib vectors."
    )


def usual_length(documents: DataFrame, name: str) -> int:
    """The commonest among the vectors."""
    lengths = documents.select(F.size(VECTOR).alias("length")).where("length > 0")
    commonest = lengths.groupBy("length").count().orderBy(F.desc("count"), "length").first()
    if commonest is None:
        raise UserError(f"No row has a vector in column {name!r}. Fill it, or give another column.")
    return checked_dimensions(commonest.length, name)


def none_usable(documents: DataFrame, name: str, dimensions: int) -> UserError:
    """Why no row's vector could be read, when it should have had so many `dimensions`."""
    if (length := usual_length(documents, name)) == dimensions:
        return UserError(
            f"Every vector in column {name!r} that has a text is all zeros or holds a NaN. Refill it."
        )
    return UserError(
        f"The vectors in column {name!r} have {length:,} numbers, and the model's had {dimensions:,}. "
        "Use the same encoder, or run `cluster` on these vectors."
    )
