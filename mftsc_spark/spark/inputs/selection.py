"""Which columns hold the text and the id."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, AtomicType, BinaryType, DataType, StringType, StructType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.column_names import column, loose, suggests_id, suggests_text

_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 2000
_PROSE_WORDS = 2  # fewer, on average, is a code or a category
_CLEAR_LEAD = 3  # times the words of the next column
_WORD = r"[\p{IsHan}\p{IsHiragana}\p{IsKatakana}\p{IsThai}]{1,2}|(?<!\S)\p{L}{2,}[,.!?:;]?(?!\S)"


@dataclass(frozen=True)
class Field:
    """A column, or a field nested in one."""

    path: tuple[str, ...]
    type: DataType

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


def choose_id(fields: Sequence[Field]) -> list[Field]:
    """The candidates, by name alone; one of them is a plain answer."""
    columns = [field for field in fields if len(field.path) == 1 and isinstance(field.type, AtomicType)]
    named_id = [field for field in columns if loose(field.name) == "id"]
    return named_id or [field for field in columns if suggests_id(field.name)]


def choose_text(frame: DataFrame, fields: Sequence[Field], baskets: bool) -> Field:
    """By name or type where those settle it; else the column with by far the most words, in a sample."""
    texts = [field for field in fields if field.is_text]
    lists = [field for field in fields if field.is_list] if baskets else []
    top = [field for field in texts if len(field.path) == 1]
    candidates = (
        lists
        or [field for field in top if loose(field.name) == "text"]
        or [field for field in texts if suggests_text(field.path[-1])]
        or [field for field in texts if not suggests_id(field.path[-1])]
    )
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise UserError(f"No column holds text. Pass --text with one of {listing(fields)}.")
    if not lists:
        words = _mean_words(frame, candidates)
        if (most := max(words.values())) >= _PROSE_WORDS:
            candidates = [field for field in candidates if _CLEAR_LEAD * words[field] >= most]
    if len(candidates) > 1:
        raise UserError(
            f"Which column holds the text? Pass --text with one or more of {listing(candidates)}."
        )
    return candidates[0]


def _mean_words(frame: DataFrame, fields: Sequence[Field]) -> dict[Field, float]:
    starts = (F.substring(field.text, 1, _SAMPLE_CHARACTERS) for field in fields)
    counts = [F.coalesce(F.regexp_count(start, F.lit(_WORD)), F.lit(0)) for start in starts]
    rows = frame.select(F.array(*counts)).take(_SAMPLE_ROWS)
    if not rows:
        raise UserError("The input has no rows.")
    return {field: sum(row[0][at] for row in rows) / len(rows) for at, field in enumerate(fields)}


def listing(fields: Sequence[Field], most: int = 30) -> str:
    names = ", ".join(repr(field.name) for field in fields[:most])
    return f"{names} and {len(fields) - most} more" if len(fields) > most else names or "none"
