"""What counts as a word, in any script."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

import regex

MAX_WORD_LENGTH = 64  # a longer run of letters is a key or an attachment
MAX_CHUNK_LENGTH = 2000  # patterns need time and memory beyond their share on a longer one
MAX_DIGITS = 4  # more make an id or a phone number

_UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED_LETTER}]"
_WORD = regex.compile(
    rf"(?V1){_UNSPACED_LETTER}++|{_LETTER}++(?:(?:[-']|(?<=\b\p{{L}})&(?=\p{{L}}\b)){_LETTER}++)*+"
    rf"(?:(?:\+\+|(?<=\b\p{{L}})#)(?!{_LETTER}))?"
)
_TEX_COMMAND = r"(?<![a-z:])\\[a-z]++"
_NOISE = regex.compile(
    rf"(?V1i)(?:\b[a-z]{{2,8}}://|\bwww\.)[[^\s]--[{_UNSPACED_LETTER}。、]]*+"  # links
    r"|(?<![\w.-])(?:[a-z\d-]++\.){1,8}(?:(?:com|org|edu|gov)\b(?:/[!-~]*+)?|[a-z]{2,3}/[!-~]{8,}+)"
    rf"|{_TEX_COMMAND}"
)
_TEX = regex.compile(f"(?V1i){_TEX_COMMAND}")
_SIGNS = frozenset("!#$%&*+;<=>?@\\^`|~")
_PLAIN = re.compile("[a-zA-Z]++(?:-[a-zA-Z]++)*+")
_NO_WORDS = re.compile(r"[ -%'-@]*+|\$[^\\^_{]*+[\\^_{][ -~]*+")  # numbers, and TeX's formulas
_MAY_HOLD_LINK = re.compile(r"\.[a-zA-Z]|[wW]\.|://")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_LOOKALIKES = str.maketrans("’ʼ‐‑", "''--")
_NUMBER_OR_ID = re.compile(rf"(?i)[\d'+#-]++(?:st|nd|rd|th|s|am|pm)?|(?:\D*+\d){{{MAX_DIGITS + 1}}}.*")
ELIDED = "(?:[cdjlmnst]|qu|dell|nell|sull|all|dall|un)'"
_ELISION = regex.compile(rf"(?i)^{ELIDED}(?=\w\w\w)")
UNSPACED = regex.compile(_UNSPACED_LETTER)
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def plain_text(text: str) -> str:
    """One spelling for all that Unicode and HTML treat as the same character."""
    if "&" in text:
        text = regex.sub(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]), text)
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).translate(_LOOKALIKES)


def words(chunk: str, japanese: bool = False) -> list[str]:
    """The words of a chunk (text between spaces) as written, less links, numbers and ids."""
    if len(chunk) > MAX_CHUNK_LENGTH:
        return [word for piece in _pieces(chunk) for word in words(piece, japanese)]
    if _PLAIN.fullmatch(chunk):
        return [chunk] if len(chunk) <= MAX_WORD_LENGTH else []
    if _NO_WORDS.fullmatch(chunk) or _is_encoded(chunk):
        return []
    chunk = plain_text(chunk)
    if _MAY_HOLD_LINK.search(chunk):
        chunk = _NOISE.sub(" ", chunk)
    elif "\\" in chunk:
        chunk = _TEX.sub(" ", chunk)
    runs = _WORD.findall(chunk)
    if not chunk.isascii() and UNSPACED.search(chunk):
        segment = _japanese_segmenter() if japanese or KANA.search(chunk) else _chinese_segmenter()
        runs = [word for run in runs for word in (segment(run) if UNSPACED.match(run) else [run])]
    return [_without_clitics(run) if "'" in run else run for run in runs if _is_word(run)]


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.replace("İ", "i").casefold())


def _pieces(chunk: str) -> Iterator[str]:
    """Of a long run with no space: Chinese prose, say, or JSON. What has no break at all is not words."""
    for piece in re.split('[,;"，。、]', chunk):
        if len(piece) <= MAX_CHUNK_LENGTH or UNSPACED.search(piece, 0, MAX_CHUNK_LENGTH):
            yield from (piece[at : at + MAX_CHUNK_LENGTH] for at in range(0, len(piece), MAX_CHUNK_LENGTH))


def _is_encoded(chunk: str) -> bool:
    """An attachment or a formula: long, and full of signs that neither prose nor JSON is made of."""
    return len(chunk) >= 20 and chunk.isascii() and len(_SIGNS.intersection(chunk)) >= 4


def _is_word(run: str) -> bool:
    if len(run) > MAX_WORD_LENGTH:
        return False
    return run.isalpha() or not _NUMBER_OR_ID.fullmatch(run)


def _without_clitics(word: str) -> str:
    return _ELISION.sub("", word[:-2] if word[-2:] in ("'s", "'S") else word)


@cache
def _chinese_segmenter() -> Callable[[str], list[str]]:
    import rjieba

    return rjieba.cut


@cache
def _japanese_segmenter() -> Callable[[str], list[str]]:
    import fugashi
    import ipadic

    tagger = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati")
    return lambda run: tagger.parse(run).split()
