"""What every group of settings shares."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mftsc_spark.errors import UserError


def flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


class Settings(BaseModel):
    """A field is a flag, a key of a settings file and, for a fit, a Param. Its description is the help."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, object], spelled: Callable[[str], str] = flag) -> Self:
        """Or one message that names the setting as `spelled`, its value and what is accepted."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            guesses = get_close_matches(name, cls.model_fields, 1)
            hint = f"Did you mean {guesses[0]!r}?" if guesses else "--help lists them."
            raise UserError(f"There is no setting {name!r}. {hint}")
        if fault["type"] == "missing":
            raise UserError(f"{spelled(name)} is required. {cls.model_fields[name].description}")
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise UserError(f"{spelled(name)} is {fault['input']!r}: {reason}.")
