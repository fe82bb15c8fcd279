"""A document's own words: without markup, quoted replies and signatures."""

import re

import pyarrow as pa
import pyarrow.compute as pc

# Only documents with such a chunk (lower case, outer punctuation trimmed) pay for the patterns below.
CUE = re.compile(r"<[a-z/!]|^>|^\|>|^--|^___|^(wrote|writes|schrieb|écrit|from|von|de|subject):$|^regards$")

_MARKUP = "|".join(
    [
        r"(?s:<!--.*?-->)",
        *(rf"(?s:<{tag}\b.*?</{tag}>)" for tag in ("style", "script", "head", "blockquote")),
        r"<(?:!doctype|\?xml)[^<>]*>",
        r"</?[a-z][a-z0-9:]*(?:\s+[a-z][\w:-]*\s*=[^<>]*)?\s*/?>",
    ]
)
_LINE_BREAK = r"<(?:br|/p|/div|/li|/tr)\s*/?>"
_OTHERS_WORDS = "|".join(
    [
        r"^[ \t|]*>.*$",
        r"^.*\b(?:wrote|writes|schrieb .*|écrit ?):\s*$",
        r"^[ \t]*-{2,} ?(?:original|forwarded) message(?s:.*)",
        r"^(?:from|von|de) ?:.*\n(?:sent|date|to|gesendet|envoyé) ?:(?s:.*)",
        r"^(?:--|(?:best |kind |warm |with )?regards,?)[ \t\r]*$(?:\s*\n.+){0,8}\s*\z",
    ]
)
_LETTERS = r"\pL{2}[\s\S]*\pL{2}"


def own_words(texts: pa.Array) -> pa.Array:
    """A bare forward, which has no words of its own, keeps those that it quotes."""
    texts = pc.replace_substring_regex(texts, f"(?i){_LINE_BREAK}", "\n")
    texts = pc.replace_substring_regex(texts, f"(?i){_MARKUP}", " ")
    own = pc.replace_substring_regex(texts, f"(?im){_OTHERS_WORDS}", "")
    return pc.if_else(pc.match_substring_regex(own, _LETTERS), own, texts)
