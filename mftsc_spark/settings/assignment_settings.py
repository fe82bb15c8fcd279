"""What is said about each row, whatever the model."""

from pydantic import Field

from mftsc_spark.settings.base import Settings

MAX_TOP = 10


class AssignmentSettings(Settings):
    explain: bool = Field(False, description="Add the terms that decided each row, and its second choice.")
    top: int | None = Field(
        None, ge=1, le=MAX_TOP, description="Add up to this many topics for each row, with their shares."
    )
    abstain: bool = Field(
        True, description="Give a row that is unlike the whole corpus the status no_topic, and no topic."
    )
