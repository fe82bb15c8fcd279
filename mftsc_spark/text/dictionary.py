"""A model's own copy of what libraries know about words, so that upgrading one cannot change its results."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import version
from typing import Self

from mftsc_spark.errors import UserError
from mftsc_spark.records import Record

LONGEST_ENDING = 8
SHORT_ENDING = 3  # a longer one must be seen on two words, or it may be a piece of just that word
SEGMENTERS = {"zh": ("rjieba",), "ja": ("fugashi", "ipadic")}  # their dictionaries are too large to copy


class Stemming(Record):
    """One language's stemmer, as far as it leads to a model's stems."""

    # For each ending, commonest first: what takes its place, and the fewest letters that came before it.
    endings: dict[str, list[tuple[str, int]]]
    exceptions: dict[str, str]

    @classmethod
    def learn(cls, stem_of: Mapping[str, str], stems: Collection[str], earlier: Self | None = None) -> Self:
        """It agrees with `stem_of` on every word there that either of them takes to one of `stems`.

        It keeps the endings and exceptions of an `earlier` one, which serve words that are not there.
        """
        seen, shortest = Counter[tuple[str, str]](), dict[tuple[str, str], int]()
        for word, stem in stem_of.items():
            base = len(stem)
            while not word.startswith(stem[:base]):
                base -= 1
            rule = word[base:], stem[base:]
            seen[rule] += 1
            shortest[rule] = min(base, shortest.get(rule, base))
        endings = defaultdict(list)
        for rule in sorted(seen, key=lambda rule: (-seen[rule], rule)):
            if 0 < len(rule[0]) <= (LONGEST_ENDING if seen[rule] > 1 else SHORT_ENDING):
                endings[rule[0]].append((rule[1], shortest[rule]))
        by_endings = cls(endings=earlier.endings if earlier else endings, exceptions={})
        stem_of = {**earlier.exceptions, **stem_of} if earlier else stem_of
        exceptions = {
            word: stem
            for word, stem in stem_of.items()
            if (found := by_endings.stem(word, stems)) != stem and (found in stems or stem in stems)
        }
        return by_endings.but(exceptions=dict(sorted(exceptions.items())))

    def stem(self, word: str, stems: Collection[str]) -> str:
        """The word itself if no ending leads from it to one of `stems`."""
        if word in self.exceptions or word in stems:
            return self.exceptions.get(word, word)
        for base in range(len(word) - 1, max(len(word) - LONGEST_ENDING, 1) - 1, -1):
            for replacement, shortest in self.endings.get(word[base:], ()):
                if base >= shortest and (stem := word[:base] + replacement) in stems:
                    return stem
        return word


class WordLists(Record):
    stop_words: dict[str, list[str]]  # by language
    stemming: dict[str, Stemming]
    stems: list[str]
    segmenters: dict[str, str]  # the version of each package


@dataclass(frozen=True)
class Dictionary:
    """It compares by a digest, so a process soon finds the lexicons that it has built for it."""

    lists: WordLists = field(compare=False)
    digest: str

    @classmethod
    def of(cls, lists: WordLists) -> Self:
        return cls(lists, sha256(lists.model_dump_json().encode()).hexdigest())

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(self.lists.stems)

    def require_segmenters(self) -> None:
        for package, wanted in self.lists.segmenters.items():
            if (found := _installed(package)) != wanted:
                raise UserError(
                    f"The model splits words with {package} {wanted}, and {found} is installed. "
                    f"Install {package}=={wanted}, or run `cluster` again."
                )


def segmenter_versions(languages: Collection[str]) -> dict[str, str]:
    return {package: _installed(package) for code in languages for package in SEGMENTERS.get(code, ())}


_installed = cache(version)
