"""What is said about each row, whatever the model."""

from pydantic import Field

from mftsc_spark.settings.base import Settings

MAX_TOP = 10
NONE = "none"  # as an encoder or a column of vectors: go on without the one that the topics had


class AssignmentSettings(Settings):
    vectors: str | None = Field(
        None,
        min_length=1,
        description="Column of embeddings to use beside the words, as an array or an MLlib vector. "
        "Default: that of the model, or of the run being continued.",
    )
    explain: bool = Field(False, description="Add the terms that decided each row, and its second choice.")
    top: int | None = Field(
        None, ge=1, le=MAX_TOP, description="Add up to this many topics for each row, with their shares."
    )
    abstain: bool = Field(
        True, description="Give a row that is unlike the whole corpus the status no_topic, and no topic."
    )
