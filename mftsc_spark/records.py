"""What is stored as JSON, as types."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Its JSON has the fields that were given, so one that is read and written again is unchanged."""

    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)
