"""Which columns hold the text and the id, by their names and by what their first rows hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import regex
from pyspark.sql.types import AtomicType

from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.spark.inputs.column_names import loose, suggests_id, suggests_text, suggests_title
from mftsc_spark.spark.inputs.fields import Field, listing
from mftsc_spark.spark.inputs.source import Source

_PHRASE_WORDS, _SENTENCE_WORDS = 2, 4  # on average; fewer than a phrase is a code or a category
_CLEAR_LEAD = 3  # times the words of the next column
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|(?<!\S)[\p{L}\p{M}]{2,}[,.!?:;]?(?!\S)"
)


@dataclass(frozen=True)
class Content:
    """What a column holds."""

    rows: int
    filled: int
    distinct: int
    words: int
    fresh_words: int  # in distinct phrases, of which a category or a tick-box question has few

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        phrases = [phrase.strip() for text in texts for phrase in text.replace(";", ",").split(",")]
        words = {phrase: len(_WORD.findall(phrase)) for phrase in set(phrases)}
        filled = sum(bool(text.strip()) for text in texts)
        return cls(
            len(texts), filled, len(set(texts)), sum(map(words.__getitem__, phrases)), sum(words.values())
        )

    @property
    def length(self) -> float:
        return self.words / max(self.filled, 1)

    @property
    def is_prose(self) -> bool:
        return self.length >= _PHRASE_WORDS

    @property
    def is_category(self) -> bool:
        return not self.is_prose and 5 * self.distinct <= self.filled

    @property
    def is_varied(self) -> bool:
        return 5 * self.fresh_words > self.words

    @property
    def is_rare(self) -> bool:
        return 10 * self.filled < self.rows

    @property
    def is_free_text(self) -> bool:
        return self.is_prose and self.is_varied and not self.is_rare

    @property
    def is_sentences(self) -> bool:
        return self.is_free_text and self.length >= _SENTENCE_WORDS


def id_candidates(fields: Sequence[Field]) -> list[Field]:
    """By name. One alone is the id, if it proves unique."""
    columns = [field for field in fields if len(field.path) == 1 and isinstance(field.type, AtomicType)]
    named_id = [field for field in columns if loose(field.name) == "id"]
    return named_id or [field for field in columns if suggests_id(field.name)]


def choose_baskets(source: Source, fields: Sequence[Field]) -> Field:
    lists, texts = [field for field in fields if field.is_list], _texts(fields)
    return _only(lists or texts) if lists or len(texts) == 1 else choose_text(source, fields)[0]


def choose_text(source: Source, fields: Sequence[Field]) -> tuple[Field, Field | None]:
    """The text, and the title that stands beside it, if one does."""
    texts = _texts(fields)
    if len(texts) == 1 and (
        suggests_text(texts[0].path[-1]) or not _contents(source, texts)[texts[0]].is_category
    ):
        return texts[0], None
    if len(texts) <= 1:
        raise UserError(f"No column holds free text. Pass --text with one of {listing(fields)}.")
    named = [field for field in texts if suggests_text(field.path[-1]) or suggests_title(field.path[-1])]
    contents = _contents(source, named) if named else {}
    if not any(suggests_text(field.path[-1]) and each.is_free_text for field, each in contents.items()):
        contents = _contents(source, texts)
    titles = [
        field for field, each in contents.items() if suggests_title(field.path[-1]) and each.is_free_text
    ]
    text = _body(contents, titles)
    beside = [title for title in titles if title != text and title.path[:-1] == text.path[:-1]]
    return text, beside[0] if beside else None


def _texts(fields: Sequence[Field]) -> list[Field]:
    return [field for field in fields if field.is_text and not suggests_id(field.path[-1])]


def _contents(source: Source, fields: list[Field]) -> dict[Field, Content]:
    if not (preview := source.preview(fields))[fields[0]]:
        raise UserError(NO_ROWS)
    return {field: Content.of(texts) for field, texts in preview.items()}


def _body(contents: dict[Field, Content], titles: list[Field]) -> Field:
    """A name such as `body` settles it, unless that column holds no free text and another does."""
    sentences = [field for field, content in contents.items() if content.is_sentences and field not in titles]

    def deserves_its_name(field: Field) -> bool:
        content = contents[field]
        if content.is_prose and not content.is_rare:
            return True
        is_optional_body = bool(titles) and (content.is_prose or not content.filled)
        is_beaten = (titles or not content.words) and any(each.is_prose for each in contents.values())
        return not sentences and (is_optional_body or not is_beaten)

    named = [field for field in contents if suggests_text(field.path[-1]) and deserves_its_name(field)]
    named = [field for field in named if loose(field.name) == "text"] or [f for f in named if f not in titles]
    if len(named) == 1 and not contents[named[0]].is_varied:
        return _only([*named, *(field for field in sentences if field not in named)])
    longest = max((contents[field].length for field in sentences), default=0)
    candidates = named or [
        field for field in contents if field not in titles or contents[field].length >= longest
    ]
    best = max(candidates, key=lambda field: contents[field].fresh_words)
    if not any(contents[field].is_prose for field in candidates):
        return _only(candidates)

    def is_rival(field: Field) -> bool:
        own, lead = contents[field], contents[best]
        is_longer = not lead.is_sentences and _CLEAR_LEAD * own.words >= lead.words
        return is_longer or _CLEAR_LEAD * own.fresh_words >= lead.fresh_words

    return _only(list(filter(is_rival, candidates)))


def _only(candidates: list[Field]) -> Field:
    if len(candidates) > 1:
        raise UserError(
            f"Which column holds the text? Pass --text with one or more of {listing(candidates)}."
        )
    return candidates[0]
