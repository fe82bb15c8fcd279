"""People's edits, as data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import count
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, StrictBool, ValidationError, field_validator

from mftsc_spark.errors import UserError
from mftsc_spark.records import Record
from mftsc_spark.text.privacy import redacted
from mftsc_spark.topics.name import MOST_LETTERS

KINDS = ("name", "merge", "split", "ignore", "examples", "terms")
NO_LINEAGE = "none"  # of ids that were written before a folder's first run

Id = Annotated[int, Field(strict=True, ge=0, lt=1 << 30)]


class Edit(Record):
    """A [[topic]] table of topics.toml. One with no `id` is a topic of the team's own."""

    id: Id | None = None
    name: str | None = None
    merge: list[Id] = []  # these join it
    split: StrictBool = False
    ignore: StrictBool = False
    examples: list[str] = []
    terms: list[str] = []  # each is a term set
    given_id: Id | None = None  # of a topic of the team's own
    lineage: str | None = None  # the line of runs whose ids are meant
    imported: StrictBool = False  # from --topics, whose next version replaces it
    # "FILE, line N" for each key, and under "" for the table.
    places: dict[str, str] = Field({}, exclude=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], places: Mapping[str, str] | None = None) -> Self:
        places = places or {}
        if unknown := next((key for key in values if key not in cls.model_fields or key == "places"), None):
            guesses = get_close_matches(unknown.lower(), ("id", *KINDS), 1) or ("id", *KINDS)
            raise UserError(
                at(places.get(unknown), f"There is no key `{unknown}`. Write {' or '.join(guesses)}.")
            )
        try:
            edit = cls(**values, places=dict(places))
        except ValidationError as error:
            fault = error.errors()[0]
            key, reason = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")
            message = f"`{key}` is not valid: {reason.replace('Input should', 'it should')}."
            raise UserError(at(places.get(key), message)) from None
        if edit.id is None and (edit.name is None or edit.merge or edit.split):
            message = "Give an `id`. Only a topic of your own has a name and no id, and no merge or split."
            raise UserError(at(places.get(""), message))
        return edit

    @field_validator("merge", "examples", "terms", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return [value] if isinstance(value, str | int) else value

    @field_validator("name")
    @classmethod
    def _on_one_line(cls, name: str) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= MOST_LETTERS:
            raise ValueError(f"a name has from 1 to {MOST_LETTERS} characters")
        return name

    @field_validator("examples")
    @classmethod
    def _masked(cls, examples: list[str]) -> list[str]:
        return list(dict.fromkeys(redacted(each.strip()) for each in examples))

    @property
    def key(self) -> int:
        """The id that it is about, or -1 until it is given one."""
        return next((each for each in (self.id, self.given_id) if each is not None), -1)

    @property
    def title(self) -> str:
        """What a topic of the team's own is known by until it has an id."""
        return (self.name or "").casefold() if self.id is None else ""

    def written(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def says_no_more_than(self, other: Self) -> bool:
        is_same = self.title == other.title if self.title else self.id == other.id
        return is_same and all(
            getattr(self, kind) in (None, False, [], getattr(other, kind)) for kind in KINDS
        )


class Statement(NamedTuple):
    """One thing that an edit says of one id."""

    id: int
    value: Any  # for a merge, the id that this one joins
    place: str | None


@dataclass(frozen=True)
class Guidance:
    edits: tuple[Edit, ...] = ()
    lineage: str | None = None  # that of the model. Edits that name the ids of another are set aside.

    @cached_property
    def in_force(self) -> list[Edit]:
        return [edit for edit in self.edits if self._applies(edit)]

    @property
    def set_aside(self) -> list[Edit]:
        return [edit for edit in self.edits if not self._applies(edit)]

    def said(self, kind: str) -> Iterator[Statement]:
        for edit in self.in_force:
            value, place = getattr(edit, kind), edit.places.get(kind)
            place = f"{place} (from --topics)" if place and edit.imported else place
            if kind == "merge":
                yield from (Statement(each, edit.key, place) for each in value)
            elif isinstance(value, list):
                yield from (Statement(edit.key, each, place) for each in value)
            elif value:
                yield Statement(edit.key, value, place)

    def by_id(self, kind: str) -> dict[int, Any]:
        return {each.id: each.value for each in self.said(kind)}

    @property
    def examples(self) -> list[Statement]:
        """A topic of the team's own that has only a name is taught by that."""
        given = list(self.said("examples"))
        untaught = self.own_ids - {each.id for each in (*given, *self.said("terms"))}
        return given + [each for each in self.said("name") if each.id in untaught]

    @property
    def own_ids(self) -> set[int]:
        return {edit.given_id for edit in self.edits if edit.id is None and edit.given_id is not None}

    @property
    def next_id(self) -> int:
        return max(self.own_ids, default=-1) + 1

    @property
    def needs_ids(self) -> bool:
        return any(edit.key < 0 for edit in self.edits)

    @property
    def taught_ids(self) -> list[int]:
        return sorted({each.id for each in (*self.examples, *self.said("terms"))})

    @property
    def regrouped_ids(self) -> set[int]:
        merged = self.by_id("merge")
        return {*merged, *merged.values(), *self.by_id("split"), *self.by_id("ignore")}

    @property
    def ids(self) -> set[int]:
        return {*self.regrouped_ids, *self.taught_ids, *self.by_id("name")}

    @property
    def on_rows(self) -> dict[str, set[tuple[int, Any]]]:
        """All that decides where a row goes."""
        said = {kind: self.said(kind) for kind in ("merge", "split", "ignore", "terms")}
        return {
            kind: {each[:2] for each in found} for kind, found in (said | {"examples": self.examples}).items()
        }

    def adding(self, new: Edit) -> Self:
        """It joins an earlier edit of its topic, where there is one that --topics will not replace."""
        edits = list(self.edits)
        for place, old in enumerate(edits):
            if not self._applies(old) or old.imported or old.key != new.id:
                continue
            if old.id is None and (new.merge or new.split):
                continue  # these are set aside with their ids, while the topic carries on
            changes = {kind: getattr(new, kind) for kind in KINDS if getattr(new, kind)}
            if new.name and old.id is None and not (old.examples or old.terms):
                changes["examples"] = [old.name]  # its name was all that it was taught by
            for kind in {"merge", "examples", "terms"} & changes.keys():
                changes[kind] = list(dict.fromkeys([*getattr(old, kind), *changes[kind]]))
            if old.name or not new.name or new.id not in self.by_id("name"):
                edits[place] = old.but(**changes)
                return replace(self, edits=tuple(edits))
        return replace(self, edits=(*edits, new))

    def importing(self, given: "Guidance") -> Self:
        """Those of --topics take the place of the last ones, and of the edits that they were copied from."""
        last = [edit for edit in self.edits if edit.imported]
        lineages = {edit.id: edit.lineage for edit in last if edit.id is not None}
        ids, imported = self._ids_by_title(), []
        for edit in given.edits:
            if edit.id is not None:
                edit = edit.but(lineage=edit.lineage or lineages.get(edit.id))
            else:  # an id from another folder may mean something else here
                edit = edit.but(
                    given_id=ids.get(edit.title, edit.given_id if edit.given_id in ids.values() else None)
                )
            imported.append(edit.but(imported=True))

        def is_copied(edit: Edit) -> bool:
            return any(
                self._applies(edit) == self._applies(each) and edit.says_no_more_than(each)
                for each in imported
            )

        own = [edit for edit in self.edits if not edit.imported and not is_copied(edit)]
        return replace(self, edits=(*imported, *own))

    def settled(self, next_id: int) -> Self:
        """Each id has its lineage, and each topic of the team's own an id: from `next_id`, if it is new."""
        ids, edits = self._ids_by_title(), []
        unused = count(max(next_id, self.next_id))
        for edit in self.edits:
            if edit.id is not None:
                edits.append(edit.but(lineage=edit.lineage or self.lineage))
            else:
                if edit.title not in ids:
                    ids[edit.title] = next(unused)
                edits.append(edit.but(given_id=ids[edit.title]))
        return replace(self, edits=tuple(edits))

    def _ids_by_title(self) -> dict[str, int]:
        return {edit.title: edit.key for edit in self.edits if edit.title and edit.key >= 0}

    def _applies(self, edit: Edit) -> bool:
        return edit.id is None or edit.lineage in (None, self.lineage)


def at(place: str | None, message: str) -> str:
    return f"{place}: {message}" if place else message
