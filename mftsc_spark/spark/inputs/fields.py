"""A schema's columns and nested fields, found by the names that people give."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from dataclasses import field as attribute

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, AtomicType, BinaryType, DataType, StringType, StructType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.column_names import column, loose, suggests_text


@dataclass(frozen=True)
class Field:
    """A column, or a field nested in one."""

    path: tuple[str, ...]
    type: DataType = attribute(compare=False)

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def column(self) -> Column:
        return column(*self.path)

    @property
    def is_list(self) -> bool:
        return isinstance(self.type, ArrayType) and isinstance(self.type.elementType, AtomicType)

    @property
    def is_text(self) -> bool:
        item = self.type.elementType if isinstance(self.type, ArrayType) else self.type
        return isinstance(item, StringType) or (isinstance(item, BinaryType) and suggests_text(self.name))

    @property
    def text(self) -> Column:
        if self.is_list:
            return F.array_join(self.column.cast("array<string>"), " ")
        if not isinstance(self.type, AtomicType):
            raise UserError(
                f"Column '{self.name}' holds {self.type.simpleString()}, not text. Pass another --text."
            )
        return self.column.cast("string")


def fields_of(schema: StructType, above: tuple[str, ...] = (), listed: bool = False) -> Iterator[Field]:
    """A field of a list of records is a list."""
    for field in schema:
        path, kind = (*above, field.name), field.dataType
        yield Field(path, ArrayType(kind) if listed else kind)
        if isinstance(kind, StructType):
            yield from fields_of(kind, path, listed)
        elif isinstance(kind, ArrayType) and isinstance(kind.elementType, StructType) and not listed:
            yield from fields_of(kind.elementType, path, listed=True)


def find(among: Iterable[Field], name: str, flag: str) -> Field:
    fields = list(among)
    exact = [field for field in fields if field.name == name]
    matches = exact or [field for field in fields if loose(field.name).replace(" .", ".") == loose(name)]
    if not matches:
        raise UserError(f"{flag} {name}: there is no such column. The columns are {listing(fields)}.")
    if not exact and len(matches) > 1:
        raise UserError(f"{flag} {name} matches {listing(matches)}. Spell it exactly.")
    return min(matches, key=lambda field: len(field.path))


def listing(fields: Sequence[Field], most: int = 30) -> str:
    names = ", ".join(repr(field.name) for field in fields[:most])
    return f"{names} and {len(fields) - most} more" if len(fields) > most else names or "none"
