"""Regular expressions over Arrow texts. They are RE2's, which never backtracks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_CUT = "\ufdef"  # a noncharacter: Unicode sets these aside for a program's own use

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

    return where_found(texts, cue or "|".join(f"(?:{rule.pattern})" for rule in rules), rewrite)


@dataclass(frozen=True)
class Matches:
    pieces: pa.ListArray  # of each text: every second one is a match
    is_match: NDArray[np.bool_]
    rows: NDArray[np.int64]  # the text of each match

    @classmethod
    def of(cls, texts: pa.Array, pattern: str) -> Self:
        marked = pc.replace_substring_regex(
            pc.replace_substring(texts, _CUT, ""), pattern, rf"{_CUT}\0{_CUT}"
        )
        pieces = pc.split_pattern(marked, _CUT)
        rows = pieces.value_parent_indices().to_numpy()
        is_match = (np.arange(len(rows)) - pieces.offsets.to_numpy()[rows]) % 2 == 1
        return cls(pieces, is_match, rows[is_match])

    @property
    def found(self) -> pa.Array:
        return self.pieces.values.filter(pa.array(self.is_match))

    def replaced(self, replacements: pa.Array) -> pa.Array:
        pieces = pc.replace_with_mask(self.pieces.values, self.is_match, replacements)
        return pc.binary_join(pa.ListArray.from_arrays(self.pieces.offsets, pieces), "")
