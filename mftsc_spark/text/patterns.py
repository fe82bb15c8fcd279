"""Regular expressions over Arrow texts. They are RE2's, which never backtracks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mftsc_spark.text.chunks import bytes_of

_CUT = 0xFF  # no UTF-8 has this byte

type Rewriting = Callable[[pa.Array], pa.Array]


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def where_found(texts: pa.Array, pattern: str, rewrite: Rewriting) -> pa.Array:
    """Only the texts that hold the pattern pay for `rewrite`."""
    is_found = matches(texts, pattern)
    return (
        pc.replace_with_mask(texts, is_found, rewrite(texts.filter(pa.array(is_found))))
        if is_found.any()
        else texts
    )


@dataclass(frozen=True)
class Rule:
    """What becomes of each match: a fixed replacement, or a function that is called once for equal matches.

    Give an alternative that may run far, such as `<!--.*?-->`, a rule of its own. Beside another, it would
    run again for each of that one's matches, in quadratic time.
    """

    pattern: str
    replacement: str | Callable[[str], str] = " "

    def __call__(self, texts: pa.Array) -> pa.Array:
        if isinstance(self.replacement, str):
            return pc.replace_substring_regex(texts, self.pattern, self.replacement)
        cut = Matches.of(texts, self.pattern)
        distinct = pc.dictionary_encode(cut.found)
        replacements = pa.array(map(self.replacement, distinct.dictionary.to_pylist()), pa.string())
        return cut.replaced(replacements.take(distinct.indices))


def apply_rules(texts: pa.Array, rules: list[Rule], cue: str = "") -> pa.Array:
    """In order. One scan, for any rule or for a simpler `cue`, sets aside the texts that need none."""

    def rewrite(found: pa.Array) -> pa.Array:
        for rule in rules:
            found = where_found(found, rule.pattern, rule)
        return found

    return where_found(texts, cue or any_of(rules), rewrite)


def any_of(rules: list[Rule]) -> str:
    return "|".join(f"(?:{rule.pattern})" for rule in rules)


@dataclass(frozen=True)
class Matches:
    """Of a pattern that matches no empty string."""

    texts: pa.Array
    pieces: pa.Array  # all the texts' bytes: every second piece is a match
    rows: NDArray[np.intp]  # the text of each match

    @classmethod
    def of(cls, texts: pa.Array, pattern: str) -> Self:
        """Arrow tells where matches are only by rewriting them, so each is put between two marks."""
        marked, marked_bounds = bytes_of(
            pc.replace_substring_regex(texts, pattern, b"%c\\0%c" % (_CUT, _CUT))
        )
        marks, (data, bounds) = np.flatnonzero(np.frombuffer(marked, np.uint8) == _CUT), bytes_of(texts)
        rows = marked_bounds.searchsorted(marks, "right") - 1
        within = marks - marked_bounds[rows] - (np.arange(len(marks)) - rows.searchsorted(rows))
        cuts = np.r_[0, bounds[rows] + within, data.size].astype(np.int32)
        return cls(texts, pa.StringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), data), rows[::2])

    @cached_property
    def found(self) -> pa.Array:
        return self.pieces.take(np.arange(1, len(self.pieces), 2))

    def replaced(self, replacements: pa.Array) -> pa.Array:
        if not len(self.rows):
            return self.texts
        data, _ = bytes_of(
            pc.replace_with_mask(self.pieces, np.arange(len(self.pieces)) % 2 == 1, replacements)
        )
        growth = pc.subtract(pc.binary_length(replacements), pc.binary_length(self.found)).to_numpy()
        shifts = np.r_[0, growth.cumsum()][self.rows.searchsorted(np.arange(len(self.texts) + 1))]
        bounds = pa.py_buffer((bytes_of(self.texts)[1] + shifts).astype(np.int32))
        return pa.StringArray.from_buffers(len(self.texts), bounds, data, self.texts.is_valid().buffers()[1])
