"""What a Parquet or ORC file says of itself."""

import logging
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
from pyarrow import orc, parquet
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.listing import File

log = logging.getLogger(__name__)

_FOOTER_BYTES = (1 << 12, 1 << 17, 1 << 21, 1 << 26)  # to try in turn


@dataclass(frozen=True)
class Footer:
    size: int
    rows: int
    pieces: int  # that tasks can share
    schema: pa.Schema

    @property
    def untyped(self) -> list[str]:
        """Columns that were written with only nulls."""
        return [each.name for each in self.schema if pa.types.is_null(each.type)]

    @property
    def in_nanoseconds(self) -> list[pa.Field]:
        return [each for each in self.schema if pa.types.is_timestamp(each.type) and each.type.unit == "ns"]

    def readable(self) -> StructType:
        """The columns that Spark has a type for."""
        schema, names = StructType(), Counter(map(loose, self.schema.names))
        stored_as = {name: pa.int32() for name in self.untyped} | {
            f.name: pa.int64() for f in self.in_nanoseconds
        }
        for each in self.schema:
            try:
                if (
                    pa.types.is_time(each.type)
                    or pa.types.is_duration(each.type)
                    or names[loose(each.name)] > 1
                ):
                    raise TypeError(each.type)
                schema.add(each.name, from_arrow_type(stored_as.get(each.name, each.type), True))
            except TypeError:
                log.warning("Spark cannot read column %r (%s), so it is passed over", each.name, each.type)
        return schema


def read_footer(hadoop: Hadoop, name: str, file: File) -> Footer | None:
    """None for a file of no bytes."""
    path = hadoop.path(file.uri)
    if not (size := path.size()):
        return None
    for length in _FOOTER_BYTES:
        tail = pa.BufferReader(path.read(max(size - length, 0)))
        try:
            if name == "orc":
                stripes = orc.ORCFile(tail)
                return Footer(size, stripes.nrows, stripes.nstripes, stripes.schema)
            footer = parquet.read_metadata(tail)
            return Footer(size, footer.num_rows, footer.num_row_groups, footer.schema.to_arrow_schema())
        except (ValueError, OSError) as error:
            cause = str(error).strip(". \n")
            if length >= size:
                break
    raise UserError(f"{file} is corrupt, or is not {name} ({cause}). Replace it.")
