"""A text's own words. Each rule takes only what it recognises, and never the rest of the text."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from mftsc_spark.records import Record
from mftsc_spark.text.disclaimers import without_disclaimers
from mftsc_spark.text.patterns import Matches, Rule, apply_rules, matches, where_found
from mftsc_spark.text.privacy import EMAIL, NUMBER
from mftsc_spark.text.shingles import Shingles

SHORT_BLOCK = 3  # lines of code that are few enough to be the point of the message

_HAS_WORDS = "[A-Za-z]{2}|[À-ῼぁ-ퟻ]"  # RE2 is slow to compile \pL
_END = r"[ \t\r]*$"

_MARKUP = [
    Rule(r"(?s)<!--.*?-->"),
    *(Rule(rf"(?is)<{tag}\b.*?</{tag}>") for tag in ("style", "script", "head", "blockquote")),
    Rule(r"(?i)<(?:br|/p|/div|/li|/tr)\s*/?>", "\n"),
    Rule(r"(?i)<(?:!doctype|\?xml)[^<>]*>|</?[a-z][a-z0-9:]*(?:\s+[a-z][\w:-]*\s*=[^<>]*)?\s*/?>"),
    Rule(r"(?i)![^\s!|][^!|\n]*\.(?:png|jpe?g|gif|bmp|svg|webp|mov|mp4)(?:\|[^!\n]*)?!"),  # Jira's pictures
    Rule(r"!\[[^\[\]\n]*\]\([^()\n]*\)"),  # Markdown's
    Rule(r"(?i)\[(?:~|\^|cid:|image:|\[(?:file|image):)[^\[\]\n]*\]+"),  # mentions and attachments
    Rule(r"(?m)\{(?:code|color|noformat|panel|quote)(?::[^{}\n]*)?\}|^h[1-6]\. "),
    Rule(r"(?i)\[/?(?:[biu]|url|img|quote|code|color|size|list)(?:=[^\[\]\n]*)?\]"),
    Rule(r"\bX{4,}\b|\bXX/XX\b"),  # redactions
]

_BLOCKS = (r"<details\b.*?</details>", "```.*?```", r"\{code\b.*?\{code\}", r"\{noformat\}.*?\{noformat\}")
_PROSE = re.compile(r"(?:^|[\s>])(?:[^\W\d_]+,? ){3}[^\W\d_]|[ぁ-ퟻ]{4}|</details>")
_MACHINE_LINE = (
    r"[ \t]*(?:[\w./-]+(?:[:=]\S+|: ?(?:[\d.]+|true|false))|at [\w.$<>/]+ ?\(.*\)|File \".*\", line \d+.*"
    r"|\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d\S* .*\b(?:TRACE|DEBUG|INFO)\b.*)[ \t\r]*"
)

_FIELD = (
    r"(?i:from|to|b?cc|sent|date|reply-to|importance|received|return-path|references|in-reply-to|message-id"
    r"|mime-version|content-[\w-]+|x-[\w-]+|von|an|gesendet|datum|de|à|envoyé|para|enviado)"
)
_SUBJECT = "(?i:subject|betreff|objet|asunto)"
_HEADER_LINE = rf"[ \t*]*(?:{_FIELD}|{_SUBJECT}) ?:.*(?:\n\t.*)*"
_MAIL_ONLY = re.compile(rf"(?im){EMAIL}|^\W*(?:{_SUBJECT}|message-id|sent|gesendet|envoyé|enviado) ?:")
_SENDER = re.compile(r"(?im)^\W*(?:from|von|de) ?:")

_NAME = r"[A-ZÀ-Þ](?:[a-zß-ÿ'’][\wÀ-ÿ'’-]*|[A-Z]{0,2})"  # or an initial, or a short acronym
_NAMES = rf"{_NAME}(?:[.,]? (?:(?:and|of|the|&|\|) )*{_NAME}){{0,5}}"
_DAY = rf"(?:\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}}|{NUMBER})"
_TIME = rf"(?:{_DAY},?[ T]?)?\d\d?:\d\d(?::\d\d)?Z?(?: ?(?i:[ap]\.?m\.?))?(?:, {_DAY})?"
_SIGN_OFF = (
    r"(?i:(?:best |kind |warm |with |yours )?(?:regards|sincerely),?"
    r"|(?:(?:many )?thanks|thank you|cheers|best),|mit freundlichen grüßen|viele grüße|cordialement,?)"
)
_COPYRIGHT = r"(?:(?:Copyright )?(?:©|&copy;) ?(?:\d{4},? )?|(?:Copyright(?: \([cC]\))?|\([cC]\)) \d{4},? )"
_OWNER = r"(?:by )?(?:[A-Z][\w()-]+,? |(?:[A-Z]\.)+ |(?:and|of|the|&) ){0,8}[A-Z][\w()-]*(?:\.[A-Z])*\.?"
_DEVICE_WORD = r"(?:i?[A-Z0-9][\w-]*|(?:smart|cell ?|i)?phone|mobile|device|tablet|ipad)"
_WHO_AND_WHEN = rf"(?:(?:On|Am|Le|In article) .*(?:\d|day,|{NUMBER})|.*{EMAIL})"
_MESSAGES = [
    Rule(r"(?im)^[ \t]*(?:-{2,} ?(?:original|forwarded) message ?-*|begin forwarded message:)"),
    Rule(rf"(?m)^{_WHO_AND_WHEN}.*(?:wrote|writes|schrieb.*|écrit ?):{_END}"),
    Rule(rf"(?m)^{_NAMES} (?:wrote|writes):\s*\n>", ">"),
    Rule(r"(?m)^[ \t|]*>(?: ?[^\d$€£ \n].*|  .*| ?$)"),  # a quoted reply, but not "> 5 days late"
    Rule(rf"(?m)^[ \t]*{_SIGN_OFF}{_END}(?:\n\s*{_NAMES}\.?{_END}){{0,4}}"),
    Rule(rf"(?m)(?:Sent from my|Get Outlook for)(?: {_DEVICE_WORD}){{1,5}}\.?{_END}"),
    Rule(rf"(?m)^(?:(?:\[{_TIME}\]|{_TIME} -) (?:{_NAMES}|[^\s:]+): |\[?{_TIME}\]? )", ""),  # in a chat
    Rule(rf"(?m)^{_NAMES} +[\[(]{_TIME}[\])]:?"),
    Rule(f"{_COPYRIGHT}{_OWNER}(?: All rights reserved)?"),
]

HANDLE = r"\B@\w+"
# What may be boilerplate, if the corpus shows it to be: a speaker or a form's label, a placeholder, a handle.
TAG = rf"(?m)^[ \t*#]*[^\s:]+(?: [^\s:]+){{0,3}}(?::\**[ \t\r]|：)|\[[^\[\]\n]+\]|\B\{{[^{{}}\n]+\}}|{HANDLE}"


class Cleaner(Record):
    """The rules for any corpus, and what one corpus has shown to be boilerplate."""

    tags: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    footers: tuple[str, ...] = ()  # as shingles
    drops_handles: bool = False

    def __call__(self, texts: pa.Array) -> pa.Array:
        """`texts` are masked. One that has no words of its own, such as a bare forward, keeps the others."""
        readable = apply_rules(texts, _PASTED + _MARKUP)
        own = apply_rules(readable, _OTHERS + [Rule(HANDLE)] * self.drops_handles)
        if self.tags:
            own = where_found(own, "|".join(map(re.escape, self.tags)), self._without_tags)
        if self.lines:
            own = self._without_lines(own)
        if self.footers:
            own = Shingles.of(own).texts_without(self.footers)
        own = without_disclaimers(own)
        for fallback in (readable, texts):
            is_bare = ~matches(own, _HAS_WORDS)
            own = pc.if_else(is_bare, fallback, own) if is_bare.any() else own
        return own

    def _without_tags(self, texts: pa.Array) -> pa.Array:
        cut = Matches.of(texts, TAG)
        is_listed = pc.is_in(pc.utf8_trim_whitespace(cut.found), pa.array(self.tags))
        return cut.replaced(pc.if_else(is_listed, "\n", cut.found))

    def _without_lines(self, texts: pa.Array) -> pa.Array:
        split = pc.split_pattern(texts, "\n")
        is_listed = pc.is_in(pc.utf8_trim_whitespace(split.values), pa.array(self.lines))
        lines = pa.ListArray.from_arrays(split.offsets, pc.if_else(is_listed, "", split.values))
        return pc.binary_join(lines, "\n")


def _prose_of_block(block: str) -> str:
    lines = block.split("\n")
    return block if len(lines) <= SHORT_BLOCK + 2 else "\n".join(["", *filter(_PROSE.search, lines), ""])


def _subject_of_header(block: str) -> str:
    """A journey has "From:" and "To:" too, but no address and no subject."""
    if not (_MAIL_ONLY.search(block) and _SENDER.search(block)):
        return block
    return "\n".join(re.findall(rf"(?m)^[ \t*]*{_SUBJECT} ?:(.*)", block))


_PASTED = [
    *(Rule(f"(?s){block}", _prose_of_block) for block in _BLOCKS),
    Rule(rf"(?m)^(?:{_MACHINE_LINE}\n){{4,}}{_MACHINE_LINE}$"),
]
_OTHERS = [Rule(rf"(?m)^{_HEADER_LINE}(?:\n{_HEADER_LINE})+", _subject_of_header), *_MESSAGES]
