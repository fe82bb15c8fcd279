"""How text becomes terms."""

from pydantic import Field

from mftsc_spark.settings.base import Settings


class TextSettings(Settings):
    language: str | None = Field(
        None, description="Language code, such as de, or several, such as en,fr. Found if not given."
    )
    stop_words: tuple[str, ...] = Field((), description="Words to ignore, in all their inflections.")
    max_document_bytes: int = Field(
        10_000_000, ge=1, le=100_000_000, description="A longer document gets the status too_large."
    )
