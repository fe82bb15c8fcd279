"""Marks the deciding words in a quoted document."""

from collections.abc import Iterator
from html import escape

from markupsafe import Markup


def highlight(text: str, words: list[str]) -> Markup:
    """The text as HTML, with each whole-word occurrence of `words` inside <mark>."""
    spans: list[list[int]] = []
    for start, end in sorted(span for word in set(words) if word for span in _occurrences(text, word)):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    pieces, done = [], 0
    for start, end in spans:
        pieces.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return Markup(f"{''.join(pieces)}{escape(text[done:])}")


def _occurrences(text: str, word: str) -> Iterator[tuple[int, int]]:
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        if not _inside_word(text, start) and not _inside_word(text, end):
            yield start, end
        start = text.find(word, start + 1)


def _inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _spaced_letter(text[at - 1]) and _spaced_letter(text[at])


def _spaced_letter(character: str) -> bool:
    """Thai to Burmese, Khmer and the East Asian scripts may start a word after any letter."""
    unspaced = "\u0e00" <= character <= "\u109f" or "\u1780" <= character <= "\u17ff" or character >= "\u2e80"
    return character.isalpha() and not unspaced
