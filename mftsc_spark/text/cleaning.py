"""A text's own words. Each rule takes only what it recognises, and never the rest of the text."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from mftsc_spark.records import Record
from mftsc_spark.text.disclaimers import ADDRESSEE, without_disclaimers
from mftsc_spark.text.markup import MARKUP
from mftsc_spark.text.messages import FRAMES
from mftsc_spark.text.patterns import Matches, Rule, any_of, apply_rules, matches, where_found
from mftsc_spark.text.shingles import Shingles

_HAS_WORDS = "[A-Za-z]{2}|[À-ῼぁ-ퟻ]"  # RE2 is slow to compile \pL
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
        if any(dict(self).values()):
            return self._cleaned(texts)
        return where_found(texts, f"{any_of(MARKUP + FRAMES)}|{ADDRESSEE}", self._cleaned)  # few need it

    def _cleaned(self, texts: pa.Array) -> pa.Array:
        readable = apply_rules(texts, MARKUP)
        own = apply_rules(readable, FRAMES + [Rule(HANDLE)] * self.drops_handles)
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
