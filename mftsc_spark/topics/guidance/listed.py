"""The edits as run.json and the report list them. It quotes no example."""

from typing import Literal

from mftsc_spark.records import Record
from mftsc_spark.topics.guidance.correction import Correction
from mftsc_spark.topics.guidance.edits import Edit


class ListedEdit(Record):
    id: int
    name: str  # today's, if it has one
    says: list[str]
    state: Literal["applied", "waiting", "set aside"]  # one waits while a topic that it names has no rows


def listed(correction: Correction) -> list[ListedEdit]:
    guidance = correction.guidance
    names = {key: name.text for key, name in correction.found.names.items()} | guidance.by_id("name")
    present = {*correction.found.names, *guidance.taught_ids}
    return [
        ListedEdit(
            id=edit.key,
            name=names.get(edit.key, ""),
            says=_says(edit),
            state="applied" if present.issuperset([edit.key, *edit.merge]) else "waiting",
        )
        for edit in guidance.in_force
    ] + [
        ListedEdit(id=edit.key, name=edit.name or "", says=_says(edit), state="set aside")
        for edit in guidance.set_aside
    ]


def _says(edit: Edit) -> list[str]:
    said = {
        "renamed": edit.name and edit.id is not None,
        f"merged with {', '.join(map(str, edit.merge))}": edit.merge,
        "split": edit.split,
        "taught": edit.examples or edit.terms or edit.id is None,
        "ignored": edit.ignore,
    }
    return [word for word, is_said in said.items() if is_said]
