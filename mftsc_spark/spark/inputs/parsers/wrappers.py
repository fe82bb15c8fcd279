"""Whether a JSON object is a row, or an API's wrapper around the rows, such as {"tickets": [...]}."""

from collections.abc import Iterator
from typing import Any

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.column_names import loose, suggests_id, suggests_text, suggests_title
from mftsc_spark.spark.inputs.parsers.reading import Reading


def records_in(value: dict[str, Any], reading: Reading, *, is_all_input: bool) -> list[Any]:
    """An object with names such as `id` and `body` of its own is a row, whatever lists it holds."""
    lists, key = dict(_lists(value)), reading.settings.records
    if key:
        if key != "none" and key not in lists:
            raise UserError(f"--records {key}: {reading.file} has no such list. It has {list(lists)[:20]}.")
        return lists.get(key, [value])
    asked = {part for name in map(loose, reading.settings.text) for part in (name, name.partition(".")[0])}
    with_text = [key for key, items in lists.items() if _holds_text(items, asked)]
    own = [key for key, item in value.items() if key not in lists and _is_a_cell(key, item)]
    is_row = bool(own) and (not with_text or (len(own) > 1 and not is_all_input))
    keys = with_text or [key for key, items in lists.items() if items and isinstance(items[0], dict)]
    # Columns as lists, as pandas can write them, would come out as one long row.
    columns = [key for key, items in lists.items() if len(items) > 1 and is_all_input and not (own or keys)]
    if is_row or asked & set(map(loose, value)) or not (keys or columns or [] in lists.values()):
        return [value]
    is_unproven = keys and not (with_text or is_all_input or len(value) == 1)
    if keys[1:] or columns or is_unproven or (own and not (asked and is_all_input)):
        keys = keys or sorted(columns, key=lambda key: -len(str(lists[key][0])))
        raise UserError(
            f"Is {reading.file} one row, or a row for each item of {' or of '.join(map(repr, keys[:5]))}? "
            f"Pass --records none, or --records {keys[0]}."
        )
    return lists[keys[0]] if keys else []


def _is_a_cell(key: str, item: Any) -> bool:
    return suggests_text(key) or suggests_title(key) or suggests_id(key) or _is_prose(item)


def _is_prose(item: Any) -> bool:
    return isinstance(item, str) and item.count(" ") > 2


def _lists(value: dict[str, Any], above: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, item in value.items():
        if isinstance(item, list):
            yield above + key, item
        elif isinstance(item, dict) and above.count(".") < 2:
            yield from _lists(item, f"{above}{key}.")


def _holds_text(records: list[Any], asked: set[str]) -> bool:
    members = [member for record in records[:20] if isinstance(record, dict) for member in record.items()]
    if asked:
        return any(loose(key) in asked for key, _ in members)
    members += [inner for _, item in members if isinstance(item, dict) for inner in item.items()]
    return any(_is_prose(item) or (isinstance(item, str) and suggests_text(key)) for key, item in members)
