"""What every group of settings shares."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A field is a flag, a key of a settings file and, for a fit, a Param. Its description is the help."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
