"""A node's name, and who gave it."""

from mftsc_spark.records import Record

US, PERSON = "mftsc", "person"
MOST_LETTERS = 200


class Name(Record):
    text: str = ""  # empty until one is given
    author: str = US  # or PERSON, or a user's namer as module:function
    # For a namer's: our own name at the time, and the words that it shared with the rows.
    replaces: str = ""
    quoted_words: list[str] = []

    @property
    def ours(self) -> str:
        return self.replaces or self.text
