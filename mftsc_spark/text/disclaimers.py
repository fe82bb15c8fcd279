"""Legal notices under emails. Each firm words its own, so a corpus seldom has enough copies to show one."""

import re

import pyarrow as pa

from mftsc_spark.text.patterns import Rule, apply_rules

FEWEST_LEGAL_WORDS = 3  # distinct ones; "it never reached the intended recipient" is a writer's own

ADDRESSEE = r"(?i)intended (?:\w+ ){0,4}recipient|addressee|intended solely"
_LEGAL = (
    "confidential|privileged|proprietary|intended|solely|addressee|prohibited|unlawful|unauthori[sz]ed|hereby"
    "|disseminat|disclos|distribut|reliance|liab(?:le|ility)|legally"
)
_ALSO = (
    "recipient|sender|notif|immediately|delet|destroy|cop(?:y|ies)|error|attachment|virus|transmi|responsib"
)
_GAP = r"(?:[^\w\n]+\n?[^\w\n]*|\n[^\w\n]*)"  # within a paragraph
_NOTICE = rf"(?i)\b(?:{_LEGAL})\w*(?:(?:{_GAP}\w+){{0,8}}{_GAP}(?:{_LEGAL}|{_ALSO})\w*)+"


def without_disclaimers(texts: pa.Array) -> pa.Array:
    """From a notice's first legal word to its last."""
    return apply_rules(texts, [Rule(_NOTICE, _unless_a_notice)], cue=ADDRESSEE)


def _unless_a_notice(run: str) -> str:
    is_notice = re.search(ADDRESSEE, run) and len(set(re.findall(_LEGAL, run.lower()))) >= FEWEST_LEGAL_WORDS
    return "\n" if is_notice else run
