"""Rules for what a program put in a text: tags, pictures, redactions and pasted diagnostics."""

import re

from mftsc_spark.text.patterns import Rule

SHORT_BLOCK = 3  # lines of code that are few enough to be the point of the message

_BLOCKS = (r"<details\b.*?</details>", "```.*?```", r"\{code\b.*?\{code\}", r"\{noformat\}.*?\{noformat\}")
_PROSE = re.compile(r"(?:^|[\s>])(?:[^\W\d_]+,? ){3}[^\W\d_]|[ぁ-ퟻ]{4}|(?:Error|Exception): ")
_MACHINE_LINE = (
    r"[ \t]*(?:[\w./-]+(?:[:=]\S+|: ?(?:[\d.]+|true|false))|at [\w.$<>/]+ ?\(.*\)|File \".*\", line \d+.*"
    r"|\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d\S* .*\b(?:TRACE|DEBUG|INFO)\b.*)[ \t\r]*"
)


def _prose_of_block(block: str) -> str:
    lines = block.split("\n")
    return block if len(lines) <= SHORT_BLOCK + 2 else "\n".join(["", *filter(_PROSE.search, lines), ""])


MARKUP = [
    *(Rule(f"(?s){block}", _prose_of_block) for block in _BLOCKS),
    Rule(rf"(?m)^(?:{_MACHINE_LINE}\n){{4,}}{_MACHINE_LINE}$"),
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
