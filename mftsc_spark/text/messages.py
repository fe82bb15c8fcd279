"""Rules for what frames a message: headers, quoted replies, sign-offs, speakers and copyright lines."""

import re

from mftsc_spark.text.patterns import Rule
from mftsc_spark.text.privacy import EMAIL, NUMBER

_END = r"[ \t\r]*$"

_ADDRESSING = "(?i:from|to|b?cc|sent|date|reply-to|importance|von|an|gesendet|datum|de|à|envoyé|para|enviado)"
_ROUTING = (
    "(?:Received: (?:from|by) |(?i:return-path|delivered-to|references|in-reply-to|message-id"
    r"|mime-version|user-agent|(?:arc|authentication|content|dkim|list|thread|x)-[\w-]+):)"
)
_SUBJECT = "(?i:subject|betreff|objet|asunto)"
_HEADER_LINE = rf"(?:[ \t*]*(?:{_ADDRESSING}|{_SUBJECT}) ?:.*(?:\n\t.*)*|{_ROUTING}.*(?:\n[ \t].*\S.*)*)"
_MAIL_ONLY = re.compile(
    rf"(?im){EMAIL}|^message-id:|^[ \t*]*(?:from|von|de) ?:.*\n[ \t*]*(?:sent|gesendet|env)"
)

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
_WROTE = "(?:wrote|writes|schrieb.*|a écrit ?):"


def _subject_of_header(block: str) -> str:
    """A journey has "From:" and "To:" too, but no address."""
    if not _MAIL_ONLY.search(block):
        return block
    return "\n".join(re.findall(rf"(?m)^[ \t*]*{_SUBJECT} ?:(.*)", block))


FRAMES = [
    Rule(rf"(?m)^{_HEADER_LINE}(?:\n{_HEADER_LINE})+", _subject_of_header),
    Rule(rf"(?m)^{_ADDRESSING}: (?:\"?{_NAMES}\"? )?<?{EMAIL}>?{_END}"),
    Rule(r"(?im)^[ \t]*(?:-{2,} ?(?:original|forwarded) message ?-*|begin forwarded message:)"),
    Rule(rf"(?m)^(?:On|Am|Le) .*\d:\d\d.*(?:{EMAIL}>?|{_NAME}|\d),? {_WROTE}{_END}"),
    Rule(rf"(?m)^(?:(?:On|Am|Le|In article) .*|{_NAMES}|.*{EMAIL}(?:>| \(.*\))?) {_WROTE}\s*\n>", ">"),
    Rule(r"(?m)^[ \t|]*>(?: ?[^\d$€£ \n].*|  .*| ?$)"),  # a quoted reply, but not "> 5 days late"
    Rule(rf"(?m)^[ \t]*{_SIGN_OFF}{_END}(?:\s*(?:\n[ \t]*{_NAMES}\.?{_END}){{1,4}})?"),
    Rule(rf"(?m)(?:Sent from my|Get Outlook for)(?: {_DEVICE_WORD}){{1,5}}\.?{_END}"),
    Rule(rf"(?m)^(?:(?:\[{_TIME}\]|{_TIME} -) (?:{_NAMES}|[^\s:]+): |\[?{_TIME}\]? )", ""),  # in a chat
    Rule(rf"(?m)^{_NAMES} +[\[(]{_TIME}[\])]:?"),
    Rule(f"{_COPYRIGHT}{_OWNER}(?: All rights reserved)?"),
]
