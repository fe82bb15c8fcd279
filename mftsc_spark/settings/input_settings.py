"""Which rows and columns to read, and how the files are written."""

from typing import Literal

from pydantic import Field, field_validator

from mftsc_spark.settings.base import Settings


class InputSettings(Settings):
    text: tuple[str, ...] = Field(
        (), description="Column that holds the text, or the baskets; several are joined. Found if not given."
    )
    id: str | None = Field(None, description="Column that identifies a row. Found if not given.")
    keep: tuple[str, ...] = Field((), description="Column to copy into the assignments.")
    label: str | None = Field(None, description="Column of known classes to score against; never fitted on.")
    time: str | None = Field(None, description="Column of dates, to show each topic over time.")
    measure: tuple[str, ...] = Field(
        (), description="Column of numbers, such as a rating, to average in each topic."
    )
    by: tuple[str, ...] = Field(
        (), description="Column such as a product, to find where each topic is common."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="Whether a --time such as 01/02/24 has the day, the month or the year first."
    )
    where: str | None = Field(None, description="Read only the rows that meet this SQL condition.")
    format: str | None = Field(
        None,
        description="parquet, orc, csv, tsv, json, xlsx, lines (a document a line), files (a document a "
        "file), table, or any other source that the Spark session has. From the file names if not given.",
    )
    delimiter: str | None = Field(
        None,
        pattern=r'^([^"\r\n]|tab|\\t)$',
        description="Character between CSV fields or basket items ('tab' for a tab). Found if not given.",
    )
    quote_char: str | None = Field(
        None,
        pattern="^([!-~]|none)$",
        description="Character around CSV fields, or 'none'. Found if not given.",
    )
    escape_char: str | None = Field(
        None,
        pattern="^[!-~]$",
        description="Character before a quote inside a CSV field. Found if not given.",
    )
    encoding: str | None = Field(
        None, description="Encoding of text files, such as utf-8 or cp1252. Found if not given."
    )
    header_row: int | None = Field(
        None,
        ge=0,
        description="Row of a CSV file or sheet that names the columns, from 1; 0 if none does. "
        "Found if not given.",
    )
    sheet: str | None = Field(None, description="Sheet to read, in a workbook that has several.")
    records: str | None = Field(
        None,
        description="Key of the list that holds a JSON object's rows, or 'none' if the object is one row. "
        "Found if not given.",
    )

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            b" ".decode(encoding or "utf-8", "ignore")
        except LookupError as error:
            raise ValueError("it is unknown. Try utf-8, utf-16 or cp1252") from error
        return encoding

    @property
    def separator(self) -> str | None:
        """The delimiter as a character. A tab is hard to type."""
        return "\t" if self.delimiter in ("tab", r"\t") else self.delimiter
