"""A document's own words: without markup, quoted replies and signatures."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mftsc_spark.text.chunks import OUTER_PUNCTUATION

SIGNATURE_LINES = 8  # more lines than this after a sign-off are the writer's own words

_OUTER, _SPACE = re.escape(OUTER_PUNCTUATION), r"\x00-\x20"
_CUE_WORDS = "wrote:|writes:|schrieb|(?-i:é)crit:?|from:|von:|de:|regards|sincerely|iphone|outlook"
_CUE = (
    rf"(?:^|[{_SPACE}])[{_OUTER}]*(?:(?:{_CUE_WORDS})[{_OUTER}]*(?:[{_SPACE}]|$)|\|?>|--)"
    rf"|<[a-z/]|<![{_OUTER}]*[^{_OUTER}{_SPACE}]"
)

_MARKUP = "|".join(
    [
        r"(?s:<!--.*?-->)",
        *(rf"(?s:<{tag}\b.*?</{tag}>)" for tag in ("style", "script", "head", "blockquote")),
        r"<(?:!doctype|\?xml)[^<>]*>",
        r"</?[a-z][a-z0-9:]*(?:\s+[a-z][\w:-]*\s*=[^<>]*)?\s*/?>",
    ]
)
_LINE_BREAK = r"<(?:br|/p|/div|/li|/tr)\s*/?>"
_QUOTED = r"^[ \t|]*>|(?: wrote| writes| schrieb .*|écrit ?):\s*$|^\s*(?:sent from my|get outlook for) "
_HISTORY = r"^\s*-{2,} ?(?:original|forwarded) message"
_SENDER, _HEADER = r"^(?:from|von|de) ?:", r"^(?:sent|date|to|gesendet|envoyé) ?:"
_SIGN_OFF = r"^\s*(?:--|(?:best |kind |warm |with |yours )?(?:regards|sincerely),?)\s*$"
_HAS_WORDS = r"[^\x00-@\[-`{-~]{3}"  # letters; RE2 is slow to compile \pL


def clean(texts: pa.Array) -> pa.Array:
    """Only texts with a cue, such as a tag or "wrote:", pay for `own_words`."""
    is_cued = _matches(texts, _CUE)
    return pc.replace_with_mask(texts, is_cued, own_words(texts.filter(is_cued))) if is_cued.any() else texts


def own_words(texts: pa.Array) -> pa.Array:
    """A bare forward, which has no words of its own, keeps those that it quotes."""
    texts = _without_markup(texts)
    split = pc.split_pattern(texts, "\n")
    lines, starts = split.values, split.offsets.to_numpy()
    firsts, ends = (np.repeat(each, np.diff(starts)) for each in (starts[:-1], starts[1:]))

    is_own = ~_matches(lines, _QUOTED)
    written = np.concatenate([[0], np.cumsum(is_own & _matches(lines, r"\S"))])
    is_last = _matches(lines, _SIGN_OFF) & (written[ends] - written[1:] <= SIGNATURE_LINES)
    has_next = np.arange(len(lines)) + 1 < ends
    is_last |= _matches(lines, _HISTORY) | (
        _matches(lines, _SENDER) & np.roll(_matches(lines, _HEADER), -1) & has_next
    )
    cuts = np.concatenate([[0], np.cumsum(is_last)])
    kept = is_own & (cuts[1:] == cuts[firsts])

    kept_starts = np.concatenate([[0], np.cumsum(kept)])[starts].astype(np.int32)
    cleaned = pc.binary_join(pa.ListArray.from_arrays(kept_starts, lines.filter(kept)), "\n")
    return pc.if_else(_matches(cleaned, _HAS_WORDS), cleaned, texts)


def _without_markup(texts: pa.Array) -> pa.Array:
    has_markup = _matches(texts, _MARKUP)
    if not has_markup.any():
        return texts
    marked = pc.replace_substring_regex(texts.filter(has_markup), f"(?i){_LINE_BREAK}", "\n")
    return pc.replace_with_mask(texts, has_markup, pc.replace_substring_regex(marked, f"(?i){_MARKUP}", " "))


def _matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, f"(?i){pattern}").fill_null(False).to_numpy(zero_copy_only=False)
